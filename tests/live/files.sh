# shellcheck shell=bash
# The sources `files` and `swap`, and the requests that calls and waits name.

source "$ROOT/tests/lib/files.sh"

guest plain --drive n --qemu -device --qemu nvme,drive=n,serial=1

files_workload() {
	fileops ext4/data >ext4.abi
	fileops tmpfs/data >tmpfs.abi
	directio --read /dev/nullb0 20 4096 0
	echo "$BASHPID" >/sys/fs/cgroup/swapper/cgroup.procs
	SWAPPER_RECLAIM=/sys/fs/cgroup/swapper/memory.reclaim swapper 40 >major_faults
}

record_files_and_swap() {
	modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=5000000 memory_backed=1 gb=1
	defer rmmod null_blk
	mkswap -q /dev/nullb0 65536
	swapon /dev/nullb0
	defer swapoff /dev/nullb0
	defer sysctl -qw vm.page-cluster="$(</proc/sys/vm/page-cluster)"
	sysctl -qw vm.page-cluster=0
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/swapper ext4 tmpfs
	defer rmdir /sys/fs/cgroup/swapper
	mkfs.ext4 -qF /dev/vda 64M
	mount /dev/vda ext4
	defer umount "$PWD/ext4"
	mount -t tmpfs none tmpfs
	defer umount "$PWD/tmpfs"
	pwd >folder
	export -f files_workload
	krec -o files.krec -e sched,block,files,swap -f blkdev_read_iter --depth 0 -- \
		bash -ec files_workload
	# A filter takes these programs to the limit of their stack, which differs between kernels.
	krec -o filtered.krec -e block,files,swap \
		--filter 'comm == "directio" && cgroup ~ "/*" && (kind != "io" || device == "vda" && bytes == 8192)' -- \
		sh -c 'directio ext4/kept 3 8192 0; directio ext4/small 3 4096 0; fileops ext4/other >/dev/null'
}

test_operations_on_any_filesystem() {
	local fs
	for fs in ext4 tmpfs; do
		assert_file_operations files.krec "$(<folder)/$fs/data" "$fs/data" "$fs.abi"
		assert_jsonl "map(select(.path == \"$(<folder)/$fs/data\") | .fs) | unique" "[\"$fs\"]"
	done
}

test_the_kernel_filters_requests_and_operations() {
	run kanalyze list filtered.krec -k io --json
	assert_jsonl 'map([.comm, .bytes]) | [length, unique]' '[3,[["directio",8192]]]'
	run kanalyze list filtered.krec -k file --json
	assert_jsonl '[(map(.comm) | unique), (map(select(.op == "write")) | length)]' '[["directio"],6]'
}

test_slow_reads_are_found_by_a_filter() {
	run kanalyze list files.krec -k file --filter 'duration > 4.9ms && path == "/dev/nullb0"' --json
	assert_jsonl 'map(select(.op == "read") | .offset) == [range(20) * 65536]'
}

test_waits_calls_and_reads_name_their_requests() {
	local requests kind
	run kanalyze list files.krec -k io --filter 'comm == "directio" && device == "nullb0"' --json
	assert_jsonl length 20
	requests=$(jsonl 'map(.id)')
	for kind in offcpu file call; do
		run kanalyze list files.krec -k $kind --filter 'comm == "directio"' --json
		# A thread that was preempted past the completion never waited.
		assert_jsonl "map(.request | values) | . - $requests" '[]'
		assert_between "$(jsonl 'map(.request | values) | unique | length')" 15 20 "$kind"
	done
}

test_swap_waits_match_major_faults() {
	assert_between "$(<major_faults)" 30 60 'major faults'
	run kanalyze list files.krec -k swapin --filter 'comm == "swapper"' --json
	assert_between "$(jsonl 'map(select(any(.stack[]; . == "main"))) | length')" 30 1000
	assert_between "$(jsonl length)" "$(<major_faults)" "$(($(<major_faults) + 40))"
	assert_jsonl 'map(.duration_ns) | sort | .[length / 2 | floor] >= 4.9e6'
	run kanalyze list files.krec -k io --filter 'comm == "swapper" && op == "read"' --json
	assert_between "$(jsonl 'map(select(.device == "nullb0")) | length')" 30 1000
}
