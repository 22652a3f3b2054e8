# shellcheck shell=bash
# Checks that hold on every kernel, for recordings of the workloads `oddcalls` and `bpfruns`.

# assert_odd_calls CAPTURE OUTPUT
assert_odd_calls() {
	run kanalyze list "$1" -k syscall --filter 'comm == oddcalls' --json
	assert_jsonl 'map(select(.path // "" | startswith("odd/x")) | [(.path | length), (.path | endswith("[cut]"))])' \
		'[[255,false],[256,false],[4095,false],[4101,true]]'
	assert_jsonl 'all(.name != null and .name == .syscall)'
	assert_jsonl 'map(select(.name == "rt_sigreturn") | .partial)' '[false]'
	assert_jsonl 'map(select(.name == "clone") | .ret > 0)' '[true]'
	assert_jsonl 'map(select(.name == "exit_group") | [.args, .ret, .partial]) | last' \
		'["error_code: 7",null,false]'
	run kanalyze list "$1" -k syscall --filter 'comm == oddcalls'
	assert_stdout ' openat\(dfd: CWD, filename: "odd-untouched", flags: RDONLY\) = -2 \(ENOENT\)$'
	assert_stdout ' openat\(dfd: 99, filename: "odd/\\+"new\\+"", flags: WRONLY\|CREAT\|EXCL, mode: 0640\) = -9 \(EBADF\)$'
	assert_stdout ' renameat2\(olddfd: CWD, oldname: "odd-from", newdfd: CWD, newname: "odd-to", flags: NOREPLACE\) = -2 '
	assert_stdout ' execve\(filename: "odd-program", argv: NULL, envp: NULL\) = -2 \(ENOENT\)$'
	assert_stdout ' syscall_999\(arg0: 0x1, .*, arg5: 0x6\) = -38 \(ENOSYS\)$'
	assert_stdout ' syscall_70000\(arg0: 0x1, .*, arg5: 0x6\) = -38 \(ENOSYS\)$'
	assert_stdout ' kill\(pid: [0-9]+, sig: SIGUSR1\) = 0$'
	if [[ $(<"$2") == 32-bit ]]; then
		assert_stdout ' open\(filename: "odd-32", flags: WRONLY\|APPEND\) = -2 \(ENOENT\)$'
		refute_stdout ' writev\('
	else
		refute_stdout odd-32
	fi
}

# assert_program_runs CAPTURE RUNS
assert_program_runs() {
	run kanalyze counters "$1" --by prog --json
	assert_json '.rows | map([.name, .runs, .total_ns > 0])' "[[\"a_rather_long_name\",$2,true]]"
}
