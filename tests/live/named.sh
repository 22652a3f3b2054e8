# shellcheck shell=bash
# Tracepoints of the kernel and its modules, kernel functions' arguments, and waiting for a slow call.

kernels newest

source "$ROOT/tests/lib/tracepoints.sh"

# Between them: flags, enumerators, signs, functions, addresses, strings and arrays.
EVENTS='block:block_bio_queue,ext4:ext4_sync_file_exit,ext4:ext4_da_write_begin,ext4:ext4_ext_map_blocks_exit'
EVENTS+=',kmem:kmalloc,sock:inet_sock_set_state,timer:timer_start,writeback:writeback_mark_inode_dirty'
EVENTS+=',sched:sched_process_exec,raw_syscalls:sys_exit'

disk_mount() {
	mkfs.ext4 -qF /dev/vda 64M
	mkdir -p ext4
	mount /dev/vda ext4
	defer umount "$PWD/ext4"
}

record_tracepoints() {
	disk_mount
	with_kernel_trace "$EVENTS" krec -o lines.krec -c -e "$EVENTS" --buffer 8M -- \
		sh -c 'dd if=/dev/zero of=ext4/data bs=4k count=3 conv=fsync status=none; connects; directio /dev/vda 4 4096 33554944'
}

test_lines_are_the_kernels_own() {
	lines_not_in_trace lines.krec kernel.txt >differing 2>notes
	assert_same differing /dev/null
	refute grep -q 'list their fields' notes
	run kanalyze top lines.krec -k '*:*' --by kind --json
	assert_json '.rows | length' 10
}

test_fields_are_typed() {
	run kanalyze top lines.krec -k block:block_bio_queue --by args.dev,args.nr_sector --filter 'comm == directio && args.sector % 8 != 0' --json
	assert_json '.rows | map([.["args.dev"], .["args.nr_sector"], .count])' '[["vda",8,4]]'
	run kanalyze list lines.krec -k kmem:kmalloc --json
	assert_jsonl 'all(.["args.call_site"] | test("^[A-Za-z_][A-Za-z_0-9.]*( \\[.*\\])?$"))'
	run kanalyze list lines.krec -k sock:inet_sock_set_state --json
	assert_jsonl 'any(.["args.daddr"] == "127.0.0.1")'
}

record_arguments() {
	disk_mount
	echo hello >ext4/greeting
	stat -c %i ext4/greeting >inode
	pwd >folder
	krec -o arguments.krec -c -e calls --depth 0 -f vfs_read -f do_sys_openat2 -f wake_up_new_task -f tcp_connect -f hrtimer_nanosleep \
		--args --arg 'inode=file->f_inode->i_ino' --arg 'disk=file->f_inode->i_sb->s_dev' -- \
		sh -c 'head -c 5 ext4/greeting; connects; sleep 0.01' >/dev/null
	krec -c -f vfs_read --arg 'inode=file->f_inod' -- true 2>wrong_member || true
}

test_kernel_functions_have_their_arguments() {
	run kanalyze list arguments.krec -k call --json
	assert_jsonl "map(select(.[\"args.file\"] == \"$(<folder)/ext4/greeting\") | [.[\"args.count\"], .[\"args.inode\"], .[\"args.disk\"]])" \
		"[[5,$(<inode),\"vda\"]]"
	assert_jsonl 'any(.["args.filename"] == "ext4/greeting" and .["args.dfd"] == -100)'
	assert_jsonl 'any(.name == "wake_up_new_task" and .["args.p"] == "sh")'
	assert_jsonl 'any(.["args.sk"] // "" | test("^TCP:\\[127.0.0.1:[0-9]+->127.0.0.1:[0-9]+\\]$"))'
	assert_jsonl 'any(.["args.mode"] == "HRTIMER_MODE_REL" and .["args.rqtp"] == 10000000)'
	assert grep -q 'Its members are .*f_inode' wrong_member
}

# Of six syncs, one is on a disk that takes 700 ms.
record_slow_sync() {
	modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=700000000 gb=1
	defer rmmod null_blk
	disk_mount
	krec -o slow.krec -e +block -f vfs_fsync_range --depth 0 --filter 'duration > 600ms && comm == dd' -- \
		krec -o trigger.krec -e block --keep-time 30s --trigger 'kind == io && comm == dd && duration > 500ms' --trigger-after 100ms -- \
		sh -c 'for i in 1 2 3 4 5; do echo >ext4/small; sync ext4/small; done; dd if=/dev/zero of=/dev/nullb0 bs=4k count=1 oflag=sync status=none'
}

test_only_the_slow_call_is_kept_and_triggers() {
	run kanalyze list slow.krec -k io --json
	assert_jsonl 'map(.device) | unique' '["nullb0"]'
	run kanalyze stacktimes slow.krec -f vfs_fsync_range --json
	assert_json '.trees | map(.calls)' '[1]'
	run kanalyze info trigger.krec
	assert_stdout '^Trigger +io .* of [0-9.]+ m?s in dd'
}
