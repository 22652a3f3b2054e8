# shellcheck shell=bash
# Block I/O against /proc/diskstats, blktrace and disks of known behaviour. Starting krec is slow
# under emulation, so each recording holds several cases, told apart by device or thread name.

guest plain --drive n --qemu -device --qemu nvme,drive=n,serial=1
time_limit 240

TRACED=(vda sda nvme0n1)

# as NAME COMMAND...: runs it under a thread name of its own.
as() {
	ln -sf "$(command -v "$2")" "/scratch/$1"
	"/scratch/$1" "${@:3}"
}

# Small writes merge at the back or the front, 1 MiB ones are split, and reads of one sector overlap.
# One disk at a time: the kernel skips the probe for a completion that interrupts another disk's.
totals_workload() {
	local disk jobs=() driver=/sys/bus/pseudo/drivers/scsi_debug
	for disk in "$@" mapper/linear; do
		jobs+=(--name=merges --stonewall "--filename=/dev/$disk" --rw=write --bs=4k --size=512k --iodepth=16
			--iodepth_batch_submit=16 --iodepth_batch_complete_min=16 --fsync=32
			--name=fronts "--filename=/dev/$disk" --rw=write:-8k --bs=4k --offset=9m --size=1m
			--number_ios=64 --iodepth=16 --iodepth_batch_submit=16 --iodepth_batch_complete_min=16
			--name=splits "--filename=/dev/$disk" --rw=randrw --bs=1m --offset=4m --size=4m
			--name=overlaps "--filename=/dev/$disk" --rw=read:-4k --bs=4k --offset=2m --size=1m
			--number_ios=32 --iodepth=8)
	done
	cp /proc/diskstats before
	# The SCSI disk refuses every fifth command as busy, so that it is requeued.
	echo 5 >$driver/every_nth
	echo 0x8000 >$driver/opts
	fio --thread --direct=1 --ioengine=libaio --output=fio.log "${jobs[@]}"
	echo 0 >$driver/opts
	echo 0 >$driver/every_nth
	blkdiscard -f -o 8M -l 1M /dev/sda 2>/dev/null
	echo 1 >/sys/block/sda/device/rescan
	# The disk has a bad sector in the middle of this read, which therefore completes in parts.
	echo 2 >$driver/opts
	if as bad directio --read /dev/sda 1 65536 $((0x1230 * 4096)) 2>/dev/null; then exit 1; fi
	cp /proc/diskstats after
}

# From Linux 7.0 a task can be preempted inside a probe, which then skips the requests of others.
# That is counted, but these totals are to be exact.
preempt_seldom() {
	local sched=/sys/kernel/debug/sched
	[[ $(uname -r) != 6.* ]] || return 0
	defer sh -c "echo $(<$sched/base_slice_ns) >$sched/base_slice_ns; echo WAKEUP_PREEMPTION >$sched/features"
	echo 4000000000 >$sched/base_slice_ns
	echo NO_WAKEUP_PREEMPTION >$sched/features
}

record_totals() {
	local disk tracer
	modprobe -a nvme sd_mod loop dm_mod
	modprobe scsi_debug dev_size_mb=32 sector_size=4096 lbpu=1 max_queue=2
	defer rmmod scsi_debug
	wait_until test -b /dev/sda -a -b /dev/nvme0n1
	truncate -s 16M /scratch/backing
	losetup /dev/loop0 /scratch/backing
	defer losetup -d /dev/loop0
	dmsetup create --noudevsync linear --table '0 24576 linear /dev/loop0 2048'
	dmsetup mknodes
	defer dmsetup remove --noudevsync linear
	for disk in "${TRACED[@]}" loop0; do
		echo 128 >"/sys/block/$disk/queue/max_sectors_kb"
	done
	defer sh -c "echo $(sed 's/.*\[\(.*\)\].*/\1/' /sys/block/vda/queue/scheduler) \
		>/sys/block/vda/queue/scheduler; echo 1280 >/sys/block/vda/queue/max_sectors_kb"
	echo mq-deadline >/sys/block/vda/queue/scheduler
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	preempt_seldom
	blktrace -a complete "${TRACED[@]/#//dev/}" >/dev/null &
	tracer=$!
	defer sh -c "kill $tracer 2>/dev/null || :"
	wait_until test -e nvme0n1.blktrace.1
	export -f as totals_workload
	krec -o totals.krec -e block -- bash -ec "totals_workload ${TRACED[*]}"
	kill -TERM $tracer
	wait $tracer
}

# diskstat DISK COLUMN: how much that column of /proc/diskstats grew.
diskstat() {
	awk -v disk="$1" -v column="$2" '$3 == disk { grown = $column - grown } END { print grown }' \
		before after
}

# op_total DISK OP FIELD, from the output of ioalign.
op_total() {
	json "[.disks[] | select(.device == \"$1\") | .ops[] | select(.op == \"$2\") | .$3] | add // 0"
}

test_totals_equal_diskstats() {
	local disk empty
	run kanalyze ioalign totals.krec --json
	assert_json '.loss.events' 0
	for disk in "${TRACED[@]}" loop0 dm-0; do
		assert_eq $(($(op_total "$disk" read bytes) / 512)) "$(diskstat "$disk" 6)" "$disk read"
		assert_eq $(($(op_total "$disk" write bytes) / 512)) "$(diskstat "$disk" 10)" "$disk written"
		assert_between "$(diskstat "$disk" 10)" 1024 100000
	done
	for disk in "${TRACED[@]}" loop0; do
		empty=$(json ".disks[] | select(.device == \"$disk\") | .empty_flushes")
		assert_eq "$(op_total "$disk" read requests)" "$(diskstat "$disk" 4)" "$disk reads"
		assert_eq $(($(op_total "$disk" write requests) + empty)) "$(diskstat "$disk" 8)" "$disk writes"
		assert_eq "$(op_total "$disk" discard requests)" "$(diskstat "$disk" 15)" "$disk discards"
		assert_eq "$(op_total "$disk" flush requests)" "$(diskstat "$disk" 19)" "$disk flushes"
		assert_between "$(diskstat "$disk" 19)" 1 100 "$disk flushes"
	done
	assert_between "$(diskstat vda 9)" 1 1000 'merged writes'
}

test_writes_equal_blktrace() {
	local disk
	run kanalyze ioalign totals.krec --json
	for disk in "${TRACED[@]}"; do
		blkparse -q -i "$disk" -f '%a %d %N\n' >"$disk.blkparse"
		assert_eq "$(op_total "$disk" write requests) $(op_total "$disk" write bytes)" \
			"$(awk '$2 ~ /W/ && $3 { count++; bytes += $3 } END { print count, bytes }' "$disk.blkparse")" "$disk"
	done
}

test_the_submitter_owns_merged_split_and_scheduled_requests() {
	run kanalyze list totals.krec -k io --json
	assert_jsonl 'map(select(.op == "write" or .op == "flush") | .comm) | unique' '["fio"]'
	assert_jsonl 'map(select(.device == "vda" and .op == "write") | .bytes) | max' 131072
	assert_jsonl 'any(.partial)' false
	assert_jsonl 'any(.device == "sda" and (.flags // "" | test("requeued")))'
}

test_pass_through_and_discards_are_classes_of_their_own() {
	run kanalyze list totals.krec -k io --filter 'op == "other"' --json
	assert_jsonl 'length > 0 and all(.sector == null and (.flags | test("passthrough")))'
	assert_jsonl 'map(.comm) | unique' '["bash"]'
	run kanalyze ioalign totals.krec --boundary 4k --json
	assert_json '.rows | map(.misaligned) | add' 0
	assert_eq "$(op_total sda discard bytes)" 1048576
}

test_large_logical_sectors_and_a_request_that_fails_in_part() {
	run kanalyze list totals.krec -k io --filter 'comm == "bad"' --json
	assert_jsonl 'map([.device, .sector, .bytes, .errno != 0])' "[[\"sda\",$((0x1230 * 8)),65536,true]]"
	run kanalyze info totals.krec --json
	assert_json '.devices[] | select(.device == "sda") | [.number, .logical_bytes]' '["8:0",4096]'
}

test_layers_are_never_summed() {
	local expected=0 disk
	for disk in "${TRACED[@]}" dm-0; do
		expected=$((expected + $(diskstat "$disk" 10) * 512))
	done
	run kanalyze top totals.krec -k io --json
	assert_json '.rows[] | select(.name == "write") | .bytes' $expected
	assert_json '.notes | any(test("repeat those of a device above"))'
	run kanalyze top totals.krec -k io --by device --filter 'op == "write"' --json
	assert_json '.rows | map(.device) | sort' '["dm-0","loop0","nvme0n1","sda","vda"]'
	run kanalyze info totals.krec --json
	assert_json '.devices[] | select(.device == "dm-0") | [.lies_on, .label]' '["loop0","linear"]'
}

# Two halves of a disk as one RAID 0 array, without mdadm.
array_make() {
	local md=/sys/block/md0/md slot=0 member
	echo md0 >/sys/module/md_mod/parameters/new_array
	echo none >$md/metadata_version
	echo raid0 >$md/level
	echo 2 >$md/raid_disks
	echo 65536 >$md/chunk_size
	for member in "$@"; do
		cat "/sys/class/block/$member/dev" >$md/new_dev
		echo 10240 >"$md/dev-$member/size"
		echo $((slot++)) >"$md/dev-$member/slot"
	done
	echo active >$md/array_state
}

blame_workload() {
	as raw directio /dev/vda 100 4096 $((900 * 1048576 + 512))
	as shifted directio /dev/vda1 10 4096 0
	as direct directio ext4/direct 4 65536 0
	as layered directio overlay/direct 1 4096 0
	as cached dd if=ext4/cold of=/dev/null bs=64k status=none
	as buffered dd if=/dev/zero of=ext4/buffered bs=64k count=4 status=none
	sync -f ext4
	as looped directio /dev/loop1 2 4096 0
	sync /dev/loop1
	as committer dd if=/dev/zero of=ext4/journalled bs=4k count=1 conv=fsync status=none
	modprobe null_blk nr_devices=1 irqmode=2 completion_nsec=5000000
	as slow directio /dev/nullb0 50 4096 0
	echo 8M >/sys/block/zram0/disksize
	as compressed directio /dev/zram0 7 4096 0
	array_make vda3 vda4
	as striped directio /dev/md0 3 131072 0
}

disk_prepare() {
	sfdisk -q /dev/vda <<-END
		63,20000
		32768,262144
		307200,20480
		327680,20480
	END
	defer sh -c 'wipefs -qa /dev/vda; blockdev --rereadpt /dev/vda'
	mkfs.ext4 -qF -b 4096 -E lazy_itable_init=0,lazy_journal_init=0 /dev/vda2
	mkdir ext4
	mount -o commit=600 /dev/vda2 ext4
	defer umount "$PWD/ext4"
	modprobe overlay
	mkdir overlay ext4/{lower,upper,work}
	mount -t overlay -o lowerdir=ext4/lower,upperdir=ext4/upper,workdir=ext4/work none overlay
	defer umount "$PWD/overlay"
	dd if=/dev/zero of=ext4/cold bs=64k count=2 oflag=direct conv=fsync status=none
	pwd >folder
}

record_blame() {
	disk_prepare
	modprobe -a zram raid0 loop
	truncate -s 1M ext4/image
	losetup /dev/loop1 ext4/image
	defer losetup -d /dev/loop1
	defer rmmod zram null_blk
	defer sh -c 'echo clear >/sys/block/md0/md/array_state'
	export -f as array_make blame_workload
	krec -o blame.krec -e block -- bash -ec blame_workload

	# Someone else keeps using this disk and another.
	sh -c 'while :; do directio ext4/secret 20 4096 0; directio /dev/nullb0 2 4096 0; done' &
	local other=$!
	krec -o scoped.krec -c -e block -- \
		sh -c 'echo a >ext4/own; sync -f ext4; dd if=/dev/zero of=ext4/own count=1 conv=fsync status=none'
	kill $other
	wait $other || :
	wait_until eval '! pgrep -x directio >/dev/null'
}

# requests_of COMM FILTER: applies the jq filter to that thread's reads and writes.
requests_of() {
	kanalyze list blame.krec -k io --all-layers --filter "comm == \"$1\" && bytes > 0" --json | jq -cs "$2"
}

test_misaligned_writes_are_counted_with_their_cause() {
	run kanalyze ioalign blame.krec --by comm --filter 'device == "vda"' --json
	local figures='[.boundary, .requests, .misaligned, .misaligned_start, .misaligned_size,
		.partly_written_blocks, .cause_offset, .cause_partition]'
	assert_json ".rows[] | select(.comm == \"raw\") | $figures" '[4096,100,100,100,0,200,100,0]'
	assert_json ".rows[] | select(.comm == \"shifted\") | $figures" '[4096,10,10,10,0,20,0,10]'
	assert_json '.rows | map(.misaligned) | add' 110
	assert_eq "$(requests_of shifted '.[0] | [.device, .partition, .sector]')" '["vda","vda1",63]'
	run kanalyze ioalign blame.krec --filter 'partition == "vda1"'
	assert_match "$(head -1 "$STDOUT")" "cause is the partition's start: vda1 starts at sector 63"
}

test_paths_of_direct_cached_and_written_back_data() {
	local sums='map(select(.path) | [.path, .bytes]) | group_by(.[0]) | map([.[0][0], (map(.[1]) | add)])'
	assert_eq "$(requests_of direct "$sums")" "[[\"$(<folder)/ext4/direct\",262144]]"
	assert_match "$(requests_of layered "$sums")" "$(<folder)/(overlay|ext4/upper)/direct\",4096"
	assert_eq "$(requests_of cached "$sums")" "[[\"$(<folder)/ext4/cold\",131072]]"
	assert_eq "$(requests_of buffered "$sums | .[0]")" "[\"$(<folder)/ext4/buffered\",262144]"
	assert_eq "$(requests_of direct 'map(select(.path)) | all(any(.stack[]; . == "iomap_dio_rw"))')" true
}

test_a_commit_is_one_write_between_two_flushes() {
	run kanalyze list blame.krec -k io --filter 'comm ~ "jbd2*"' --json
	assert_jsonl '.[-3:] | map([.op, .bytes])' '[["flush",0],["write",4096],["flush",0]]'
	assert_jsonl 'all(.path == null and .partition == "vda2")'
}

test_a_disk_that_appears_has_its_name_and_known_latency() {
	run kanalyze latency blame.krec -k io --by device,op --filter 'comm == "slow"' --json
	assert_json '.groups | map([.device, .op, .count])' '[["nullb0","write",50]]'
	assert_between "$(json '.groups[0].min_ns')" 5000000 6000000
}

test_devices_without_requests_are_traced_by_bio() {
	assert_eq "$(requests_of compressed 'map([.device, .bytes, .partial]) | [length, unique]')" \
		'[7,[["zram0",4096,false]]]'
	assert_eq "$(requests_of striped 'map(select(.op == "write")) | group_by(.device) | map([.[0].device, (map(.bytes) | add)])')" \
		'[["md0",393216],["vda",393216]]'
	run kanalyze top blame.krec -k io --by comm --filter 'op == "write"' --json
	assert_json '.rows[] | select(.comm == "striped") | .bytes' 393216
	run kanalyze info blame.krec --json
	assert_json '.devices[] | select(.device == "md0") | .lies_on | split(", ") | sort' '["vda3","vda4"]'
	assert_json '.devices[] | select(.device == "vda1") | [.start_sector, .physical_bytes]' '[63,4096]'
}

test_a_loop_device_lies_on_the_disk_of_its_file() {
	run kanalyze list blame.krec -k io --filter 'path ~ "*/image"' --json
	assert_jsonl 'map([.device, (.flags | test("stacked"))]) | unique' '[["vda",true]]'
	assert_eq "$(requests_of looped 'map(.device)')" '["loop1","loop1"]'
	run kanalyze info blame.krec --json
	assert_json '.devices[] | select(.device == "loop1") | .lies_on' vda2
}

test_a_scope_keeps_the_journal_and_nothing_of_others() {
	run kanalyze list scoped.krec -k io --json
	assert_jsonl 'map(.device) | unique' '["vda"]'
	assert_jsonl 'any(.comm | startswith("jbd2"))'
	assert_jsonl 'map(select(.path) | .path) | unique' "[\"$(<folder)/ext4/own\"]"
	run kanalyze dump scoped.krec
	refute_stdout 'secret'
}
