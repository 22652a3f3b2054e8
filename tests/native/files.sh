# shellcheck shell=bash
# The source `files` needs only tracepoints, so it works on any kernel.

source "$ROOT/tests/lib/files.sh"

test_each_operation_is_listed_exactly() {
	krec -o files.krec -c -e files -- fileops data >abi
	assert_file_operations files.krec "$PWD/data" data abi
}

test_a_threshold_keeps_only_the_slow_and_is_stated() {
	mkfifo pipe
	krec -o slow.krec -c -e tasks --file-min 200ms -- \
		sh -c 'fileops data; { sleep 1; : >pipe; } & cat pipe; wait'
	run kanalyze list slow.krec -k file --json
	assert_jsonl 'all(.duration_ns >= 2e8)'
	assert_jsonl 'map(select(.comm == "cat" and .path == "'"$PWD"'/pipe") | .op)' '["open"]'
	run kanalyze top slow.krec -k file
	assert_stdout 'kept only what took 200 ms or more'
	assert_stdout 'cannot see mapped files, io_uring'
}

test_the_kernel_filters_by_op() {
	krec -o writes.krec -c -e files --filter 'op == "write"' -- fileops data >/dev/null
	run kanalyze list writes.krec -k file --json
	assert_jsonl 'map([.op, .bytes])' '[["write",100],["write",200],["write",30],["write",7]]'
}
