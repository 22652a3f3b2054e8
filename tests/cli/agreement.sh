# shellcheck shell=bash
# One answer to each question, whoever is asked and however the capture is read.
source "$ROOT/tests/lib/call_scripts.sh"
source "$ROOT/tests/lib/agreement.sh"

time_limit 600

test_real_captures() {
	local capture
	for capture in "$ROOT"/tests/frozen/*.krec; do
		assert_one_answer "$capture"
	done
}

# Every kind has a span that holds the edges at 2 s and 3 s, and there are several segments.
long_spans() {
	calls_capture a.krec calls,cpu,sched,block,kwork,locks,swap,syscalls,files,tcp,net,memory --chunk-events 4 --segment-events 8 <<-'END'
		0 coverage source=files live=1 threshold_ns=1ms
		0 device device=0x800000 disk=0x800000 name=sda logical_bytes=512 physical_bytes=512
		0 device device=0xfd00000 disk=0xfd00000 name=dm-0 logical_bytes=512 physical_bytes=512
		0 device_layer device=0xfd00000 lower=0x800000
		0 task=4 task process=3 pid=9 tid=9 comm=kworker flags=1
		0 task=5 task process=1 pid=100 tid=105 comm=parked
		1ms cpu=1 task=5 switch_out state=SLEEPING stack=main;do_nanosleep;schedule
		2ms cpu=0 task=1 switch_in
		3ms exec process=1 path=/bin/alpha
		4ms syscall_enter call=0
		5ms > root 0
		6ms > left 1
		7ms > leaf 2
		8ms tcp_connect connection=1 daddr=10.0.0.1 dport=80
		8100us connection_open connection=2 role=2 service=10.0.0.1:80 peer=10.0.0.1:80
		8200us request exchange=3 role=2 service=10.0.0.1:80 peer=10.0.0.1:80
		8300us file_submit operation=4 op=1 api=5 path=/data fs=ext4
		8400us reclaim_begin cause=1 stack=main;try_charge_memcg
		9ms io_issue request=1 device=0xfd00000 op=WRITE sector=8 bytes=4096
		10ms io_issue request=2 device=0x800000 op=WRITE sector=2056 bytes=4096 flags=STACKED
		11ms cpu=2 task=4 switch_in
		12ms work_begin name=flush
		13ms interrupt_enter context=SOFTIRQ name=TIMER
		14ms interrupt_enter context=IRQ name=eth0
		20ms cpu=3 task=3 switch_out state=RUNNABLE
		21ms cpu=4 task=2 switch_out state=DISK stack=main;io_schedule;schedule
		1999500us cpu=0 task=1 sample period_ns=1ms stack=main;root;left;leaf
		2500ms sample period_ns=1ms stack=main;root;left;leaf
		2600ms retransmit cause=0 bytes=100 delay_ns=200ms role=2 service=10.0.0.1:80 peer=10.0.0.1:80
		2610ms packet_drop reason=NO_SOCKET place=tcp_v4_rcv bytes=40 saddr=10.0.0.1 daddr=10.0.0.2 dport=80
		2620ms accept_overflow refused=3 backlog=1 service=0.0.0.0:80
		2630ms oom_kill bytes=4096 sender=alpha stack=out_of_memory
		3500ms cpu=2 task=4 interrupt_exit context=IRQ
		3600ms interrupt_exit context=SOFTIRQ
		3700ms work_end
		3800ms cpu=0 task=1 lock_wait elapsed_ns=3s lock=inode stack=main;down
		3810ms swapin elapsed_ns=3s stack=main;do_swap_page
		3820ms file_begin op=READ elapsed_ns=3s path=/data fs=ext4
		3820ms file_end result=10
		3830ms io_done request=2
		3840ms io_done request=1
		3850ms tcp_outcome connection=1
		3851ms reclaim_end bytes=4096
		3852ms fault elapsed_ns=3s cause=1 address=4096 path=/data
		3853ms file_complete operation=4 result=10
		3854ms reply exchange=3 request_bytes=100
		3855ms connection_close connection=2 sent_bytes=100 rtt_ns=1ms
		3860ms < leaf 2 1
		3870ms < left 1 2
		3880ms < root 0 3
		3890ms syscall_exit ret=0
		3900ms cpu=3 task=3 switch_in
		3910ms task=2 wakeup waker=3
		3920ms task=6 task process=4 pid=400 tid=400 comm=late
		3930ms lock_wait elapsed_ns=2s lock=other stack=main;down
		4900ms task=5 wakeup waker=3
		5s end
	END
}

test_spans_of_every_kind_across_the_edges() {
	long_spans
	assert_one_answer a.krec 2s 3s
	run kanalyze top a.krec -k all --by kind --time 2s,3s --json
	assert_json '.rows | map(.kind) | sort' "$(kanalyze fields --json | jq -c '[.kinds[].kind] - ["busy"] | sort')"
	assert_json '.rows | map(select(.kind | IN("cpu", "retransmit", "drop", "overflow", "oom") | not) | .partial_count == .count) | all'
	assert_json '.rows[] | select(.kind == "lock") | [.count, .total_ns]' '[2,2000000000]'
	assert_json '.idle | [.count, .total_ns]' '[1,1000000000]'
}

test_a_busy_machine() {
	mkbusy 3000 40 >a.krec
	assert_one_answer a.krec
}

test_a_cut_of_a_cut_is_a_cut() {
	long_spans
	kanalyze cut a.krec --time 1s,3500ms | kanalyze cut - --time 1s,2s >twice.krec
	assert_same <(kanalyze top a.krec -k all --by kind,comm --time 2s,3s --csv | cut -d, -f1-6) \
		<(kanalyze top twice.krec -k all --by kind,comm --csv | cut -d, -f1-6)
}
