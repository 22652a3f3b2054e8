# Sixteen CPUs, each with its own ring: every event arrives, once and in order.

guest wide
time_limit 300

CPUS=16

# CPU N makes 1,000 + N rounds of each kind, in two processes that preempt each other, while timer
# interrupts, with probes and samples of their own, stop the programs in mid-record.
record_every_cpu() {
	# shellcheck disable=SC2016
	krec -o wide.krec -c -e cpu,sched,syscalls,kwork -F 199 --depth 0 -f do_msgrcv -f hrtimer_interrupt -- bash -c '
		for ((cpu = 0; cpu < $0; cpu++)); do
			taskset -c $cpu msgq $((1000 + cpu)) &
			taskset -c $cpu callers ppid $((1000 + cpu)) &
		done
		wait' $CPUS
}

uses_fentry() {
	kanalyze dump wide.krec --json 2>/dev/null | jq -en 'first(inputs | select(.name == "do_msgrcv" and .live)) | .backend == 0' >/dev/null
}

assert_each_cpu_has_its_own() {
	run kanalyze top wide.krec --by cpu -n $CPUS --json "$@"
	assert_json '[.rows[] | [.cpu, .count]] | sort' "$(jq -cn "[range($CPUS) | [., 1000 + .]]")"
	# With more CPUs than its host has, a guest misses timer ticks. Those are counted, and nothing else.
	# But kprobe.multi, the choice where the kernel preempts, skips an interrupt that comes inside it.
	assert_json "[.loss.events - .loss.throttled $(uses_fentry || echo '- .loss.skipped'), .loss.complete]" '[0,true]'
}

test_each_cpu_has_exactly_its_own_calls() {
	assert_each_cpu_has_its_own -f do_msgrcv
	assert_each_cpu_has_its_own -k syscall --filter 'name == msgrcv'
	assert_each_cpu_has_its_own -k syscall --filter 'name == getppid && comm == callers'
}

test_interrupts_inside_probed_calls_arrive() {
	run kanalyze list wide.krec -k irq --during 'name == do_msgrcv' --json
	assert_jsonl 'length > 0 and all(.partial | not)'
}

test_the_rings_merge_in_order_of_time() {
	run kanalyze dump wide.krec --json
	assert_jsonl 'map(.time_ns) | . == sort'
	run kanalyze list wide.krec -k oncpu,runq,offcpu --json --filter 'comm == msgq'
	assert_jsonl '[group_by(.tid)[] |
		(map(.time_ns + .duration_ns) | max) - (map(.time_ns) | min) - (map(.duration_ns) | add)]
		| [length, unique]' "[$CPUS,[0]]"
}

copy_has_calls() {
	cp idle.krec copy.krec
	[[ $(kanalyze top copy.krec -k syscall --filter 'comm == callers' 2>&1) == *getppid* ]]
}

# Three calls fill no batch and ring no bell, and then nothing happens on that CPU.
record_a_cpu_that_goes_idle() {
	taskset -c 0 krec -o idle.krec -c -e syscalls -- sh -c "taskset -c $((CPUS - 1)) callers ppid 3; exec sleep 600" &
	local recorder=$!
	defer eval "kill $recorder; wait $recorder || true"
	wait_until copy_has_calls
}

test_the_last_events_of_an_idle_cpu_do_not_wait_for_the_end() {
	assert_exit 3 kanalyze top copy.krec -k syscall --filter 'name == getppid && comm == callers' --by cpu --json
	assert_json '[.rows[] | [.cpu, .count]]' "[[$((CPUS - 1)),3]]"
}
