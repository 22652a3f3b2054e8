# Reasons for waits, and chains whose evidence is odd or missing.
source "$ROOT/tests/lib/captures.sh"

test_every_wait_has_a_reason() {
	capture a.krec sched <<-'END'
		1ms switch_in
		+1ms switch_out state=DISK stack=do_fsync;__mutex_lock.constprop.0;schedule
		+1ms wakeup waker=2
		+1ms switch_in
		+1ms switch_out state=SLEEPING lock_type=2 lock="_ZN2db4gateE+0x8 at 0x10 in pid 100"
		+1ms wakeup context=IRQ stack=__handle_irq_event_percpu;e1000_intr;try_to_wake_up
		+1ms switch_in
		+1ms switch_out state=DISK iowait=1
		+1ms wakeup context=IRQ stack=__hrtimer_run_queues;bio_endio;try_to_wake_up
		+1ms switch_in
		+1ms switch_out state=SLEEPING stack=do_nanosleep;schedule
		+1ms wakeup context=IRQ stack=hrtimer_wakeup;try_to_wake_up
		+1ms switch_in
		+1ms switch_out state=SLEEPING stack=do_epoll_wait;schedule
		+1ms wakeup context=SOFTIRQ stack=net_rx_action;try_to_wake_up
		+1ms switch_in
		+1ms switch_out state=IDLE
		+1ms wakeup context=IRQ
		+1ms switch_in
		+1ms switch_out state=SLEEPING stack=do_wait;schedule
		+1ms wakeup waker=3
	END
	run kanalyze list a.krec -k offcpu --json
	assert_jsonl 'map(.reason)' '["lock","futex","io","sleep","poll","idle","other"]'
	assert_jsonl 'map(.waker)' '["beta","e1000_intr","[I/O completion]","[timer]","[network]","[irq]","gamma"]'
	assert_jsonl '.[1].lock' 'db::gate+0x8 at 0x10 in pid 100'
	run kanalyze top a.krec -k offcpu
	assert_stdout '^Idle: 1.00 ms in 1 wait'
	run kanalyze flame a.krec -k offcpu
	assert_stdout 'Idle: 1.00 ms in 1 wait'
}

test_a_wait_without_its_wake_up_is_not_called_run_queue_time() {
	capture a.krec sched <<-'END'
		1ms switch_in
		2ms switch_out state=SLEEPING
		9ms switch_in
		10ms wakeup waker=2
		11ms switch_out state=SLEEPING
		12ms switch_in
	END
	run kanalyze list a.krec -k offcpu,runq --json
	assert_jsonl 'map([.kind, .duration_ns, .partial])' '[["offcpu",7000000,true],["runq",1000000,false]]'
	assert_stderr 'wake-up is missing'
}

test_threads_that_claim_to_wake_each_other_end_in_a_note() {
	capture a.krec sched <<-'END'
		1ms task=1 switch_out state=SLEEPING
		1ms task=2 switch_out state=SLEEPING
		9ms task=2 wakeup waker=1
		9ms task=1 wakeup waker=2
		9ms end
	END
	run kanalyze explain a.krec -t 100 --json
	assert_json '.chain.causes | map([.type, .total_ns, (.cause | test("already in it"))])' '[["end",8000000,true]]'
}

test_lost_events_end_a_chain() {
	capture a.krec sched <<-'END'
		1ms cpu=1 task=2 switch_in
		2ms switch_out state=SLEEPING
		3ms task=0 loss source=sched cause=RING count=4 duration_ns=1ms total=4
		5ms cpu=0 task=1 switch_out state=SLEEPING
		8ms cpu=1 task=2 wakeup waker=3
		8ms switch_in
		9ms task=1 wakeup waker=2
		9ms end
	END
	run kanalyze explain a.krec -t 100 --json
	assert_json '.chain.causes | map([.type, .total_ns])' '[["end",3000000],["running",1000000]]'
	assert_json '.chain.causes[0].cause | test("events were lost")'
}

test_one_span_can_be_explained_and_an_unknown_thread_cannot() {
	capture a.krec sched <<-'END'
		1ms cpu=1 task=2 switch_in
		2ms cpu=0 task=1 switch_out state=SLEEPING
		6ms cpu=1 task=1 wakeup waker=2
		9ms end
	END
	kanalyze explain - -k offcpu --json <a.krec >"$STDOUT"
	assert_json '.chain.causes | map([.comm, .type, .total_ns])' '[["beta","running",4000000]]'
	assert_exit 1 kanalyze explain a.krec -t 7
	assert_stderr 'lists the threads'
	assert_exit 2 kanalyze explain a.krec
	assert_exit 2 kanalyze explain a.krec -t 100 -k io
}
