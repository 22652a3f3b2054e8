# `folded`, `flame`, `top -k cpu` and `info` on captures whose stacks are known.

# shellcheck source=tests/lib/captures.sh
source "$ROOT/tests/lib/captures.sh"

A='/bin/app!' C='/lib/libc.so!'

profile() {
	capture p.krec cpu <<-END
		1ms task=1 sample period_ns=1ms stack=${A}main;${A}work
		2ms sample period_ns=1ms stack=${A}main;${A}work;${A}work;${C}read;vfs_read
		3ms sample period_ns=1ms stack=[user-cut];${C}read;vfs_read
		4ms task=3 sample period_ns=1ms stack=[guest];${A}main;vcpu_run
		5ms sample period_ns=1ms stack=kthread
		6ms end
	END
}

waits() {
	capture w.krec cpu,sched <<-END
		0 task=1 switch_in
		1ms sample period_ns=2ms stack=${A}main
		2ms switch_out state=DISK stack=${A}main;io_schedule
		7ms wakeup waker=3
		8ms switch_in
		8ms task_end
	END
}

expect() {
	local expected
	expected=$(cat)
	run kanalyze "$@"
	assert_eq "$(<"$STDOUT")" "$expected" "$*"
}

test_kernel_and_user_parts_keep_every_weight() {
	profile
	expect folded p.krec --annotate <<-'END'
		alpha;[truncated];read;vfs_read_[k] 1
		alpha;main;work 1
		alpha;main;work;work;read;vfs_read_[k] 1
		gamma;kthread_[k] 1
		gamma;main;vcpu_run_[k];[guest] 1
	END
	expect folded p.krec --kernel --by cgroup <<-'END'
		/a;[user] 1
		/a;vfs_read 2
		/b;kthread 1
		/b;vcpu_run;[guest] 1
	END
	expect folded p.krec --user --reverse --by pid <<-'END'
		[guest];main;pid=200 1
		[kernel];pid=200 1
		read;[truncated];pid=100 1
		read;work;work;main;pid=100 1
		work;main;pid=100 1
	END
	assert_exit 2 kanalyze folded p.krec --user --kernel
	assert_exit 2 kanalyze folded p.krec --waker
}

test_waits_by_state_and_waker() {
	waits
	expect folded w.krec -k offcpu --by state --waker --annotate <<-'END'
		D;main;io_schedule_[k];--;gamma_[w] 5000000
	END
}

test_the_wall_clock_adds_up_to_the_lifetime() {
	waits
	expect folded w.krec -k cpu,offcpu,runq <<-'END'
		alpha;main 2000000
		alpha;main;io_schedule;[offcpu] 5000000
		alpha;main;io_schedule;[runq] 1000000
	END
	run kanalyze flame w.krec -k cpu,offcpu,runq
	assert_stdout 'class="title".*Wall clock'
	assert_stdout '<title>all \(8.00 ms, 100.00%\)'
}

test_block_requests_by_time_count_and_bytes() {
	capture b.krec block <<-END
		0 device device=0x800000 disk=0x800000 name=sda logical_bytes=512 physical_bytes=512
		1ms task=1 io_issue request=1 device=0x800000 op=WRITE bytes=4096 stack=submit_bio
		2ms io_issue request=2 device=0x800000 op=WRITE bytes=512 stack=submit_bio
		4ms io_done request=1
		4ms io_done request=2
		5ms end
	END
	expect folded b.krec -k io <<<'alpha;submit_bio 5000000'
	expect folded b.krec -k io --value count <<<'alpha;submit_bio 2'
	expect folded b.krec -k io --value bytes --by op <<<'write;submit_bio 4608'
	run kanalyze flame b.krec -k io --value bytes
	assert_stdout '<title>submit_bio \(4.50 KiB'
}

test_calls_are_weighed_by_self_time() {
	capture c.krec calls <<-'END'
		0 function id=1 live=1 flags=ROOT name=outer
		0 function id=2 live=1 name=inner
		1us task=1 root_enter function=1
		2us call_enter function=2 level=4
		5us call_exit function=2 level=4
		6us call_enter function=2 level=4
		7us call_exit function=2 level=4
		11us root_exit function=1
		20us root_enter function=1
		22us end
	END
	expect folded c.krec -f outer <<-'END'
		alpha;outer 6000
		alpha;outer;[partial] 2000
		alpha;outer;inner 4000
	END
	expect folded c.krec -k call --value count --by stack --reverse <<-'END'
		[partial];outer 1
		inner;outer 2
		outer 1
	END
}

test_self_and_inclusive_shares() {
	profile
	local shares='"=\(.share * 100 | round),\(.inclusive_share * 100 | round)"'
	run kanalyze top p.krec --by function --json
	assert_json "[.rows[] | .function + $shares] | join(\" \")" \
		'vfs_read=40,40 work=20,40 [guest]=20,20 kthread=20,20 main=0,60 read=0,40 vcpu_run=0,20'
	run kanalyze top p.krec --by object --sort inclusive --json
	assert_json "[.rows[] | .object + $shares] | join(\" \")" \
		'vmlinux=60,80 app=20,60 libc.so=0,40 [unknown]=20,20'
	run kanalyze top p.krec --by comm --json
	assert_json "[.rows[] | .comm + $shares] | join(\" \")" 'alpha=60,60 gamma=40,40'
	run kanalyze top p.krec --by cgroup,function --json
	assert_json "[.rows[] | select(.function == \"main\") | .cgroup + $shares] | join(\" \")" \
		'/a=0,40 /b=0,20'
}

test_a_flame_graph_tells_of_loss() {
	capture l.krec cpu <<-END
		1ms task=1 sample period_ns=1ms stack=${A}main
		2ms loss source=cpu cause=RING count=77 duration_ns=1ms total=77
		4ms end
	END
	run kanalyze flame - <l.krec
	assert_stdout 'class="warning".*77'
	assert xmllint --noout "$STDOUT"
}

test_any_thread_name_stays_text() {
	capture n.krec cpu <<-'END'
		0 task=1 task process=1 pid=1 tid=1 comm="a;b\x0a\x1b<&\"\xff\xe2\x82"
		1ms sample period_ns=1ms stack=work
		2ms end
	END
	run kanalyze flame n.krec
	assert xmllint --noout "$STDOUT"
	assert grep -qF '<title>a;b\x0a\x1b&lt;&amp;&quot;\xff\xe2\x82 (1 sample,' "$STDOUT"
	kanalyze folded n.krec >n.folded
	run kanalyze flame n.folded
	assert_eq "$(grep -c '^<g><title>' "$STDOUT")" 3
}

test_an_empty_graph_says_so() {
	capture e.krec cpu <<<'1ms end'
	run kanalyze flame e.krec
	assert_stdout 'no stacks to show'
	assert xmllint --noout "$STDOUT"
}

test_info_counts_each_unnamed_frame_once() {
	capture u.krec cpu <<-END
		1ms task=1 sample period_ns=1ms stack=${A}main;${A}@0x10;${C}read
		2ms sample period_ns=1ms stack=${A}main;${A}@0x10;${C}read
	END
	run kanalyze info u.krec --json
	assert_json .unnamed_binaries '[{"unnamed_frames":1,"frames":2,"build_id":null,"path":"/bin/app"}]'
}
