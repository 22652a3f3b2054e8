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

# A filter adds to the stack of every program, which the verifier limits.
record_every_source() {
	krec -c -e all -f do_msgrcv --depth 0 -o every.krec \
		--filter 'comm == msgq && cgroup ~ "/*" && pid % 1 == 0 || device ~ "vd*"' -- msgq 10 2>every.log
}

test_every_source_loads_with_a_filter() {
	refute grep 'not recording' every.log
	run kanalyze list every.krec -f do_msgrcv --json
	assert_jsonl length 10
}

record_disks() {
	modprobe null_blk
	defer rmmod null_blk
	addpart /dev/vda 1 63 100000
	defer delpart /dev/vda 1
	mkdir disks
	cd disks || exit
	nested_record '-e block -f do_msgrcv --depth 0' \
		'op == write and sector % 8 != 0 and device in (vda, nvme0n1) || comm == green' \
		'partition ~ "vd*1" && bytes >= 16k || kind == io && name == flush || device =~ "^null" && op != write' \
		-- personas - /dev/vda /dev/vda1 /dev/nullb0
}

disks_choose() {
	ln -sf "$OUT"/disks/* .
}

# Of each disk's 8 writes, 4 start 512 bytes off. The partition starts 512 bytes short of a
# boundary, which turns its other 4.
test_misaligned_writes() {
	disks_choose
	assert_same_spans 1 io
	assert_eq "$(wc -l <recorded)" 8
}

test_partitions_sizes_and_flushes() {
	disks_choose
	assert_same_spans 2 io
	assert_eq "$(grep -c '"partition":"vda1","op":"[rw]' recorded)" 10
	assert_eq "$(grep -c '"device":"nullb0","op":"read' recorded)" 8
}

test_calls() {
	disks_choose
	assert_same_spans 1 call,io
	assert_eq "$(grep -c '"kind":"call"' recorded)" 6
}
