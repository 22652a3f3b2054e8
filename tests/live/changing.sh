# Machines as they are: CPUs that come and go, a clock that is set, cgroup v1, and frozen processes.
source "$ROOT/tests/lib/pairs.sh"

CPU1=/sys/devices/system/cpu/cpu1/online

record_hotplug() {
	defer sh -c "echo 1 >$CPU1"
	echo 0 >$CPU1
	krec -o offline.krec -e cpu -C 1 -- true 2>offline.log
	krec -o hotplug.krec -e cpu,sched --counters task-clock -- sh -c "
		echo 1 >$CPU1; sleep 0.6; taskset -c 1 callers ppid --for 1000
		echo 0 >$CPU1; echo 1 >$CPU1; sleep 0.6; taskset -c 1 msgq --for 1000" >/dev/null 2>hotplug.log
}

test_a_cpu_that_comes_online_is_sampled_and_the_gap_stated() {
	local comm running_ns
	for comm in callers msgq; do
		run kanalyze top hotplug.krec -k cpu,oncpu --by kind --filter "comm == $comm && cpu == 1" --json
		running_ns=$(json '.rows[] | select(.kind == "oncpu").total_ns')
		assert_near "$(json '.rows[] | select(.kind == "cpu").total_ns')" "$running_ns" 25 "samples of $comm"
		run kanalyze counters hotplug.krec --json
		assert_near "$(json ".rows[] | select(.comm == \"$comm\").task_clock_ns")" "$running_ns" 25 "task-clock of $comm"
	done
	assert_json '.coverage.sources.counters.note | test("CPU 1 came online")'
	assert_one_account hotplug.krec hotplug.log
	run kanalyze folded hotplug.krec --filter 'comm == msgq'
	assert_stdout 'main;.*message_'
	assert grep -q 'CPU 1 is offline' offline.log
}

record_clock_step() {
	defer date -s "@$(date +%s)"
	krec -o step.krec -c -e sched -- sh -c '
		callers nap 1; date -s 2031-01-01T00:00:00Z; sleep 1; date +%s.%N >from; msgq 1; date +%s.%N >to
		date -s 2030-01-01T00:00:00Z; sleep 1; date +%s.%N >back; waiters vfork 1' >/dev/null
}

test_times_of_day_follow_the_clock() {
	local names='map(select(.partial | not).name) - ["date"]'
	run kanalyze list step.krec -k exec --time "@$(<from),@$(<to)" --json
	assert_jsonl "$names" '["msgq"]'
	run kanalyze list step.krec -k exec --time "@$(<back)," --json
	assert_jsonl "$names" '["waiters"]'
	run kanalyze cut step.krec --time "@$(<from)," -o later.krec
	TZ=UTC run kanalyze info later.krec
	assert_stdout '^Started +2031-01-01T00:00:0'
	assert_stdout '^Clock set +to 2030-01-01T00:00:00'
}

record_cgroup_v1() {
	local mounts=/scratch/v1
	mkdir -p $mounts
	mount -t cgroup -o none,name=old old $mounts
	defer umount $mounts
	mkdir -p $mounts/service/worker
	defer rmdir $mounts/service/worker $mounts/service
	krec -o v1.krec -e sched -G /service -- sh -c \
		"callers nap 1; sh -c 'echo \$\$ >$mounts/service/worker/cgroup.procs; exec msgq 10'"
	krec -o v1_whole.krec -c -e sched -- sh -c "echo \$\$ >$mounts/service/cgroup.procs; exec msgq 10"
}

test_cgroup_v1_scopes_and_names() {
	run kanalyze list v1.krec -k exec --json
	assert_jsonl 'map([.name, .cgroup])' '[["msgq","/service/worker"]]'
	run kanalyze list v1_whole.krec -k exec --json
	assert_jsonl 'map([.name, .cgroup])' '[["sh","/"],["msgq","/service"]]'
}

record_frozen_and_stopped() {
	local group=/sys/fs/cgroup/frozen frozen stopped
	mkdir $group
	sleep 601 &
	frozen=$!
	sleep 602 &
	stopped=$!
	defer sh -c "kill -KILL $frozen $stopped; until rmdir $group; do sleep 0.1; done"
	wait_until grep -qa 601 /proc/$frozen/cmdline
	wait_until grep -qa 602 /proc/$stopped/cmdline
	echo $frozen >$group/cgroup.procs
	echo 1 >$group/cgroup.freeze
	kill -STOP $stopped
	wait_until grep -q 'frozen 1' $group/cgroup.events
	wait_until grep -q 'State:.T' /proc/$stopped/status
	krec -o still.krec -e sched -p $frozen,$stopped -d 300ms
}

test_frozen_and_stopped_processes_are_found() {
	run kanalyze list still.krec -k exec,offcpu --json
	assert_jsonl 'map(.args // .state) | sort' '["S","T","sleep 601","sleep 602"]'
}

record_zone_errors() {
	modprobe null_blk zoned=1 zone_size=4 zone_max_open=1 zone_max_active=1 gb=1
	defer rmmod null_blk
	# shellcheck disable=SC2016 # The inner shell expands it.
	krec -o zoned.krec -c -e block -- sh -c '
		for zone in 0 1; do dd if=/dev/zero of=/dev/nullb0 bs=4k count=1 seek=$((zone * 1024)) oflag=direct; done; true' 2>zoned.log
}

test_a_block_error_is_the_one_that_the_program_got() {
	assert grep -q 'Value too large' zoned.log
	run kanalyze list zoned.krec -k io --filter 'op == write' --json
	assert_jsonl 'map(.errno)' '[0,75]'
}
