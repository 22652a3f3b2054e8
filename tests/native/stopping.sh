# The recorder can always be stopped, writes when it is asked to, and harms no file.

test_a_pipe_that_nobody_reads() {
	local recorder status=0
	mkfifo pipe
	exec 3<>pipe
	head -c 65536 /dev/zero >&3
	# shellcheck disable=SC2016
	krec -e sched -o - -c -d 200ms -- sh -c 'echo $$ >pid; exec sleep 100' >pipe 2>log &
	recorder=$!
	wait_until grep -q 'waiting for the reader of standard output' log
	wait_until test ! -e "/proc/$(<pid)"
	kill -TERM $recorder
	sleep 0.3
	assert kill -TERM $recorder
	wait $recorder || status=$?
	assert_eq $status 125
	assert grep -q 'gave up' log
}

test_a_reader_that_comes_back_gets_all() {
	# shellcheck disable=SC2094 # The reader waits for what krec logs.
	krec -e syscalls -o - -c -- dd if=/dev/zero of=/dev/null bs=1 count=100000 2>log | {
		wait_until grep -q 'waiting for the reader' log
		cat >late.krec
	}
	assert_exit 0 kanalyze verify late.krec
}

test_a_fifo_that_nobody_opens() {
	local status=0
	mkfifo pipe
	krec -e sched -o pipe -c -- touch ran 2>log &
	wait_until grep -q 'waiting for a program to open pipe' log
	kill -TERM $!
	wait $! || status=$?
	assert_eq $status 125
	refute test -e ran
}

test_a_stream_of_signals_still_gets_captures() {
	# shellcheck disable=SC2016
	run krec -e sched --keep-time 2s -c -- sh -c \
		'until test -e capture.krec.1; do kill -USR2 $PPID; sleep 0.1; done'
	assert_exit 0 kanalyze verify capture.krec.1
}

test_another_users_fifo_in_a_sticky_folder_is_refused() {
	run krec -e sched -c -- true
	mkdir -m 1777 shared
	as_user mkfifo shared/trap
	assert_exit 125 krec -o shared/trap -c -- true
	assert_stderr 'belongs to another user'
	assert_exit 1 kanalyze cut capture.krec -o shared/trap
	assert_stderr 'belongs to another user'
}

test_the_filter_is_not_replaced_by_the_capture() {
	echo 'comm == sh' >f
	assert_exit 125 krec --filter @f -o ./f -c -- true
	assert_stderr 'would replace the filter'
	assert_eq "$(<f)" 'comm == sh'
}

test_limits_that_cannot_be_kept_are_named() {
	run krec -e tasks --buffer 1T -c -- true
	assert_stderr 'using 256 MiB'
	run krec -e syscalls --rotate-size 16k -c -- dd if=/dev/zero of=/dev/null bs=1 count=1000000
	assert_stderr 'well over --rotate-size'
}

test_quiet_is_quiet_with_the_default_sources() {
	run krec -q -c -- true
	refute_stderr .
}
