# What passes through the one thread that orders events, as a second krec counts it in a copy of the first.

# Its first chunk shows that krec is up.
READY='until test -s inner.krec; do sleep 0.05; done'

# inner_record FUNCTION OPTIONS COMMAND: sets CALLS to how often krec called its FUNCTION.
inner_record() {
	cp "$BUILD/krec" .
	# shellcheck disable=SC2086 # The options are several words.
	run krec -o outer.krec -c -e calls -f "./krec:$1" -- ./krec -q -o inner.krec -c $2 -- sh -c "$READY; $3"
	run kanalyze top outer.krec -k call --json
	assert_json '.loss.ring_full + .loss.shed' 0
	CALLS=$(json '.rows[0].count // 0')
}

test_plain_events_go_past_it() {
	inner_record naming_apply '-e syscalls' 'callers ppid 20000'
	run kanalyze top inner.krec -k syscall --filter 'name == getppid && comm == callers' --json
	assert_json '.rows[0].count' 20000
	assert_between "$CALLS" 1 4000
}

# recurring_stack_check COMMAND: that naps 3,000 times at two places.
recurring_stack_check() {
	inner_record userstacks_resolve '-e sched' "$1"
	run kanalyze top inner.krec -k offcpu --filter 'comm == shapes && state == S' --json
	assert_near "$(json '.rows[0].count')" 3000 5
	assert_between "$CALLS" 1 500
}

test_a_stack_that_recurs_is_not_named_each_time() {
	recurring_stack_check 'shapes nap 1 1500'
}

test_nor_is_it_when_its_process_has_ended_before_krec_gets_to_it() {
	# shellcheck disable=SC2016 # The command's shell expands it, to krec's id.
	recurring_stack_check 'kill -STOP $PPID; shapes nap 1 1500; kill -CONT $PPID'
}

test_nor_is_the_stack_of_an_interrupt_that_stops_other_code_each_time() {
	taskset -c 0 timeout 100 sh -c 'while :; do find /usr -size +9G; done' &
	defer eval "kill $!; wait $! || true"
	recurring_stack_check 'taskset -c 0 shapes nap 1 1500'
}

test_new_stacks_go_to_the_unwinder_together() {
	echo 'range(1e9) | tostring | {(.): explode} | tojson | empty' >busy.jq
	inner_record link_call '-e cpu -F 999' 'ulimit -t 2; jq -nf busy.jq || true'
	run kanalyze dump inner.krec -e sample --json
	assert_between "$(jsonl 'map(.stack) | unique | length')" "2 * $CALLS" 1e6 "the stacks, for $CALLS messages"
}

nice_of_the_order() {
	ps -L -o ni=,comm= -p "$RECORDER" | awk '$2 == "krec-order" { print $1 }'
}

is_raised() {
	(($(nice_of_the_order) <= -10))
}

test_it_gets_ahead_of_the_load_only_once_it_is_far_behind() {
	mkfifo stream
	krec -c -e syscalls -o - -- sh -c 'until test -e go; do sleep 0.05; done; callers open --for 60000' >stream 2>log &
	RECORDER=$!
	defer eval "kill $RECORDER; wait $RECORDER || true"
	exec {stream}<stream
	head -c 1 <&"$stream" >first
	assert_eq "$(nice_of_the_order)" "$(nice)"
	touch go
	# Nothing reads the capture, so the backlog fills.
	wait_until eval "((\$(awk '/^RssAnon/ { print \$2 }' /proc/$RECORDER/status) > 80000))"
	cat <&"$stream" >/dev/null &
	wait_until is_raised
}

test_it_gets_ahead_of_the_load_once_a_ring_was_left_too_long_and_its_command_does_not() {
	# shellcheck disable=SC2016 # The command's shell expands it, to krec's id.
	krec -c -e syscalls --buffer 1M -- sh -c 'kill -STOP $PPID; callers ppid 20000; kill -CONT $PPID; sleep 60' 2>log &
	RECORDER=$!
	defer eval "kill $RECORDER; wait $RECORDER || true"
	wait_until test -s capture.krec
	wait_until is_raised
	assert_eq "$(ps -o ni=,comm= --ppid $RECORDER | awk '$2 == "sh" { print $1 }')" "$(nice)"
}

test_a_thread_that_krec_preempts_in_its_own_code_says_that_frames_are_left_out() {
	run taskset -c 0 krec -c -e sched -- shapes chain 1500
	run kanalyze folded capture.krec -k runq --user --filter 'comm == shapes'
	assert_stdout '^shapes;\[truncated\] [0-9]+$'
}
