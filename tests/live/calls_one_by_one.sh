# Kernels without kprobe.multi, as Debian 12's 6.1.

kernels oldest

record_too_many() {
	# Where there is kprobe.multi, the same refusal applies to a back end that is asked for.
	krec -f '*' --backend fentry -- true 2>all.log || echo $? >all.status
	krec -o default.krec -c -- true 2>default.log
}

test_a_set_that_would_take_minutes_is_refused() {
	assert_eq "$(cat all.status)" 125
	assert grep -Eq 'would take about [0-9]+ minutes' all.log
	assert grep -Eq '[0-9]  variadic' all.log
	assert grep -Eq '[0-9]  notrace' all.log
	assert grep -Eq '[0-9]  deny-listed' all.log
}

test_bursts_say_why_they_measure_nothing() {
	run kanalyze info default.krec --json
	refute grep -q 'not recording' default.log
	assert_json '.coverage.sources.calls.note | test("too short")'
}

record_bursts() {
	msgq --for 110000 >/dev/null &
	defer kill $!
	krec -o boot.krec -- sh -c 'sleep 20; until kanalyze info boot.krec | grep -q ^Bursts; do sleep 4; done'
}

test_bursts_time_the_hottest_roots() {
	run kanalyze latency boot.krec -f '*msgrcv' --json
	assert_json '[.groups[].count] | add >= 20'
}
