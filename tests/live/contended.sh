# Three busy processes on one CPU, on every kernel: those that preempt their own code too.
source "$ROOT/tests/lib/pairs.sh"
kernels every
time_limit 300

# A command line that runs three of the command $1 on one CPU.
thrice() {
	echo "taskset -c 0 sh -c '$1 & $1 & $1; wait'"
}

# Linux 7 can preempt the program that sees one exec or exit, and then skips it for the next.
assert_only_tasks_were_lost() {
	if kernel_at_least 7.0; then
		assert_json '.loss.events == .loss.skipped and all(.warnings[]; test("lost events: [0-9] of tasks [^,;]*\\. That is"))'
	else
		assert_json .loss.events 0
	fi
}

record_calls() {
	krec -o calls.krec -c -f do_msgrcv --max-functions 8 -- sh -c "$(thrice 'msgq 20000')" 2>calls.log
}

test_every_call_is_measured_and_none_is_invented() {
	run kanalyze stacktimes calls.krec -f do_msgrcv --json
	assert_json '.trees[0] | [.calls, .partial_calls, .broken_calls]' '[60000,0,0]'
	assert_json '[.trees[0].children[] | recurse(.children[]) | select(.name == "do_msgrcv" or .name == "is_endbr")]' '[]'
	assert_only_tasks_were_lost
	assert_one_account calls.krec calls.log
}

test_the_machinery_of_probes_is_not_the_kernels_work() {
	run kanalyze folded calls.krec -k cpu
	assert_stdout '\[krec probe\]'
	# The kernel runs these two for every task that starts or ends, whether or not it meets a probe.
	sed -i -E 's/ftrace_graph_(init|exit)_task//' "$STDOUT"
	refute_stdout 'ftrace_|fgraph_|is_endbr|fprobe|return_to_handler|function_graph|kprobe_multi|bpf_prog_'
}

record_system_calls() {
	echo 'seven bytes and more' >/scratch/data
	krec -o syscalls.krec -c -e syscalls,files -- sh -c "$(thrice 'alternate /scratch/data 10000')"
}

test_every_system_call_has_its_own_result() {
	run kanalyze top syscalls.krec -k syscall --by name,ret,tid --json \
		--filter '!partial && (name == getppid || args ~ "*count: 7,*")'
	# By thread, since one whose exec was skipped keeps the shell's name. A shell calls getppid once.
	assert_json '[.rows[] | select(.count > 1) | [.name, .count]] | sort | group_by(.) | map(.[0] + [length])' \
		'[["getppid",10000,3],["pread64",10000,3]]'
	assert_json '[.rows[] | select(.name == "pread64").ret] | unique' '[7]'
	run kanalyze top syscalls.krec -k file --json --filter 'path == "/scratch/data" && op == read && bytes == 7 && !partial'
	assert_json '[.rows[] | [.count, .bytes]]' '[[30000,210000]]'
	assert_only_tasks_were_lost
}

record_nested_roots() {
	krec -o nested.krec -c --depth 0 -f sys:msgrcv -f do_msgrcv -- sh -c "$(thrice 'msgq 100')"
	krec --list 'jiffies*' >list
}

test_a_root_beneath_a_root_leaves_both_whole() {
	run kanalyze stacktimes nested.krec -f sys:msgrcv --json
	assert_json '.trees[0] | [.calls, (recurse(.children[]) | select(.name == "do_msgrcv").calls)]' '[300,300]'
}

test_variables_are_no_functions() {
	assert grep -q '^jiffies_to_' list
	refute grep -Eq '^jiffies(_64|_lock|_seq)? ' list
}

record_whole_machine() {
	krec -o whole.krec -e all,-calls,-syscalls,-files -- sh -c "
		$(thrice 'msgq --for 1000') >/dev/null; directio /dev/vda 50 4096 512; sleep 0.3" 2>whole.log
}

test_the_whole_machine_gives_right_reports() {
	assert_one_account whole.krec whole.log
	run kanalyze ioalign whole.krec --json
	assert_json '.rows[] | select(.device == "vda") | .misaligned' 50
	run kanalyze top whole.krec -k oncpu,runq --by kind --filter 'comm == msgq' --json
	assert_json 'INDEX(.rows[]; .kind) | .oncpu.total_ns > 0.5e9 and .runq.total_ns > .oncpu.total_ns'
	run kanalyze list whole.krec -k offcpu --filter 'comm == sleep && duration > 250ms' --json
	assert_jsonl 'map([.reason, .partial])' '[["sleep",false]]'
	run kanalyze top whole.krec -k softirq,irq --by kind,name --json
	assert_json 'any(.rows[]; .name == "TIMER") and any(.rows[]; .kind == "irq" and (.name | test("virtio")))'
	run kanalyze folded whole.krec
	assert_stdout '^msgq;.*message_(send|receive).*do_msg(rcv|snd).* [0-9]+$'
}

# A timer's tracepoint interrupts the program of a system call's; see bpf/sources/events.bpf.c.
record_nested_tracepoints() {
	# shellcheck disable=SC2016 # for the inner shell
	krec -o mixed.krec -c -e syscalls:sys_enter_chdir,timer:hrtimer_expire_entry --buffer 64M -- \
		bash -c 'for ((i = 0; i < 6000; i++)); do cd /scratch; done'
}

test_a_tracepoint_inside_another_loses_nothing_unsaid() {
	run kanalyze top mixed.krec -k syscalls:sys_enter_chdir --by args.filename --json
	assert_json '.rows | map(.["args.filename"])' '["/scratch"]'
	assert_json '.rows[0].count <= 6000 and .rows[0].count + .loss.events >= 6000'
}

# A thread is preempted inside the program of a uprobe; see bpf/lib/own_stack.h.
record_user_calls() {
	cp "$(ldd "$BUILD/workloads/callers" | awk '/libc\.so/ { print $3 }')" /scratch
	krec -o user.krec -c -e calls -f /scratch/libc.so.6:getppid --args --buffer 64M -- \
		env LD_LIBRARY_PATH=/scratch sh -c "$(thrice 'callers ppid 4000')" >/dev/null
}

test_every_user_call_has_its_arguments() {
	run kanalyze top user.krec -k call --filter 'comm == callers && !partial && args ~ "arg0: *"' --json
	assert_json '.rows | map(.count)' '[12000]'
	assert_only_tasks_were_lost
}
