# For tests of tests/workloads/stalls.c.

# explain_victim CAPTURE OUTPUT: explains the thread that the workload's OUTPUT names, and sets
# `stalled_ns` to what that thread measured.
explain_victim() {
	local tid
	# shellcheck disable=SC2034
	read -r _ tid stalled_ns <"$2"
	run kanalyze explain "$1" -t "$tid" --json
	assert_json '.chain | .running_ns + ([.causes[].total_ns] | add) == .total_ns'
}

assert_sleeping_holder() {
	explain_victim "$1" "$2"
	assert_json '.chain.causes[0] | [.comm, .type, (.cause | test("sleep.* from holder.*timer")), (.through | test("hot_mutex"))]' \
		'["holder","waker",true,true]'
	assert_near "$(json '.chain.causes[0].total_ns')" "$stalled_ns" 10 "time behind the holder"
	run kanalyze top "$1" -k offcpu --by lock,stack --filter 'comm == victim' --json
	assert_json '.rows[0].stack | any(. == "contend")'
}

assert_parked_are_idle() {
	local waits=(kanalyze top "$1" -k offcpu --json)
	run "${waits[@]}" --by lock
	assert_json '.rows[0].lock | test("^hot_mutex at 0x[0-9a-f]+ in pid [0-9]+$")'
	assert_json '.idle.count >= 8 and .idle.total_ns > 3 * .rows[0].total_ns'
	run "${waits[@]}" --by comm,reason
	assert_json 'any(.rows[]; .comm == "parked" and .total_ns > 1e9)' false
	run "${waits[@]}" --by comm,reason --idle
	assert_json '.rows[0] | [.comm, .reason]' '["parked","idle"]'
}

assert_rival_first() {
	explain_victim "$1" "$2"
	assert_json '.chain.causes[0] | [.comm, .type]' '["rival","rival"]'
	assert_near "$(json '[.chain.path[] | select(.type == "runq").total_ns] | add')" "$stalled_ns" 10 "time in the run queue"
}

# assert_lock_first CAPTURE OUTPUT PATTERN: a hog holds the victim up through that lock.
assert_lock_first() {
	explain_victim "$1" "$2"
	assert_json ".chain.causes[0] | [.comm, (.through | test(\"$3\"))]" '["hog",true]'
	assert_near "$(json '[.chain.path[] | select(.what | test("\\(sleep\\)") | not) | select(.type != "running").total_ns] | add')" \
		"$stalled_ns" 10 "time held up"
}
