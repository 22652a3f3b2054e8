# -f on every kernel: exact counts, clones, globs, interrupts, sleeps and overload.

source "$ROOT/tests/lib/calls.sh"

time_limit 240

record_tree() {
	krec -o tree.krec -c -f do_msgrcv --max-functions 24 -- msgq 1000 2>tree.log
}

test_a_thousand_calls_give_a_thousand_trees() {
	run kanalyze stacktimes tree.krec -f do_msgrcv --json
	assert_json '.trees[0] | [.method, .calls, .partial_calls, .broken_calls]' '["measured",1000,0,0]'
	assert_json '.trees[0].children[] | select(.name == "free_msg") | .calls' 1000
	assert_json '.trees[0] | [recurse(.children[]).self_ns] | add' "$(json .trees[0].total_ns)"
	assert_json '.trees[0] | .corrected_total_ns < .total_ns'
	assert_json .loss.events 0
	run kanalyze latency tree.krec -f do_msgrcv --json
	assert_json '.groups[0] | [.count, ([.buckets[].count] | add)]' '[1000,1000]'
	assert grep -q 'next: kanalyze stacktimes tree.krec -f do_msgrcv' tree.log
}

test_single_calls_add_up() {
	run kanalyze stacktimes tree.krec -f do_msgrcv -s 20
	assert_eq "$(grep -c 'do_msgrcv.*Elapsed ns:' "$STDOUT")" 20
}

# One recording, since attaching is slow: the roots do not meet, but for sys:msgrcv and do_msgrcv.
record_roots() {
	krec -o roots.krec -c --depth 0 -f do_msgrcv -f sys:msgrcv -f finish_task_switch -f do_nanosleep \
		-f hrtimer_wakeup -f sys:getppid -f sys:acct -f update_process_times -- \
		sh -c 'callers nomsg 10; callers nap 20; callers ppid 20000; msgq --sleepers 300 100' >/dev/null
}

test_results_have_their_type() {
	run kanalyze list roots.krec -f do_msgrcv --filter 'comm == callers' --json
	assert_jsonl 'map(.ret) | [length, unique]' '[10,[-42]]'
	run kanalyze stacktimes roots.krec -f do_msgrcv -s 1
	assert_stdout ENOMSG
}

test_a_root_beneath_another_is_counted_once() {
	run kanalyze stacktimes roots.krec -f sys:msgrcv --json
	assert_json '.trees[0] | [.calls, (recurse(.children[]) | select(.name == "do_msgrcv").calls)]' '[310,310]'
}

test_hundreds_of_sleepers_all_return() {
	run kanalyze stacktimes roots.krec -f do_msgrcv --filter 'comm == msgq' --json
	assert_json '.trees[0] | [.calls, .partial_calls]' '[300,0]'
	assert_json '.trees[0] | .blocked_ns >= 300 * 100e6'
}

test_a_sleep_is_split_from_the_cpu_time() {
	run kanalyze stacktimes roots.krec -f do_nanosleep --filter 'comm == callers' --json
	assert_json '.trees[0] | .calls == 20 and .blocked_ns + .runq_ns > 20 * 9e6'
	assert_json '.trees[0] | .own_cpu_ns + .children_ns + .interrupt_ns + .runq_ns + .blocked_ns == .total_ns'
}

test_a_clone_has_its_plain_name() {
	run kanalyze top roots.krec -k call --json
	assert_json '.rows[] | select(.name == "finish_task_switch") | .count >= 20'
	assert_json '[.rows[].name | select(contains("."))]' '[]'
}

test_an_interrupt_is_no_child() {
	run kanalyze list roots.krec -f update_process_times --json
	assert_jsonl 'length > 5 and all(.depth == 0)'
	run kanalyze stacktimes roots.krec -f sys:getppid --filter 'comm == callers' --json
	# Where the kernel preempts the call, it really runs this other root.
	assert_json '.trees[0] | [.calls, [.children[] | recurse(.children[]) | select(.calls).name] - ["finish_task_switch"]]' '[20000,[]]'
}

test_a_probe_that_never_fires_is_listed() {
	run kanalyze stacktimes roots.krec -f sys:acct
	assert_stdout 'never fired.*inlined'
}

# The recorder is stopped while the calls are made, so that the rings fill.
record_overload() {
	# shellcheck disable=SC2016
	krec -o shed.krec -c -e calls --buffer 256k --depth 0 -f sys:getppid -f sys:msgrcv -f do_msgrcv --every 2 -- \
		sh -c 'taskset -c 0 msgq 100; kill -STOP $PPID; taskset -c 0 callers ppid 40000; kill -CONT $PPID' 2>shed.log
}

test_one_call_in_two_is_measured() {
	run kanalyze stacktimes shed.krec -f sys:msgrcv --json
	assert_json '[.trees[0].calls, .trees[0].children[0].calls, .coverage.sources.calls.one_in]' '[50,50,2]'
}

test_overload_sheds_whole_calls() {
	run kanalyze stacktimes shed.krec -f sys:getppid --filter 'comm == callers' --json
	assert_json '.loss.shed > 0 and .loss.ring_full == 0'
	assert_json '.trees[0] | [.partial_calls, .broken_calls]' '[0,0]'
	assert_json '.trees[0].calls + .loss.shed' 20000
	assert grep -q 'left out whole' shed.log
}

record_refusals() {
	krec --list '*printk*' >list
	krec -f do_msgrcw -- true 2>unknown.log || echo $? >unknown.status
}

test_the_list_says_why_not() {
	assert grep -Eq '^_printk +yes: .*variadic' list
	assert grep -Eq '^bpf_trace_printk +no: deny-listed' list
	refute grep -Eq '__pfx_|\.cold' list
}

test_an_unknown_function_gets_near_matches() {
	assert_eq "$(cat unknown.status)" 125
	assert grep -q 'did you mean do_msgrcv' unknown.log
}
