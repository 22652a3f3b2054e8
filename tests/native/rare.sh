# shellcheck shell=bash
# krec --filter on what is known only as a span ends, and --trigger.

source "$ROOT/tests/lib/probed.sh"

# Both recorders watch the same run, on clocks that differ by a little.
test_the_filter_keeps_what_kanalyze_would() {
	local filter work='find /usr/include /absent -name "s*.h" -size +20 -exec cat {} + >/dev/null 2>&1; sleep 0.2; :'
	local spans='map(select(.comm | IN("find", "cat", "sleep")) | [.kind, .tid, .name, .ret, .args, .partial]) | sort'
	for filter in 'errno != 0' 'ret > 20000 && path ~ "/usr/include/s*"' 'duration > 150ms && comm == sleep' \
		'kind in (offcpu, file) && (duration > 150ms && comm == sleep || bytes > 20000)'; do
		run krec -o all.krec -c -e syscalls,sched,files -- krec -o some.krec -c -e syscalls,sched,files --filter "$filter" -- sh -c "$work"
		run kanalyze list all.krec -k syscall,file,oncpu,offcpu,runq --idle --filter "$filter" --json
		jsonl "$spans | .[]" >expected
		run kanalyze list some.krec -k syscall,file,oncpu,offcpu,runq --idle --json
		jsonl "$spans | .[]" >actual
		assert test -s actual
		assert_same actual expected
	done
}

test_a_call_is_kept_with_its_whole_tree() {
	local filter
	probed_build -O2
	for filter in 'duration > 100ms' 'corrected > 100ms' 'args.what == "order 2"'; do
		run krec -o slow.krec -c -f ./probed:serve -f ./probed:inner --args --filter "$filter" -- ./probed 20000
		run kanalyze list slow.krec -k call --json
		assert_jsonl 'map([.name, .["args.id"], .partial])' '[["inner",2,false],["serve",2,false]]'
		run kanalyze stacktimes slow.krec -f serve
		assert_stdout 'blocked in .*nanosleep, woken by \[timer\]\] +1 +1[5-9][0-9] ms'
		assert_between "$(stat -c %s slow.krec)" 1 10000
	done
	run krec -o failed.krec -c -f ./probed:serve --args --filter 'ret != 0' -- ./probed 100
	run kanalyze list failed.krec -k call --json
	assert_jsonl 'map(.["args.id"])' '[3]'
}

test_a_span_is_kept_with_what_explains_it() {
	probed_build -O2
	run krec -o slow.krec -c --span order=usdt:./probed:shop:begin,usdt:./probed:shop:end --filter 'duration > 100ms' -- \
		sh -c 'sleep 0.2; ./probed 3'
	run kanalyze list slow.krec -k order,offcpu --idle --filter 'duration > 10ms' --json
	assert_jsonl 'map([.kind, .comm]) | sort' '[["offcpu","probed"],["order","probed"]]'
}

test_a_filter_on_a_tracepoint_leaves_the_other_sources_to_the_kernel() {
	run krec -o some.krec -c -e +syscalls:sys_enter_brk --filter 'comm == sleep' -- sh -c 'sleep 0.05; :'
	run kanalyze top some.krec -k syscalls:sys_enter_brk,offcpu --idle --by kind,comm --json
	assert_json '.rows | map([.kind, .comm]) | sort' '[["offcpu","sleep"],["syscalls:sys_enter_brk","sleep"]]'
}

test_tasks_that_nothing_names_stay_out() {
	# shellcheck disable=SC2016 # for the inner shell
	run krec -o few.krec -c -e syscalls --filter 'errno == EISDIR' -- sh -c 'for i in $(seq 300); do /bin/true; done; cat / || :'
	run kanalyze dump few.krec --json
	assert_between "$(grep -c '"comm"' "$STDOUT")" 1 2
}

test_a_span_that_cannot_be_waited_for_is_kept_and_counted() {
	run krec -o long.krec -c -e syscalls --filter 'errno == EIO' -- sleep 11
	run kanalyze list long.krec -k syscall
	assert_stdout 'clock_nanosleep'
	assert_stderr 'lasted too long to wait for: 1\.'
}

test_a_trigger_writes_the_past_and_what_follows() {
	run krec -o rare.krec -c -e syscalls --keep-time 1s --trigger 'errno == EISDIR' --trigger-after 500ms --trigger-interval 2s -- \
		sh -c 'cat early; sleep 2.5; cat before; cat /; cat /; cat after; sleep 2.5; cat /usr; sleep 1.5; cat late; :'
	assert_stderr '1 more span matched --trigger'
	assert_eq "$(echo rare.krec*)" 'rare.krec rare.krec.1'
	local cats='comm == cat && name == openat && path =~ "^([a-z]+|/|/usr)$"'
	run kanalyze list rare.krec.1 -k syscall --filter "$cats" --json
	assert_jsonl 'map(.path)' '["before","/","/","after"]'
	run kanalyze list rare.krec -k syscall --filter "$cats" --json
	assert_jsonl 'map(.path)' '["/usr"]'
	run kanalyze info rare.krec
	assert_stdout '^Trigger +syscall read of .* in cat'
}

test_a_trigger_that_never_fires_says_so() {
	run krec -o quiet.krec -c -e syscalls --keep-time 1s --trigger 'errno == EIO' -- true
	assert_stderr 'no span matched --trigger'
	assert_exit 0 kanalyze verify quiet.krec
}
