# shellcheck shell=bash
# The source `counters`.

source "$ROOT/tests/lib/sources.sh"

# Both count the same run. krec also sees perf itself, under other names.
test_software_counters_agree_with_perf_stat() {
	local events=task-clock,page-faults,context-switches
	krec -o counted.krec -c -e tasks --counters $events -- perf stat -x, -o truth -e $events -- \
		churn 1000
	run kanalyze counters counted.krec --filter 'comm == churn' --json
	assert_near "$(json '.rows[0].task_clock_ns')" "$(awk -F, '/task-clock/ { printf "%d", $1 * 1e6 }' truth)" 2
	assert_near "$(json '.rows[0].page_faults')" "$(awk -F, '/page-faults/ { print $1 }' truth)" 2
	assert_near "$(json '.rows[0].context_switches')" "$(awk -F, '/context-switches/ { print $1 }' truth)" 2
}

test_another_programs_runs_are_exact() {
	bpfruns krec -o prog.krec -c -e tasks --bpf-prog ID -- bpfruns 12345
	assert_program_runs prog.krec 12345
}

test_wrong_requests_name_their_cure() {
	assert_exit 125 krec -c --counters page-fault -- true
	assert_stderr "'page-fault' is not a counter.*page-faults"
	assert_exit 125 krec -c --counters cycles,ref-cycles,instructions,branches,branch-misses \
		--counters task-clock,page-faults,minor-faults,major-faults -- true
	assert_stderr 'at most 8 counters'
	assert_exit 125 krec -c -e tasks --bpf-prog 4000000000 -- true
	assert_stderr 'no BPF program has the id 4000000000.*bpftool prog'
}
