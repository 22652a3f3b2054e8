# The probes' cost is taken out: a root measures the same with its tree probed as alone.

kernels 6.12+
guest counting
time_limit 400

record_two_roots() {
	callers open 1
	local work='msgq 2000; callers open 1000'
	krec -o tree.krec -c -e calls -f do_msgrcv -f do_sys_openat2 -- sh -c "$work"
	krec -o alone.krec -c -e calls -f do_msgrcv -f do_sys_openat2 --depth 0 -- sh -c "$work"
}

# The filter leaves out the opens with which programs start, since those wait for the host. Waits
# for a CPU differ from one run to the next, and are no cost of the probes.
assert_corrected() {
	local own=(--filter 'name == do_msgrcv || comm == opener')
	run kanalyze stacktimes alone.krec -f "$1" "${own[@]}" --json
	local alone
	alone=$(json '.trees[0].corrected_cpu_ns')
	run kanalyze stacktimes tree.krec -f "$1" "${own[@]}" --json
	echo "$1: $alone ns alone; $(json '.trees[0] | [.corrected_cpu_ns, .total_ns]') corrected and raw with its tree"
	assert_json ".trees[0].total_ns > 5 * $alone"
	assert_near "$(json '.trees[0].corrected_cpu_ns')" "$alone" 25 "corrected time on the CPU"
}

test_do_msgrcv() {
	assert_corrected do_msgrcv
}

test_do_sys_openat2() {
	assert_corrected do_sys_openat2
}
