# Without kprobe.multi, trees are found by a survey.

source "$ROOT/tests/lib/calls.sh"

kernels oldest
guest counting
time_limit 400

record_writes() {
	krec --list '*' >list
	ext4_mount
	function_graph vfs_write dd if=/dev/zero of=/mnt/file bs=4k status=none count=100
	krec -o long.krec -c -f vfs_write -- timeout 10 \
		sh -c 'while :; do dd if=/dev/zero of=/mnt/file bs=4k status=none count=300; done' || (($? == 124))
}

test_ten_seconds_find_most_of_a_file_write() {
	assert_true_tree long.krec vfs_write 80
}

record_six_roots() {
	ext4_mount
	function_graph do_msgrcv msgq 20
	function_graph tcp_sendmsg callers send 40
	function_graph handle_mm_fault callers fault 200
	function_graph kernel_clone callers fork 10
	function_graph do_sys_openat2 callers open 100
	krec -o short.krec -c -e calls --max-functions 48 -f vfs_write -f do_msgrcv -f tcp_sendmsg \
		-f handle_mm_fault -f kernel_clone -f do_sys_openat2 -- sh -c 'msgq 100; callers send 100
		callers fault 1000; callers fork 30; callers open 300; dd if=/dev/zero of=/mnt/file bs=4k count=300'
}

test_a_short_run_has_no_false_parent() {
	local top
	for top in vfs_write do_msgrcv tcp_sendmsg handle_mm_fault kernel_clone do_sys_openat2; do
		assert_true_tree short.krec $top 0
	done
}

test_a_short_run_says_what_it_missed() {
	run kanalyze stacktimes short.krec -f vfs_write
	assert_stdout 'The tree is incomplete'
	assert_stdout 'A longer run finds them: .*krec .* -f vfs_write .* timeout 10 '
}
