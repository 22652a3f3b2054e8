# shellcheck shell=bash
# System calls, work items, connects and counters, from captures with known contents.

source "$ROOT/tests/lib/captures.sh"

test_flags_follow_the_recording_machines_abi() {
	capture a.krec syscalls <<-'END'
		0 task=0 syscall_layout call=112 name=openat abi=arm64 arguments="dfd:at name:path flags:open mode:mode"
		0 syscall_layout call=11 name=open abi=i386 arguments="name:path flags:open off:long new:later"
		1ms task=1 syscall_enter_full call=112 arg0=-100 arg2=0x40004002 text0="a\x0ab"
		2ms syscall_exit ret=3
		3ms syscall_enter_full call=11 arg0=0x1000 arg1=0x4000 arg2=0xffffffff arg3=17
		4ms syscall_exit ret=-512
	END
	run kanalyze list a.krec -k syscall
	assert_stdout 'openat\(dfd: CWD, name: "a\\(n|x0a)b", flags: RDWR\|DIRECTORY\|0x40000000\) = 3$'
	assert_stdout 'open\(name: 0x1000 \[unreadable\], flags: RDONLY\|DIRECT, off: -1, new: 0x11\) = -512 \(ERESTARTSYS\)$'
	run script -qec 'stty cols 60; kanalyze list a.krec -k syscall' /dev/null
	assert_stdout '\) = 3'
}

test_a_lost_event_pairs_nothing_wrongly() {
	capture a.krec syscalls <<-'END'
		0 task=0 syscall_layout call=220 name=getppid arguments=""
		1ms task=1 syscall_exit ret=0
		2ms syscall_enter call=220
		5ms syscall_enter call=220
		6ms syscall_exit ret=1
		7ms syscall_enter call=8
		9ms end
	END
	run kanalyze list a.krec -k syscall --json
	assert_jsonl 'map([.name, .duration_ns / 1e6, .ret, .partial])' \
		'[["getppid",0,null,true],["getppid",1,1,false],["syscall_4",2,null,true]]'
}

test_a_call_keeps_its_name_and_path_across_segments() {
	{
		echo '0 task=0 syscall_layout call=4 name=open arguments="name:path"'
		echo '1ms task=1 syscall_enter_full call=4 text0=/slow'
		for _ in {1..40}; do
			printf '%s\n' '+1ms task=2 syscall_enter_full call=4 text0=/quick' '+1us syscall_exit' '+1us flush'
		done
		echo '50ms task=1 syscall_exit ret=3'
	} | capture a.krec syscalls --segment-events 10
	run kanalyze list a.krec -k syscall --time 45ms,60ms --json
	assert_jsonl 'map([.name, .path, .ret, .duration_ns, .partial])' '[["open","/slow",3,5000000,true]]'
}

test_time_nested_in_a_work_item_is_counted_once() {
	capture a.krec kwork <<-'END'
		1ms work_begin name=flush delay_ns=300us
		2ms interrupt_enter context=SOFTIRQ name=BLOCK delay_ns=20us
		3ms interrupt_enter context=IRQ name=disk
		4ms interrupt_exit context=IRQ
		5ms interrupt_exit context=SOFTIRQ
		11ms work_end
	END
	run kanalyze top a.krec -k irq,softirq,work --json
	assert_json '.rows | map([.name, .total_ns / 1e6, .max_ns / 1e6])' '[["flush",7,10],["BLOCK",2,3],["disk",1,1]]'
	run kanalyze folded a.krec -k irq,softirq,work
	assert_eq "$(sort "$STDOUT" | paste -sd,)" 'alpha;BLOCK 2000000,alpha;disk 1000000,alpha;flush 7000000'
	run kanalyze top a.krec -k work --json
	assert_json '.rows[0].total_ns' 7000000
	run kanalyze top a.krec -k softirq,work --value delay --json
	assert_json '.rows | map([.name, .total_ns, .max_time_ns])' '[["flush",300000,1000000],["BLOCK",20000,2000000]]'
}

test_connects_overlap_and_may_not_finish() {
	capture a.krec tcp <<-'END'
		1ms tcp_connect connection=1 saddr=::1 daddr=::1 dport=80
		2ms tcp_connect connection=2 saddr=127.0.0.1 daddr=127.0.0.2 dport=443
		4ms task=0 tcp_outcome connection=2 error=111
		9ms end
	END
	run kanalyze list a.krec -k tcp --json
	assert_jsonl 'map([.name, .comm, .errno, .duration_ns / 1e6, .partial])' \
		'[["127.0.0.2:443","alpha",111,2,false],["[::1]:80","alpha",null,8,true]]'
}

counted_capture() {
	capture "$1" counters <<-END
		0 task=0 fact key=counters value=$2
		1500ms task=1 counts elapsed_ns=1s value0=1000 value1=300 paused_ns1=750ms
		1600ms task=2 counts elapsed_ns=100ms value0=7 paused_ns1=100ms
		1700ms task=3 counts elapsed_ns=100ms value0=5 value1=50
	END
}

test_shared_counters_are_scaled_and_say_so() {
	counted_capture a.krec page-faults,cycles
	run kanalyze counters a.krec --json
	assert_json '.rows | map([.comm, .page_faults, .cycles, .estimated])' \
		'[["alpha",1000,1200,0.75],["beta",7,null,1],["gamma",5,50,0]]'
	run kanalyze counters a.krec
	assert_stdout 'shared the hardware and are scaled'
}

test_counts_are_spread_over_intervals_and_clipped() {
	counted_capture a.krec page-faults
	run kanalyze counters a.krec --by cgroup --interval 1s --json
	assert_json '.rows | map([.interval_ns / 1e9, .cgroup, .page_faults])' '[[0,"/a",500],[1,"/a",507],[1,"/b",5]]'
	run kanalyze counters a.krec --time 1250ms,2s --filter 'comm == alpha' --json
	assert_json '.rows | map(.page_faults)' '[250]'
}

test_captures_with_different_counters_merge_by_name() {
	counted_capture a.krec page-faults,cycles
	counted_capture b.krec instructions,page-faults
	run kanalyze counters a.krec b.krec --filter 'comm == gamma' --json
	assert_json '.rows | map([.page_faults, .cycles, .instructions])' '[[55,50,5]]'
}

test_counters_say_how_to_record_what_is_missing() {
	capture a.krec sched <<<'1ms end'
	assert_exit 1 kanalyze counters a.krec
	assert_stderr 'krec --counters'
	assert_exit 1 kanalyze counters a.krec --by prog
	assert_stderr 'krec --bpf-prog ID'
	assert_exit 2 kanalyze counters a.krec --by prog,comm
	assert_exit 2 kanalyze counters a.krec --by path
	assert_stderr 'use comm, pid'
}
