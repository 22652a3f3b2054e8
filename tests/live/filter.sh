# krec --filter against the same filter applied afterwards, on one run of a workload.

source "$ROOT/tests/lib/filtered.sh"

TASK_KINDS=oncpu,offcpu,runq,exec

# The cgroup comes into being after the filters have been loaded.
record_tasks() {
	local folder=/sys/fs/cgroup/paint.slice/late
	defer rmdir $folder ${folder%/*}
	nested_record '-e cpu,sched' \
		'cgroup =~ "^/paint[^/]*/late$" && comm != green' \
		'cpu == 1 && comm ~ "[rb]*" || cgroup == / && state == S || comm == env' \
		'kind == runq && (tid * -3 + 1) / 3 == 1 - pid && cpu % 2 in (0, 5..7)' \
		-- sh -c "mkdir -p $folder && exec personas $folder"
}

test_cgroups_and_names() {
	assert_same_spans 1 $TASK_KINDS
	assert_only_matches 1 cpu
}

test_cpus_states_and_programs() {
	assert_same_spans 2 $TASK_KINDS
	assert_only_matches 2 $TASK_KINDS,cpu
}

test_one_kind_and_arithmetic() {
	assert_same_spans 3 $TASK_KINDS
	assert_only_matches 3 $TASK_KINDS,cpu
}
