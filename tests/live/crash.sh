# What a crash would leave: the disk's own blocks, copied from under a filesystem that is in use.

kernels 6.12+

record_crash() {
	mkdir disk copy
	mkfs.ext4 -qF /dev/vda 16M
	# So that only krec's syncs can commit the journal.
	mount -o commit=600 /dev/vda disk
	defer umount "$PWD/disk"
	krec -o disk/a.krec -c -e sched -- \
		sh -c 'sleep 8; dd if=/dev/vda of=/scratch/crashed bs=16M count=1 iflag=direct status=none'
	defer rm /scratch/crashed
	cp disk/a.krec whole.krec
	modprobe loop
	mount -o loop /scratch/crashed copy
	defer umount "$PWD/copy"
	cp copy/a.krec crashed.krec
}

test_a_crash_costs_at_most_five_seconds() {
	run kanalyze list whole.krec -k exec --filter 'name == "dd"' --json
	local crash_ns
	crash_ns=$(json .time_ns)
	assert_exit 3 kanalyze info crashed.krec --json
	assert_json ".loss.damaged_chunks == 0 and .duration_ns >= $crash_ns - 5e9"
	assert_exit 3 kanalyze list crashed.krec -k exec --json
	assert_jsonl 'any(.name == "sleep")'
}
