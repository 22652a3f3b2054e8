# shellcheck shell=bash
# A small server with one planted cause at a time; see tests/workloads/causes.c.

# first_finding CAUSE TYPE PATTERN...: it is a problem of that type, with words that match each pattern.
first_finding() {
	local pattern words
	# A deadlocked server is killed while it is being recorded.
	krec -q -o a.krec -c -- timeout "${LIMIT_S:-30}" causes "$1" "$PWD/lockfile" || [[ $1 == deadlock ]]
	run kanalyze findings a.krec --json
	# Other tests may take the CPU meanwhile, which is a true finding too.
	assert_json "$PLANTED | .[0].type" "$2"
	words=$(json "$PLANTED | .[0] | .title + .text")
	for pattern in "${@:3}"; do
		assert_match "$words" "$pattern"
	done
}

PLANTED='[.findings[] | select(.severity == "problem" and .type != "rival" and .type != "cpu")]'

test_a_healthy_server_has_no_problem() {
	krec -q -o a.krec -c -- causes healthy
	run kanalyze findings a.krec --json
	assert_json "$PLANTED" '[]'
}

test_a_lock_is_blamed_on_its_holder_and_what_that_did() {
	first_finding mutex lock table_lock 'held by culprit' 'asleep in reload_settings'
	first_finding spinner lock table_lock 'held by culprit' rebuild_index
	first_finding rwlock lock 'held by culprit' reload_settings
}

test_locks_between_processes() {
	first_finding shared lock 'shared memory' 'held by culprit'
	first_finding flock lock 'file lock' 'held by culprit'
}

test_a_pool_that_is_too_small() {
	first_finding pool lock borrow_connection
}

test_a_slow_consumer() {
	first_finding consumer consumer culprit
}

test_what_a_thread_does_in_the_middle_of_its_work() {
	first_finding function function rebuild_index
	first_finding sleep sleep reload_settings
	first_finding child child run_hook
}

test_a_deadlock_has_both_threads_and_both_locks() {
	LIMIT_S=3 first_finding deadlock deadlock 'waits for table_lock' 'waits for index_lock' 'which server .* holds'
}

test_a_deadlock_from_before_the_recording() {
	causes deadlock &
	defer kill $!
	sleep 1.5
	krec -q -o a.krec -p $! -d 1s
	run kanalyze findings a.krec --json
	assert_json '.findings[0] | [.type, (.text | test("table_lock") and test("index_lock"))]' '["deadlock",true]'
}

steal_s() {
	awk -v hz="$(getconf CLK_TCK)" '/^cpu / { print $9 / hz }' /proc/stat
}

# Time on a CPU includes what the hypervisor took of it, and the shell's times do not.
test_the_tree_of_a_shell_agrees_with_its_times() {
	local used_s stolen_s
	stolen_s=$(steal_s)
	krec -q -o a.krec -c -- bash -c '(head -c 200M /dev/zero | sha256sum; :) >/dev/null; sleep 0.3; times >times.txt'
	stolen_s="($(steal_s) - $stolen_s)"
	run kanalyze top a.krec -k exec --tree --json
	assert_json '.rows[0] | [.name, (.children | map([.name, (.children // [] | map(.name) | sort)]))]' \
		'["bash",[["bash",["head","sha256sum"]],["sleep",[]]]]'
	used_s=$(tr -d s <times.txt | tr m ' ' | awk '{ total += $2 + $4 } END { print total }')
	assert_between "$(json '.rows[0].inclusive_cpu_ns / 1e9')" "0.85 * $used_s" "1.15 * $used_s + $stolen_s" 'CPU time'
}
