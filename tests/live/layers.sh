# Requests through md, device-mapper and loop devices, against the kernel's own counts.

kernels newest

members_make() {
	modprobe null_blk nr_devices=3 gb=1 memory_backed=1 bs=512
	defer rmmod null_blk
}

array_make() { # LEVEL DISKS...
	modprobe "raid${1/5/456}"
	mdadm -q --create /dev/md0 --run --assume-clean  --size=64M --chunk=64 --level="$1" --raid-devices=$(($# - 1)) "${@:2}"
	defer mdadm -q --stop /dev/md0
}

mapping_make() { # NAME TABLE
	dmsetup create --noudevsync "$1" --table "$2"
	defer dmsetup remove --noudevsync --retry "$1"
	dmsetup mknodes "$1"
}

members_sectors() {
	awk '$3 ~ /^nullb/ { read += $6; written += $10 } END { print read, written }' /proc/diskstats
}

# 4 KiB writes, each to a stripe of its own; then whole stripes; then those through a volume that is off the stripe.
record_parity() {
	members_make
	array_make 5 /dev/nullb{0,1,2}
	members_sectors >before
	krec -o parity.krec -e block -- bash -c 'directio /dev/md0 100 4096 8192 131072; sleep 0.4'
	members_sectors >after
	krec -o inside.krec -c -e block -- directio /dev/md0 50 1024 16778240 131072
	krec -o whole.krec -c -e block -- directio /dev/md0 20 131072 33554432 131072
	modprobe dm_mod
	mapping_make shifted '0 65536 linear /dev/md0 98312'
	krec -o shifted.krec -c -e block -- directio /dev/mapper/shifted 20 131072 0 262144
}

test_small_writes_to_parity_cost_reads() {
	run kanalyze ioalign parity.krec --json
	assert_json '.verdict[0] | test("^md0: 100 of 100 writes are misaligned with its 128 KiB stripe.*request size.*Each led to 1.00 extra reads and 1.00 extra writes.*directio")'
	assert_json '.disks[] | select(.device == "md0") | .stripe_costs[0] | [.writes, .requests, .reads_beneath, .writes_beneath]' '["misaligned",100,100,200]'
	assert_near "$(json '.disks[] | select(.device == "md0") | .stripe_costs[0].read_bytes_beneath / 512')" $(($(cut -d' ' -f1 after) - $(cut -d' ' -f1 before))) 5
	assert_json '[.rows[] | select(.device == "md0") | [.boundary, .misaligned]]' '[[512,0]]'
	run kanalyze findings parity.krec --json
	assert_json '.findings[0] | [.severity, .type]' '["problem","stripe"]'
}

test_requests_beneath_have_the_owner_and_the_id_of_the_one_above() {
	run kanalyze list parity.krec -k io --all-layers --json
	assert_jsonl '(map(select(.device == "md0") | .id) | sort) == (map(.above // empty) | unique)'
	assert_jsonl 'map(select(.above) | [.comm, .layer]) | unique' '[["directio",1]]'
}

test_a_write_inside_a_page_has_the_whole_pages_beneath_it() {
	run kanalyze ioalign inside.krec --json
	assert_json '.disks[] | select(.device == "md0") | .stripe_costs[0] | [.requests, .written_bytes_beneath]' '[50,409600]'
}

test_the_arrays_own_metadata_is_not_the_applications() {
	run kanalyze ioalign parity.krec --boundary 4k --json
	assert_json '[.rows[] | select(.device != "md0")] | (map(.cause_internal) | add > 0) and (map(.cause_size + .cause_offset + .cause_above) | add == 0)'
	assert_json 'any(.verdict[]; test("own, such as for its metadata")) and all(.verdict[]; test("The cause") | not)'
}

test_whole_stripes_need_no_reads() {
	run kanalyze ioalign whole.krec --json
	assert_json '.verdict[0]' 'md0: every write covers whole 128 KiB stripes.'
	assert_json '.disks[] | select(.device == "md0") | .stripe_costs[0] | [.read_bytes_beneath, .written_bytes_beneath / .bytes]' '[0,1.5]'
}

test_the_layer_at_fault_is_blamed() {
	run kanalyze ioalign shifted.krec --json
	assert_json '.verdict[0] | test("^md0: .* The cause is dm-0: they are aligned there")'
	run kanalyze top shifted.krec -k io --by layer,comm --filter 'above > 0' --json
	assert_json '.rows | map([.layer, .comm]) | sort' '[[1,"directio"],[2,"directio"]]'
}

record_striped() {
	members_make
	array_make 0 /dev/nullb{0,1,2}
	krec -o striped.krec -c -e block -- directio /dev/md0 50 131072 4096 393216
	krec -o small.krec -c -e block -- directio /dev/md0 50 4096 0
}

test_writes_across_chunks_are_split() {
	local beneath
	beneath=$(kanalyze list striped.krec -k io --all-layers --filter 'op == write && device != md0' --json | wc -l)
	assert_match "$beneath" '^(150|200)$'
	run kanalyze ioalign striped.krec --json
	# Each would need two requests beneath. It takes three, or four where the kernel splits it first.
	assert_json ".verdict[0] | test(\"50 of 50 writes are misaligned with its 192 KiB stripe.*0.00 extra reads and $((beneath / 50 - 2)).00 extra writes\")"
	run kanalyze findings small.krec --json
	assert_json '.findings | map(select(.type == "stripe") | [.severity, (.text | test("no extra reads or writes"))])' '[["note",true]]'
}

record_mapped() {
	modprobe -a dm_crypt dm_thin_pool loop ext4
	members_make
	mapping_make secret "0 65536 crypt aes-xts-plain64 $(printf '%032d%032d' 1 2) 0 /dev/nullb0 2048"
	krec -o crypt.krec -c -e block -- bash -c 'directio /dev/mapper/secret 30 4096 0; directio --read /dev/mapper/secret 30 4096 0'

	mapping_make pool '0 131072 thin-pool /dev/nullb1 /dev/nullb2 512 0'
	dmsetup message pool 0 'create_thin 0'
	mapping_make thin '0 131072 thin /dev/mapper/pool 0'
	krec -o thin.krec -c -e block -- directio /dev/mapper/thin 30 4096 0 262144

	mkfs.ext4 -q /dev/vda
	mkdir /tmp/lower
	mount /dev/vda /tmp/lower
	defer umount /tmp/lower
	dd if=/dev/zero of=/tmp/lower/image bs=1M count=8 conv=fsync status=none
	losetup --direct-io=on --offset 1048576 /dev/loop0 /tmp/lower/image
	defer losetup -d /dev/loop0
	krec -o loop.krec -c -e block -- directio /dev/loop0 30 4096 0
}

assert_linked() { # CAPTURE DISK COUNT SECTORS: requests on DISK lie so many sectors past those above.
	run kanalyze list "$1" -k io --all-layers --json
	assert_jsonl "INDEX(.id) as \$all | map(select(.device == \"$2\" and .above) | [.comm, $4]) | [length, unique]" "[$3,[[\"directio\",true]]]"
}

test_links_through_encryption() {
	# shellcheck disable=SC2016
	assert_linked crypt.krec nullb0 60 '.sector - $all[.above | tostring].sector == 2048'
}

test_links_through_a_loop_device() {
	# shellcheck disable=SC2016
	assert_linked loop.krec vda 30 '$all[.above | tostring] as $above | $above.device == "loop0" and $above.time_ns <= .time_ns'
}

test_a_thin_pool_zeroes_the_rest_of_each_chunk() {
	run kanalyze top thin.krec -k io --filter 'device == nullb2 && !(flags ~ "*internal*")' --by comm,layer --json
	assert_json '.rows | map([.comm, .layer, .count])' '[["directio",2,30]]'
	run kanalyze ioalign thin.krec --json
	assert_json '.verdict[0] | test("30 of 30 writes are misaligned with its 256 KiB chunk.*Zeroing or copying.* of 7\\.[56].* MiB")'
}
