# The whole machine with the default sources, and the scopes that narrow it.

record_whole() {
	sleep 600 &
	defer kill $!
	echo $! >sleeper
	krec -o whole.krec -- sh -c 'waiters vfork 300; directio /dev/vda 100 4096 512; msgq --for 1000 >/dev/null; sleep 1'
}

test_a_sleep_that_spans_the_capture_is_clipped_and_marked() {
	run kanalyze info whole.krec --json
	assert_json '.loss | [.events, .complete]' '[0,true]'
	local duration
	duration=$(json .duration_ns)
	run kanalyze list whole.krec -k offcpu,exec --filter "pid == $(cat sleeper)" --json
	assert_jsonl 'map([.kind, .time_ns, .duration_ns, .partial]) | sort' \
		"[[\"exec\",0,$duration,true],[\"offcpu\",0,$duration,true]]"
	assert_jsonl 'map(select(.kind == "exec").args)' '["sleep 600"]'
}

test_a_vfork_parent_is_in_d_and_idle_workers_are_not() {
	run kanalyze list whole.krec -k offcpu --filter 'duration > 250ms' --json
	assert_jsonl 'map(select(.comm == "waiters").state) | sort' '["D","S"]'
	assert_jsonl 'map(select(.comm | startswith("kworker")).state) | unique' '["I"]'
}

test_the_idle_task_is_no_waiter() {
	run kanalyze top whole.krec -k cpu,oncpu,offcpu,runq --by comm --idle -n 1000 --json
	assert_json '[.rows[].comm | select(startswith("swapper"))]' '[]'
}

test_a_timer_wakes_nobody_by_name() {
	run kanalyze list whole.krec -k offcpu --filter 'comm == sleep && duration > 900ms && !partial' --json
	assert_jsonl 'map(.waker_tid)' '[null]'
}

test_the_four_reports_of_one_capture() {
	run kanalyze ioalign whole.krec --json
	assert_json '.rows[] | select(.device == "vda") | .misaligned' 100
	run kanalyze stacktimes whole.krec -f do_msgrcv --json
	assert_json '.trees[0] | .total_ns > 0 and (.method == "measured" or .calls == null)'
	run kanalyze latency whole.krec -k io --json
	assert_json '.groups[0].count >= 100'
	run kanalyze folded whole.krec
	assert_stdout '^msgq;.*do_msg(rcv|snd).* [0-9]+$'
}

record_narrowed() {
	local group=/sys/fs/cgroup/narrow
	mkdir -p $group/inner
	defer rmdir $group/inner $group
	sh -c "echo \$\$ >$group/cgroup.procs; exec taskset -c 1 waiters threads" >/dev/null &
	local excluded=$!
	defer sh -c "kill $excluded; while grep -q . $group/cgroup.procs; do sleep 0.1; done"
	wait_until grep -q . $group/cgroup.procs
	krec -o narrow.krec -e cpu,sched -G /narrow -C 1 --exclude-pid $excluded -- sh -c \
		"taskset -c 1 msgq --for 200; echo \$\$ >$group/inner/cgroup.procs; taskset -c 1 callers ppid --for 300; taskset -c 0 callers open --for 300" >/dev/null
}

test_cgroup_cpu_and_exclusion_all_narrow() {
	run kanalyze list narrow.krec -k cpu,oncpu,offcpu,runq --json
	assert_jsonl 'map([.cpu, .cgroup]) | unique' '[[1,"/narrow/inner"]]'
	assert_jsonl 'map(.comm) | unique - ["sh", "taskset"]' '["callers"]'
	assert_jsonl 'map(select(.kind == "cpu" and .comm == "callers")) | length >= 10'
	assert_jsonl 'any(.stack // [] | any(test("openat")) and any(test("open_round")))' false
}

record_without_tracefs() {
	# shellcheck disable=SC2016
	unshare -m sh -c 'umount /sys/kernel/tracing; umount -R /sys/kernel/debug
		echo 50 >/proc/sys/kernel/perf_event_max_sample_rate
		krec -o bare.krec -c -f do_msgrcv --depth 0 -- msgq 10 2>bare.log; status=$?
		echo 100000 >/proc/sys/kernel/perf_event_max_sample_rate
		mount -t tmpfs none /sys/kernel/btf && krec -c -- true 2>btf.log
		exit $status'
}

test_a_restricted_machine_says_what_it_lacks() {
	run kanalyze stacktimes bare.krec -f do_msgrcv --json
	assert_json '.trees[0].calls' 10
	assert grep -q 'sampling at 50 Hz, not 99' bare.log
	assert grep -q 'CONFIG_DEBUG_INFO_BTF' btf.log
}
