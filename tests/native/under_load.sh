# Short recordings that use every thread of krec. CI runs them under ASan and ThreadSanitizer too,
# whose findings change krec's exit status.
source "$ROOT/tests/lib/pairs.sh"

LOAD='msgq 3000 & for i in 1 2 3 4 5 6 7 8; do callers nap 5; fileops data; done; wait'

test_every_source_at_once() {
	cp "$BUILD/workloads/msgq" .
	run env PATH=".:$PATH" krec -c -e all -F 999 --counters task-clock -f ./msgq:message_send -- sh -c "$LOAD"
	cp "$STDERR" log
	assert_one_account capture.krec log
	run kanalyze top capture.krec -k call,syscall --filter 'name == message_send || name == msgsnd' --json
	assert_json '[.rows[].count]' '[3000,3000]'
}

test_rotation_of_a_running_process() {
	orphans &
	defer kill $!
	mkdir files
	run krec -p $! -e +syscalls --rotate-time 200ms -d 1500ms -o files/part.krec
	run kanalyze verify files --json
	assert_json '.captures | length > 1 and all(.verdict == "intact")'
}

test_snapshots_while_recording() {
	run krec -c -e +syscalls --keep-time 1s -- sh -c \
		"until test -e capture.krec.1; do $LOAD; kill -USR2 \$PPID; done"
	assert_exit 0 kanalyze verify capture.krec.1 capture.krec
}

test_full_rings_and_a_slow_reader() {
	# shellcheck disable=SC2016
	krec -c -e syscalls --buffer 256k -o - -- sh -c 'kill -STOP $PPID; callers ppid 50000; kill -CONT $PPID' 2>log |
		{ sleep 2 && cat >capture.krec; }
	assert grep -q 'did not fit' log
	assert_one_account capture.krec log
}
