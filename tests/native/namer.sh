# shellcheck shell=bash
# The helper that names user frames has no privileges, and its failures cost only names.
source "$ROOT/tests/lib/stacks.sh"

# Starts a recording of 2 s of CPU time, and sets RECORDER and NAMER. krec remembers a
# process's stacks, so only a second process is sure to need the helper again.
recording_start() {
	krec -o s.krec -e cpu,sched -F 499 -c -- sh -c 'shapes chain 1500; shapes chain 500' 2>krec.log &
	RECORDER=$!
	wait_until pgrep -P "$RECORDER" -x krec-names
	NAMER=$(pgrep -P "$RECORDER" -x krec-names)
	wait_until bash -c "ls -l /proc/$NAMER/fd | grep -q shapes"
}

assert_only_names_were_lost() {
	wait "$RECORDER"
	assert grep -q "helper that names user frames $1" krec.log
	run kanalyze top s.krec -k cpu --by kind --json
	assert_near "$(json '.rows[0].total_ns')" 2e9 15 'the sampled time'
	assert_json "any(.notes[]; test(\"helper that names user frames $1\"))"
	run kanalyze info s.krec --json
	assert_json '.loss.ring_full + .loss.shed' 0
	run kanalyze folded s.krec --user
	assert_share ';main;outer;middle' "$2" 100
	refute test -e "/proc/$NAMER"
}

test_it_has_no_privileges_and_none_of_krecs_descriptors() {
	recording_start
	run grep -E '^(Uid|Cap(Inh|Prm|Eff|Bnd|Amb)|NoNewPrivs|Seccomp:)' "/proc/$NAMER/status"
	assert_eq "$(cut -f 2 "$STDOUT" | sed 's/^00*$/0/' | xargs)" '65534 0 0 0 0 0 1 2'
	run ls -l "/proc/$NAMER/fd"
	refute_stdout 'bpf|perf_event|\.krec|krec\.log'
	wait "$RECORDER"
	refute test -e "/proc/$NAMER"
}

test_one_that_dies_is_replaced() {
	recording_start
	kill -KILL "$NAMER"
	assert_only_names_were_lost died 45
}

test_one_that_hangs_is_replaced() {
	recording_start
	kill -STOP "$NAMER"
	assert_only_names_were_lost hung 90
}

test_one_that_keeps_dying_costs_no_event() {
	recording_start
	while kill -0 "$RECORDER" 2>/dev/null; do
		pkill -KILL -P "$RECORDER" -x krec-names || sleep 0.01
	done
	assert_only_names_were_lost died 0
}

test_it_ends_with_a_recorder_that_is_killed() {
	recording_start
	kill -KILL "$RECORDER"
	wait_until bash -c "! grep -qs '^State:.[^Z]' /proc/$NAMER/status"
	refute grep -qs '^State:.[^Z]' "/proc/$NAMER/status"
}
