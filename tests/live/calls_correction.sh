# The probes' cost is taken out: a root measures the same with its tree probed as alone.

kernels 6.12+
guest counting
time_limit 400

# The work must end within the wide stage, since calls have no corrected time while it is taken down.
record_three_roots() {
	callers open 1
	local work='msgq 1500; callers open 600; callers send 300' roots=(-f do_msgrcv -f do_sys_openat2 -f tcp_sendmsg)
	krec -o tree.krec -c -e calls "${roots[@]}" -- sh -c "$work"
	krec -o narrow.krec -c -e calls "${roots[@]}" --no-wide --from tree.krec -- sh -c "$work"
	krec -o alone.krec -c -e calls "${roots[@]}" --depth 0 -- sh -c "$work"
}

# The filter leaves out the opens with which programs start, since those wait for the host. Waits
# for a CPU differ from one run to the next, and are no cost of the probes.
assert_corrected() {
	local own=(--filter 'name != do_sys_openat2 || comm == opener') alone capture results=()
	local running='.trees[0] | .corrected_total_ns - ([recurse(.children[]).waits[] | select(.type != "interrupt").corrected_total_ns] | add // 0)'
	run kanalyze stacktimes alone.krec -f "$1" "${own[@]}" --json
	alone=$(json "$running")
	for capture in narrow tree; do
		run kanalyze stacktimes $capture.krec -f "$1" "${own[@]}" --json
		echo "$1: $alone ns alone; $(json "$running") corrected and $(json .trees[0].total_ns) raw in $capture.krec"
		assert_json ".trees[0].total_ns > 3 * $alone"
		results+=("$(json "$running")")
	done
	assert_near "${results[0]}" "$alone" 10 "corrected time without a wide stage"
	assert_near "${results[1]}" "$alone" 10 "corrected time"
	# Real caches make these kernels' search for a probe dearer than any trial shows.
	run kanalyze latency tree.krec -f do_msgrcv
	if kernel_at_least 6.14 && ! kernel_at_least 6.19; then
		assert_stdout 'corrected times can be many times too high'
	else
		refute_stdout 'too high|too low'
	fi
}

test_do_msgrcv() {
	assert_corrected do_msgrcv
}

test_do_sys_openat2() {
	assert_corrected do_sys_openat2
}

# Its softirq runs probed functions that are in no tree.
test_tcp_sendmsg() {
	assert_corrected tcp_sendmsg
}
