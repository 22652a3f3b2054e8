# krec as a command: its exit status, its file, its scope and its account of loss.

QUICK=(-e 'sched')

test_the_exit_status_is_the_commands() {
	assert_exit 7 krec "${QUICK[@]}" -c -- sh -c 'exit 7'
	assert_stderr 'wrote capture.krec: .* 0 lost'
	assert_stderr 'next: kanalyze findings capture.krec'
	run kanalyze list capture.krec -k exec --json
	assert_jsonl 'map([.name, .args, .status, .partial])' '[["sh","sh -c exit 7",7,false]]'
	# shellcheck disable=SC2016
	assert_exit 137 krec "${QUICK[@]}" -c -- sh -c 'kill -KILL $$'
}

test_a_command_that_cannot_run_leaves_no_file() {
	assert_exit 127 krec -c -- no-such-program
	assert_stderr 'no-such-program: command not found'
	touch plain
	assert_exit 126 krec -c -- ./plain
	refute test -e capture.krec
}

test_mistakes_name_their_cure() {
	local expected arguments
	while IFS='|' read -r expected arguments; do
		# shellcheck disable=SC2086
		assert_exit 125 krec $arguments
		assert_stderr "$expected"
	done <<-'EOF'
		did you mean --duration|--duraton 1s -c -- true
		needs a unit|-d 10 -c -- true
		did you mean sched|-e shed -c -- true
		needs a command|-c
		no process 4194305|-p 4194305
		no CPU 9000|-C 9000 -c -- true
		above zero|-F 0 -c -- true
		cannot create absent/x.krec|-o absent/x.krec -c -- true
		is a folder|-o . -c -- true
	EOF
	refute test -e capture.krec
}

test_without_privilege_it_says_so_and_runs_nothing() {
	chmod a+w .
	assert_exit 125 as_user krec -c -- touch ran
	assert_stderr 'no permission.*sudo'
	refute test -e ran
}

test_no_file_is_overwritten() {
	echo first >x.krec
	echo second >x.krec.1
	run env SUDO_UID=1234 SUDO_GID=5678 krec "${QUICK[@]}" -o x.krec -c -- true
	assert_stderr 'moved the earlier x.krec to x.krec.2'
	assert_eq "$(cat x.krec.1 x.krec.2 | xargs)" 'second first'
	assert_eq "$(stat -c '%a %u %g' x.krec)" '600 1234 5678'
}

test_a_capture_streams_through_a_pipe() {
	krec "${QUICK[@]}" -q -o - -c -- echo hello 2>log | kanalyze list - -k exec --json >"$STDOUT"
	assert_jsonl 'map(.name)' '["echo"]'
	assert_eq "$(cat log)" hello
}

test_a_duration_ends_the_command() {
	run krec "${QUICK[@]}" -d 300ms -c -- sleep 100
	assert_stderr 'ended sleep'
	run kanalyze info capture.krec --json
	assert_json '.loss.complete and .duration_ns >= 300e6'
	run kanalyze list capture.krec -k offcpu --filter 'duration > 100ms' --json
	assert_jsonl 'map([.state, .partial])' '[["S",true]]'
}

test_a_terminal_gets_one_live_line() {
	run script -qec 'krec -e sched -c -- sleep 1' typescript
	assert grep -aEq $'krec: [0-9.]+ s, [0-9]+ events, [0-9.]+ (B|KiB), 0 lost\r' typescript
	assert_eq "$(grep -ac '^.*krec: ' typescript)" 2 "lasting lines"
}

threads_start() {
	waiters threads >ids &
	defer kill $!
	process=$!
	wait_until grep -qz 'one.*two\|two.*one' ids
}

test_a_running_process_is_found_and_a_signal_ends_it() {
	threads_start
	krec "${QUICK[@]}" -p "$process" &
	wait_until test -s capture.krec
	sleep 0.3
	kill -TERM $!
	wait $!
	run kanalyze top capture.krec -k offcpu --by pid,comm --idle --json
	assert_json '[.rows[] | [.pid, .comm]] | sort' "[[$process,\"one\"],[$process,\"two\"],[$process,\"waiters\"]]"
	local duration
	duration=$(json .coverage.duration_ns)
	run kanalyze list capture.krec -k offcpu,exec --filter 'comm == waiters' --json
	assert_jsonl 'map([.kind, .time_ns, .duration_ns, .partial]) | sort' \
		"[[\"exec\",0,$duration,true],[\"offcpu\",0,$duration,true]]"
}

test_one_thread_alone() {
	threads_start
	run krec "${QUICK[@]}" -d 200ms -t "$(awk '$1 == "two" { print $2 }' ids)"
	run kanalyze top capture.krec -k oncpu,offcpu,runq --by comm --idle --json
	assert_json '[.rows[].comm]' '["two"]'
}

test_a_scoped_capture_holds_nothing_of_others() {
	threads_start
	run krec -c -- sh -c 'sleep 0.1; sleep 0.1'
	run kanalyze dump capture.krec
	refute_stdout waiters.*cgroup=\"
	run kanalyze top capture.krec -k cpu,oncpu,offcpu,runq,exec --by comm --idle --json
	assert_json '[.rows[].comm] | sort' '["sh","sleep"]'
}

test_ids_are_those_of_the_pid_namespace() {
	run unshare --pid --fork --mount-proc krec "${QUICK[@]}" -c -- sh -c 'echo $$'
	local pid
	pid=$(cat "$STDOUT")
	assert_between "$pid" 2 9
	run kanalyze list capture.krec -k exec --json
	assert_jsonl 'map([.pid, .ppid])' "[[$pid,1]]"
}

test_an_exec_by_another_thread_keeps_the_process() {
	run krec "${QUICK[@]}" -c -- waiters exec-thread
	run kanalyze list capture.krec -k exec --json
	assert_jsonl '[map(.name), (map(.pid, .tid) | unique | length), any(.partial)]' '[["waiters","true"],1,false]'
}

test_a_stopped_recorder_counts_what_it_drops() {
	run krec -e tasks --buffer 256k -c -- taskset -c 0 \
		sh -c "kill -STOP \$PPID; for i in \$(seq 1500); do /bin/true; done; kill -CONT \$PPID"
	assert_stderr 'did not fit into the rings'
	run kanalyze top capture.krec -k exec --json
	assert_stderr 'lost'
	# shellcheck disable=SC2016
	assert_json '(.rows[] | select(.name == "true").count) as $seen | $seen < 1500 and .loss.ring_full >= 1500 - $seen'
}

test_a_rename_changes_only_the_name() {
	run krec -o names.krec -c -- callers rename 50
	run kanalyze dump names.krec
	grep ' task .*comm="\(callers\|name[0-9]*\)"' "$STDOUT" | cut -d ' ' -f 3- >tasks
	assert_eq "$(grep -c 'comm="name' tasks)" 50
	assert_eq "$(sed 's/comm="[^"]*"//' tasks | sort -u | wc -l)" 1
	assert grep -q 'process=[1-9].* ppid=[1-9].* cgroup="/' tasks
}
