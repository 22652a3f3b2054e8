# shellcheck shell=bash
# Real recordings. A sleep's length is the one thing that the load of the machine leaves alone.

test_a_longer_sleep_is_found_and_the_same_sleep_is_not() {
	run krec -o first.krec -c -e sched -- shapes nap 10 30
	run krec -o second.krec -c -e sched -- shapes nap 10 30
	run krec -o longer.krec -c -e sched -- shapes nap 30 20
	local sleeps=(-k offcpu --filter 'reason == sleep' --json)
	run kanalyze diff first.krec second.krec "${sleeps[@]}"
	assert_json '.rows | length > 0 and all(.verdict != "slower" and .verdict != "faster")'
	run kanalyze diff first.krec longer.krec "${sleeps[@]}"
	assert_json '.rows[0] | [(.name | test("nanosleep")), .verdict]' '[true,"slower"]'
	assert_near "$(json '.rows[0].change_ns')" 20000000 25
}
