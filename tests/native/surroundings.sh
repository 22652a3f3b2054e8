# Namespaces, processes in odd states, high rates, and the account of what they cost.
source "$ROOT/tests/lib/pairs.sh"

test_every_kind_of_namespace_gives_the_same_capture() {
	local options
	for options in '--time --monotonic 100000 --boottime 100000' '--time --monotonic -1' \
		'--pid --mount-proc --net --ipc --uts --cgroup' --pid; do
		# shellcheck disable=SC2086
		run unshare --fork $options krec -F 1999 -c -- msgq --for 300
		run kanalyze top capture.krec -k cpu,oncpu --by kind --json
		assert_json '.loss.late == 0 and .coverage.duration_ns < 5e9'
		assert_near "$(json '.rows[] | select(.kind == "cpu").total_ns')" \
			"$(json '.rows[] | select(.kind == "oncpu").total_ns')" 30 "$options"
		run kanalyze folded capture.krec
		assert_stdout 'main;.*message_'
	done
}

test_a_command_in_namespaces_of_its_own() {
	run krec -c -- unshare --user --map-root-user --fork --pid --mount-proc --time --monotonic 5000 msgq --for 300
	run kanalyze folded capture.krec
	assert_stdout '^msgq;.*main;.*message_'
}

test_a_process_whose_first_thread_has_gone() {
	orphans &
	defer kill $!
	wait_until grep -q 'State:.Z' /proc/$!/status
	run krec -p $! -d 500ms
	run kanalyze folded capture.krec
	assert_stdout '^orphan;.*orphan_spin [0-9]+$'
	run kanalyze list capture.krec -k exec --json
	assert_jsonl 'map([.name, .pid])' "[[\"orphans\",$!]]"
}

test_samples_that_the_kernel_withholds_are_counted() {
	krec -e cpu,sched -F 50000 -c -- callers ppid --for 400 2>log
	run kanalyze top capture.krec -k cpu,oncpu --by kind --json
	# shellcheck disable=SC2016
	assert_near "$(json '.loss.events as $lost | .rows[] | select(.kind == "cpu") | .total_ns * (1 + $lost / .count)')" \
		"$(json '.rows[] | select(.kind == "oncpu").total_ns')" 15 'samples, taken and lost'
	assert_one_account capture.krec log
}

test_the_account_holds_for_a_limited_capture() {
	local limit
	for limit in '--keep-time 10s' '--max-size 32k'; do
		# shellcheck disable=SC2086,SC2016
		krec -e syscalls --buffer 256k $limit -c -- sh -c 'for i in 1 2 3 4 5; do
			kill -STOP $PPID; callers ppid 20000; kill -CONT $PPID; sleep 0.1; done' 2>log
		assert_one_account capture.krec log
	done
}

stacks_seen() { # CAPTURE LEAST-TIMES
	kanalyze list "$1" -k offcpu --json | jq -sc "group_by(.stack)[] | select(length >= $2)[0].stack" | sort
}

test_recognized_stacks_are_those_of_a_plain_walk() {
	local work='for i in 1 2 3; do timeout 0.3 orphans; done; callers nap 120
		python3 -c "import select, time; [(time.sleep(1e-4), select.select([], [], [], 1e-4)) for _ in range(400)]"'
	run krec -e sched -c -o quick.krec -- sh -c "$work"
	run krec -e sched -c -o plain.krec --walk-stacks -- sh -c "$work"
	# Load decides how many waits get a copy of their user stack, so the counts differ between runs.
	assert_between "$(stacks_seen plain.krec 100 | wc -l)" 3 20 stacks
	assert_eq "$(comm -23 <(stacks_seen plain.krec 100) <(stacks_seen quick.krec 1))" '' 'only in the plain walk'
	assert_eq "$(comm -23 <(stacks_seen quick.krec 100) <(stacks_seen plain.krec 1))" '' 'only when recognized'
}
