# From one short run, a tree is that of function_graph, edge by edge; and where errors began.

source "$ROOT/tests/lib/calls.sh"

kernels 6.12+
guest counting
time_limit 300

record_three_roots() {
	krec --list '*' >list
	ext4_mount
	function_graph vfs_write dd if=/dev/zero of=/mnt/file bs=4k status=none count=100
	function_graph tcp_sendmsg callers send 100
	function_graph handle_mm_fault callers fault 300
	krec -o three.krec -c -e calls -f vfs_write -f tcp_sendmsg -f handle_mm_fault -- sh -c 'callers send 300
		callers fault 300; dd if=/dev/zero of=/mnt/file bs=4k status=none count=300' 2>three.log
}

test_a_file_write() {
	assert_true_tree three.krec vfs_write 95 --filter 'comm == dd'
	run kanalyze top three.krec -k call --by object --json
	assert_json 'any(.rows[]; .object == "ext4")'
}

test_the_wide_stage_says_what_it_costs() {
	assert grep -Eq 'all [0-9,]+ kernel functions have a probe, which costs every process' three.log
}

test_a_tree_is_a_screenful() {
	run kanalyze stacktimes three.krec -f vfs_write
	assert_between "$(grep -cE '^[^[:alnum:]]+-[^ ].*%' "$STDOUT")" 20 50 rows
	assert_stdout '^Folded: '
}

test_a_socket_send() {
	assert_true_tree three.krec tcp_sendmsg 95
}

test_a_page_fault() {
	assert_true_tree three.krec handle_mm_fault 95
}

# Under krec, a fork has perf events to copy as well.
record_more_roots() {
	ext4_mount
	export -f function_graph
	krec -o unused.krec -c -e sched -- bash -c 'function_graph kernel_clone callers fork 30'
	function_graph do_sys_openat2 callers open 100
	directio /mnt/file 1 4096 0
	krec -o more.krec -c -e calls --stacks -f kernel_clone -f do_sys_openat2 -f sys:pwrite64 -f sys:setsockopt \
		-f sys:bind -- sh -c 'callers badopt 5; callers rebind 6; directio /mnt/file 1 100 3
		callers open 300; callers fork 30'
}

test_a_fork() {
	assert_true_tree more.krec kernel_clone 95
}

test_a_path_lookup() {
	assert_true_tree more.krec do_sys_openat2 95
}

record_messages() {
	function_graph do_msgrcv msgq 20
	krec -o do_msgrcv.krec -c -e calls -f do_msgrcv -- msgq --for 1400
}

test_ipc_has_one_shape_before_and_after_the_wide_stage() {
	assert_true_tree do_msgrcv.krec do_msgrcv 95 --time ,0.5s
	assert_true_tree do_msgrcv.krec do_msgrcv 95 --time 1.2s,
	assert_true_tree do_msgrcv.krec do_msgrcv 95
	run kanalyze stacktimes do_msgrcv.krec -f do_msgrcv --json
	assert_json '.trees[0] | .partial_calls + .broken_calls <= 1'
	run kanalyze dump do_msgrcv.krec --json
	assert_jsonl 'map(select(.key == "calls_wide_ns").value | tonumber) | length == 1 and .[0] <= 1e9'
}

# origins ROOT: each function in which an error began, with its count and the error.
origins() {
	run kanalyze stacktimes more.krec -f "$1" --errors --json
	json '[.trees[] | recurse(.children[]) | select(.origins > 0) | "\(.name) \(.origins) \(.ret)"] | join(", ")'
}

test_errors_are_traced_to_where_they_began() {
	assert_eq "$(origins sys:setsockopt)" 'do_tcp_setsockopt 5 -22'
	assert_eq "$(origins sys:bind)" '__inet_bind 6 -22'
	assert_eq "$(origins sys:pwrite64)" 'iomap_dio_bio_iter 1 -22'
}

test_a_root_has_its_real_stack() {
	run kanalyze list more.krec -f sys:bind --json
	assert_jsonl 'length == 12 and all(.stack | index("do_syscall_64") and index("rebind_round") and index("main"))'
	run kanalyze stacktimes more.krec -f sys:bind --callers --json
	assert_json '[.trees[0] | recurse(.children[]) | select(.name == "socket_bound" or .name == "main") | .calls] | add >= 12'
	run kanalyze flame more.krec -f sys:bind
	assert_stdout rebind_round
}
