# What is left of a recording when something goes wrong, and recordings that run for long.
# shellcheck disable=SC2016

QUICK=(-e sched -c)
# About 100 KiB of capture a second.
CHATTER=(sh -c 'while :; do /bin/true "$(cat /proc/sys/kernel/random/uuid)"; done')

reaches() { # FILE SECONDS
	{ kanalyze info "$1" --json 2>/dev/null || true; } | jq -e ".duration_ns >= $2e9" | grep -q true
}

is_gone() {
	[[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

programs_are_gone() {
	! bpfids "$@"
}

test_a_killed_recorder_leaves_its_chunks_and_no_probe() {
	krec "${QUICK[@]}" -- sh -c 'echo $$ >pid; while :; do sleep 0.05; done' &
	local recorder=$! programs
	wait_until reaches capture.krec 1
	cp capture.krec copy.krec
	mapfile -t programs < <(awk '$1 == "prog_id:" { print $2 }' /proc/$recorder/fdinfo/* | sort -u)
	assert bpfids "${programs[@]}"
	kill -KILL $recorder
	wait_until programs_are_gone "${programs[@]}"
	wait_until is_gone "$(<pid)"
	for file in capture.krec copy.krec; do
		assert_exit 3 kanalyze list $file -k offcpu --filter 'comm == sleep' --json
		assert_jsonl 'any(.stack | tostring | contains("do_nanosleep"))'
		refute_stdout '\[lost\]'
	done
}

test_a_closed_pipe_ends_the_command_and_its_descendants() {
	{
		krec "${QUICK[@]}" -o - -- sh -c 'sleep 100 & echo $$ $! >pids; kill -STOP $! $$' 2>log ||
			echo $? >status
	} | wait_until test -s pids
	assert_eq "$(<status)" 125
	assert grep -q 'cannot write the capture to standard output: Broken pipe' log
	local shell sleeper
	read -r shell sleeper <pids
	assert is_gone "$shell"
	assert is_gone "$sleeper"
}

test_a_full_disk_keeps_what_was_written() {
	mkdir small
	assert_exit 125 unshare --mount sh -c 'mount -t tmpfs -o size=64k none small &&
		krec -o small/a.krec "$@"; status=$?; cp small/a.krec .; exit $status' sh \
		-e tasks -c -- "${CHATTER[@]}"
	assert_stderr 'No space left on device; kanalyze can read'
	assert_exit 3 kanalyze top a.krec -k exec --json
	assert_json 'any(.rows[]; .name == "true")'
}

test_a_limit_on_file_size_is_a_write_error() {
	assert_exit 125 prlimit --fsize=16384 krec -e tasks -c -- "${CHATTER[@]}"
	assert_stderr 'File too large'
	assert_exit 3 kanalyze verify capture.krec
}

test_a_symbolic_link_is_not_written_through() {
	ln -s target capture.krec
	assert_exit 125 krec "${QUICK[@]}" -- true
	assert_stderr 'symbolic link'
	refute test -e target
}

test_recorded_plus_lost_is_what_was_produced() {
	run krec -e tasks --buffer 256k -c -- renamer 20000
	run kanalyze dump capture.krec -e task,loss --json
	local recorded lost
	recorded=$(jsonl 'map(select(.comm // "" | startswith("name"))) | length')
	lost=$(jsonl 'map(.count // 0) | add')
	assert_between "$lost" 1 20000
	assert_eq $((recorded + lost)) 20000
}

test_max_size_stops_with_a_whole_capture() {
	run krec -e tasks -c --max-size 32k -- "${CHATTER[@]}"
	assert_stderr 'stopped at --max-size'
	assert_between "$(stat -c %s capture.krec)" 8192 32768
	assert_exit 0 kanalyze verify capture.krec
}

test_rotated_files_stand_alone_and_add_up() {
	run krec "${QUICK[@]}" --rotate-time 300ms -- sh -c 'for i in $(seq 20); do sleep 0.05; done'
	local file next=''
	assert test -e capture.krec.2
	for file in $(printf '%s\n' capture.krec.* | sort -V) capture.krec; do
		run kanalyze dump "$file" -e fact --json
		local start
		start=$(jsonl '.[] | select(.key == "wall_clock_ns").value')
		assert_eq "$start" "${next:-$start}" "the start of $file"
		run kanalyze info "$file" --json
		next=$((start + $(json .duration_ns)))
		run kanalyze list "$file" -k exec --json
		assert_jsonl 'any(.name == "sh") or length == 0'
	done
	assert_eq "$(for file in capture.krec*; do kanalyze dump "$file" -e exec; done |
		grep -v '(carried)$' | grep -c 'args="sleep')" 20
}

test_max_files_removes_only_this_runs_oldest() {
	echo precious >capture.krec.1
	krec -e tasks -c --rotate-size 16k --max-files 2 -- "${CHATTER[@]}" &
	wait_until compgen -G 'capture.krec.[4-9]'
	kill $!
	wait $!
	assert_eq "$(<capture.krec.1)" precious
	rm capture.krec.1
	assert_exit 0 kanalyze verify . --json
	assert_json '.captures | length' 2
}

test_a_loss_is_counted_in_one_rotated_file() {
	run krec -e tasks --buffer 256k --rotate-time 200ms -c -- sh -c 'renamer 20000 $PPID; sleep 1'
	local said
	said=$(sed -n 's/.* \([0-9,]*\) lost$/\1/p' "$STDERR" | tr -d ,)
	run kanalyze verify . --json
	assert_json '.loss.events | [., . > 0]' "[$said,true]"
	run kanalyze info capture.krec --json
	assert_json .loss.events 0
}

test_the_flight_recorder_writes_the_recent_past() {
	krec "${QUICK[@]}" --keep-time 1s -- sh -c '/bin/echo; sleep 3; touch ready; sleep 100' >/dev/null &
	wait_until test -e ready
	refute test -s capture.krec
	kill -USR2 $!
	wait_until kanalyze verify capture.krec
	kill $!
	wait $!
	for file in capture.krec.1 capture.krec; do
		run kanalyze info $file --json
		assert_json '[.duration_ns, .loss.complete]' '[1000000000,true]'
		run kanalyze list $file -k exec --json
		assert_jsonl 'map(.name) | [index("echo"), index("sh") != null]' '[null,true]'
	done
}

test_keep_size_forgets_the_oldest() {
	run krec -e tasks -c --keep-size 16k -- sh -c '/bin/echo; for i in $(seq 1500); do
		read -r word </proc/sys/kernel/random/uuid; /bin/true $word; done; uname'
	assert_between "$(stat -c %s capture.krec)" 1 32768
	run kanalyze top capture.krec -k exec --json
	assert_json '[.rows[].name] | sort' '["sh","true","uname"]'
}

test_limits_that_make_no_sense_are_refused() {
	local expected arguments
	while IFS='|' read -r expected arguments; do
		# shellcheck disable=SC2086
		assert_exit 125 krec $arguments -c -- true
		assert_stderr "$expected"
	done <<-'EOF'
		choose one of|--max-size 1M --keep-time 1s
		needs --rotate-time|--max-files 2
		only files can be rotated|-o - --rotate-time 1s
		too small|--max-size 100
		no user 'nobody-at-all'|--user nobody-at-all
	EOF
}

test_the_command_can_run_as_a_user() {
	run krec "${QUICK[@]}" --user nobody -- sh -c 'id -u; id -G; echo $USER; grep CapEff /proc/self/status'
	assert_eq "$(xargs <"$STDOUT")" "$(id -u nobody) $(id -G nobody) nobody CapEff: 0000000000000000"
}

test_two_capabilities_are_enough() {
	chmod a+w .
	run setpriv --reuid nobody --regid nogroup --clear-groups --inh-caps +bpf,+perfmon \
		--ambient-caps +bpf,+perfmon krec -c -- sleep 0.1
	assert_stderr CAP_SYSLOG
	run kanalyze list capture.krec -k offcpu --filter 'duration > 50ms' --json
	assert_jsonl 'any(.comm == "sleep")'
}
