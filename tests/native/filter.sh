# krec --filter on this machine's kernel.

source "$ROOT/tests/lib/filtered.sh"

# Some kernels withhold the events of tasks that they hide, and then no capture is a reference for
# another. This records, and returns whether the unfiltered capture has all of the workload's sleeps
# and switches.
reference_is_whole() {
	rm -f ./*.krec
	nested_record '-e cpu,sched' \
		'comm =~ "^(gr|bl.* 1|env)" && cgroup ~ "/*"' \
		'state == S || kind == exec && comm in (sleep, other)' \
		'kind == runq || name == red && kind == oncpu' \
		'comm != red && (tid * -3 + 1) / 3 == 1 - pid && cpu in (0..8191, 9000) || pid / 0 != 1' \
		-- personas
	run kanalyze list all.krec -k oncpu,offcpu,runq --json \
		--filter "pid == $(<pid) && (partial || name == do_nanosleep)"
	[[ $(jsonl 'map(select(.partial | not)) | length') == $(($(nproc) > 1 ? 19 : 10)) ]] &&
		[[ $(jsonl 'any(.partial)') == false ]]
}

test_a_filter_in_the_kernel_equals_one_afterwards() {
	local kinds=oncpu,offcpu,runq,exec number
	wait_until reference_is_whole
	for number in 1 2 3 4; do
		assert_same_spans $number $kinds
		assert_only_matches $number $kinds,cpu
	done
	assert_only_matches 1 cpu
}

test_the_capture_names_its_filter_and_no_other_program() {
	run krec -c -e cpu,sched -o red.krec --filter 'comm==red # only' -- sh -c 'sleep 0; personas'
	run kanalyze info red.krec
	assert_stdout 'where comm == red$'
	run kanalyze dump red.krec
	assert_stdout red
	refute_stdout ' (exec|process_exit) process='
}
