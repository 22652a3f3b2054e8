# -f PATH:FUNC, which needs only uprobes.

callers=$BUILD/workloads/callers

test_deep_recursion_counts_each_call_and_its_time_once() {
	# On two CPUs, each of which has its own count of what was lost.
	run krec -o deep.krec -c -e calls -f "$callers:descend" -- \
		sh -c "taskset -c 0 callers recurse 1; taskset -c $(($(nproc) - 1)) callers recurse 2"
	run kanalyze list deep.krec -k call --json
	# The kernel keeps 64 return probes for a thread. The deeper calls are counted as lost.
	assert_jsonl 'map([.depth + .ret, .partial]) | [length, unique]' '[192,[[500,false]]]'
	local outermost
	outermost=$(jsonl 'map(select(.depth == 0).duration_ns) | add')
	run kanalyze stacktimes deep.krec -f descend --json
	assert_json '[.trees[0].total_ns, .loss.skipped]' "[$outermost,$((1500 - 192))]"
}

test_a_jump_out_of_a_function_spoils_only_that_call() {
	run krec -o jump.krec -c -e calls -f "$callers:leave" -f "$callers:stay" -- callers escape 5
	run kanalyze list jump.krec -k call --json
	assert_jsonl 'group_by(.name) | map([.[0].name, length, (map([.partial, .depth]) | unique)])' \
		'[["leave",5,[[true,0]]],["stay",5,[[false,0]]]]'
}

test_a_library_function_by_any_of_its_names() {
	local libc
	libc=$(ldd "$callers" | awk '/libc\.so/ { print $3 }')
	run krec -o libc.krec -c -e calls -f "$libc:getppid" -- callers ppid 77
	run kanalyze stacktimes libc.krec -f "$libc:getppid" --json
	assert_json '.trees[0] | [.calls, .corrected_total_ns <= .total_ns]' '[77,true]'
}

test_mistakes_are_named() {
	assert_exit 125 krec -c -f "$callers:descent" -- true
	assert_stderr 'did you mean descend'
	assert_exit 125 krec -c -f "$callers" -- true
	assert_stderr 'PATH:FUNC'
	assert_exit 125 krec -c -f "$ROOT/README.md:main" -- true
	assert_stderr 'not an ELF'
	assert_exit 125 krec -c --every 2 -- true
	assert_stderr 'need -f'
	refute test -e capture.krec
}
