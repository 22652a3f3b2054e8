# shellcheck shell=bash
# `findings`, sites, busy periods and responses, on captures whose contents are known.
source "$ROOT/tests/lib/captures.sh"

APP=/bin/app!

# wait_at FRAMES KERNEL_FUNCTION: the stack of a wait in the program's FRAMES, outermost first.
wait_at() {
	echo "$APP${1//;/;$APP};/lib/libc.so.6!syscall;$2;schedule"
}

test_a_site_is_the_frame_that_says_what_the_wait_is_for() {
	local frames
	for frames in 'main;ExecUpdate;LockRows;WaitLatch;WaitEventSetWait' 'main;backoff;pg_usleep' 'main;worker_loop;read_message'; do
		printf '%s\n' '+1ms switch_in' "+1ms switch_out state=SLEEPING stack=$(wait_at "$frames" ep_poll)" '+10ms wakeup waker=2'
	done | capture a.krec sched
	run kanalyze list a.krec -k offcpu --json
	assert_jsonl 'map([.site, .reason])' '[["LockRows","lock"],["backoff","sleep"],["read_message","idle"]]'
}

test_work_is_one_busy_span_however_often_it_waits() {
	capture a.krec sched <<-END
		1s switch_out state=SLEEPING stack=$(wait_at main ep_poll)
		2s wakeup waker=2
		2001ms switch_in
		2002ms switch_out state=RUNNABLE
		2010ms switch_in
		2011ms switch_out state=DISK stack=$(wait_at 'main;save' io_schedule)
		2040ms wakeup waker=2
		2040ms switch_in
		2050ms switch_out state=SLEEPING stack=$(wait_at main ep_poll)
		3s end
	END
	run kanalyze list a.krec -k busy --json
	assert_jsonl 'map([.time_ns, .duration_ns, .partial])' '[[2000000000,50000000,false]]'
}

test_a_response_that_cannot_be_paired_is_partial_and_said_to_be() {
	capture a.krec net <<-'END'
		1s request exchange=1 elapsed_ns=2ms role=SERVER service=10.0.0.1:80 peer=10.0.0.2:4000
		1003ms reply exchange=1 request_bytes=70
		2s request exchange=2 role=SERVER service=10.0.0.1:80 peer=10.0.0.2:4000
		2003ms reply exchange=2 flags=OVERLAPS
		3s end
	END
	run kanalyze list a.krec -k response --json
	assert_jsonl 'map([.duration_ns, .role, .peer, .partial])' \
		'[[5000000,"server","10.0.0.2:4000",false],[3000000,"server","10.0.0.2:4000",true]]'
	assert_stderr 'could not be paired.*: 1'
}

# held_up FILE LINES: twenty times, alpha waits 60 ms for a CPU, and LINES end the wait.
held_up() {
	{
		echo '0 task=4 task process=4 pid=400 tid=400 comm=hog flags=OUTSIDE'
		for _ in {1..20}; do
			printf '%s\n' '+40ms task=1 switch_out state=RUNNABLE' "${@:2}"
		done
	} | capture "$1" sched
}

test_a_quota_and_a_rival_are_named() {
	held_up quota.krec '+60ms throttled cgroup=/web quota_ns=40ms period_ns=100ms' '+0 switch_in'
	run kanalyze findings quota.krec --json
	assert_json '.findings[0] | [.severity, .type, .count, .cost_ns]' '["problem","quota",20,1200000000]'
	assert_json '.findings[0].title | test("/web") and test("40")'

	held_up rival.krec '+60ms switch_in rival=4'
	run kanalyze findings rival.krec --json
	assert_json '.findings[0] | [.type, .title]' '["rival","hog (400) took the CPU from alpha (100)"]'
	run kanalyze cut rival.krec -p 100 -o own.krec
	run kanalyze top own.krec -k runq --by rival,rival_tid --json
	assert_json '.rows | map([.rival, .rival_tid, .count])' '[["hog",400,20]]'
}

test_a_filter_that_matches_nothing_is_no_clean_bill() {
	held_up a.krec '+60ms switch_in rival=4'
	run kanalyze findings a.krec --filter 'comm == nobody'
	assert_stdout '[Nn]othing matched'
	refute grep -q 'No problem' "$STDOUT"
}

probes_capture() { # DELAY
	for _ in {1..20}; do
		echo "+250ms task=1 retransmit cause=2 bytes=100 delay_ns=$1 role=2 service=10.0.0.1:80 peer=10.0.0.1:80"
	done | capture a.krec net
}

test_early_loss_probes_alone_are_no_loss() {
	probes_capture 90ms
	run kanalyze findings a.krec --json
	assert_json 'any(.findings[]; .type == "network")' false
	probes_capture 204ms
	run kanalyze findings a.krec --json
	assert_json '.findings[0] | [.severity, .type]' '["problem","network"]'
}

# late_answer LINES: a busy server answers in 5 ms but for once, when LINES pass meanwhile.
late_answer() {
	local exchange
	{
		echo '0 switch_in'
		for exchange in {1..41}; do
			echo "+5ms request exchange=$exchange role=SERVER service=10.0.0.1:80 peer=10.0.0.2:4000"
			echo "+0 sample period_ns=10ms stack=${APP}main"
			((exchange != 20)) || printf '%s\n' "$@"
			echo "+5ms reply exchange=$exchange"
		done
	} | capture a.krec sched,cpu,net
	run kanalyze findings a.krec --json
}

test_a_server_is_not_blamed_for_a_cpu_that_stood_still() {
	local sample="sample period_ns=10ms stack=${APP}main"
	late_answer "+60ms $sample"
	assert_json '[.findings[] | select(.cost_ns) | [.severity, .type, .cost_ns]]' '[["note","standstill",60000000]]'
	late_answer "+10ms $sample" "+10ms $sample" "+10ms $sample" "+10ms $sample" "+10ms $sample" "+10ms $sample"
	assert_json '[.findings[] | select(.cost_ns) | [.severity, .type, .cost_ns]]' '[["problem","peer",65000000]]'
}

# long_turn ANSWERS: a server pauses after each answer. Once it runs for 200 ms in another function,
# and if ANSWERS is true, it answers all the while.
long_turn() {
	local turn step exchange=0 ends='role=SERVER service=10.0.0.1:80 peer=10.0.0.2:4000'
	for turn in {1..60}; do
		printf '%s\n' '+20ms wakeup waker=2' '+0 switch_in' "+0 request exchange=$((++exchange)) $ends" \
			"+1ms sample period_ns=10ms stack=${APP}main;${APP}get" "+0 reply exchange=$exchange"
		for ((step = 0; turn == 30 && step < 100; step++)); do
			! $1 || printf '%s\n' "+0 request exchange=$((++exchange)) $ends"
			((step % 5)) || echo "+0 sample period_ns=10ms stack=${APP}main;${APP}rebuild"
			if $1; then echo "+2ms reply exchange=$exchange"; else echo '+2ms fact key=a value=b'; fi
		done
		echo "+0 switch_out state=SLEEPING stack=$(wait_at main ep_poll)"
	done | capture a.krec sched,cpu,net
	run kanalyze findings a.krec --json
}

test_a_server_that_keeps_answering_has_not_stalled() {
	long_turn false
	assert_json '[.findings[] | select(.severity == "problem").type]' '["function"]'
	long_turn true
	assert_json '[.findings[] | select(.severity == "problem").type]' '[]'
}
