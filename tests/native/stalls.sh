# Locks and wakers, on this kernel.

test_a_wakers_stack_shows_where_it_was() {
	run krec -e sched -c -- stalls mutex
	run kanalyze list capture.krec -k offcpu --filter 'lock ~ "hot_mutex*" && waker == holder' --json
	assert_jsonl 'length >= 5 and all(.reason == "futex") and any(.waker_stack | any(. == "holder"))'
	run kanalyze list capture.krec -k offcpu --filter 'comm == holder && reason == sleep && waker != ""' --json
	assert_jsonl 'map([.waker, .waker_tid]) | unique' '[["[timer]",null]]'
	assert_jsonl 'all(.waker_stack | any(. == "hrtimer_wakeup") and all(test("idle|do_syscall") | not))'
}

test_an_inodes_lock_has_its_number() {
	run krec -e sched,locks -c -- stalls inode "$PWD/file"
	run kanalyze top capture.krec -k offcpu --by lock,reason --filter 'comm == victim' --json
	assert_json ".rows[0] | [(.lock | test(\"^i_rwsem of inode $(stat -c %i file) on \")), .reason]" '[true,"lock"]'
}

test_a_deadlock_that_spans_the_capture_is_not_idle() {
	stalls deadlock >victim &
	defer kill $!
	local process=$!
	wait_until test -s victim
	sleep 0.2
	run krec -e sched -d 200ms -p $process
	run kanalyze top capture.krec -k offcpu --by comm,lock --json
	assert_json '[.rows[] | [.comm, (.lock | sub(" .*"; ""))]] | sort' '[["rival","hot_mutex"],["victim","calm_mutex"]]'
	assert_json .idle.count 1
	run kanalyze explain capture.krec -t "$(cut -d' ' -f2 victim)"
	assert_stdout 'calm_mutex.*evidence ends: no wake-up was recorded'
}
