# Kernels without kprobe.multi, as Debian 12's 6.1.

kernels oldest

record_too_many() {
	krec --list do_msgrcv >list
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
	if grep -q multi list; then
		assert_json '.coverage.sources.calls.note | test("too short")'
	else
		refute grep -q 'not recording' default.log
		assert_json '.coverage.sources.calls.note | test("kprobe.multi")'
	fi
}
