# shellcheck shell=bash
# Block requests and ioalign, on captures of known contents.

source "$ROOT/tests/lib/captures.sh"

SDA=0x800000
SDA1=0x800001
SR0=0xb00000
DM0=0xfd00000

# io_capture FILE [MKCAPTURE OPTIONS] < SCRIPT
io_capture() {
	local sizes='sectors=2097152 logical_bytes=512 physical_bytes=4096 minimum_bytes=4096'
	{
		echo "0 device device=$SDA disk=$SDA name=sda $sizes"
		echo "0 device device=$SDA1 disk=$SDA name=sda1 start_sector=63 $sizes"
		echo "0 device device=$DM0 disk=$DM0 name=dm-0 $sizes"
		echo "0 device device=$SR0 disk=$SR0 name=sr0 logical_bytes=2048 physical_bytes=2048"
		echo "0 device_layer device=$DM0 lower=$SDA"
		cat
	} | capture "$1" block,sched,files,swap "${@:2}"
}

# io OP SECTOR BYTES [DURATION [FIELD=VALUE...]]: a request to sda, unless a field says otherwise.
io() {
	key=$((${key:-0} + 1))
	local disk=device=$SDA
	if [[ $* == *device=* ]]; then disk=; fi
	echo "+1ms io_issue request=$key $disk op=$1 sector=$2 bytes=$3 ${*:5}"
	echo "+${4:-100us} io_done request=$key"
}

FIGURES='[.requests, .misaligned, .misaligned_start, .misaligned_size, .partly_written_blocks]'

test_start_size_and_partly_written_blocks() {
	# SECTOR BYTES and then the figures
	local sector bytes expected
	while read -r sector bytes expected; do
		io WRITE "$sector" "$bytes" | io_capture one.krec
		run kanalyze ioalign one.krec --json
		assert_json ".rows[0] | $FIGURES" "$expected"
	done <<-END
		8 4096 [1,0,0,0,0]
		9 4096 [1,1,1,0,2]
		8 512 [1,1,0,1,1]
		9 512 [1,1,1,1,1]
		9 3584 [1,1,1,1,1]
		15 1024 [1,1,1,1,2]
		8 8704 [1,1,0,1,1]
	END
	io READ 9 512 | io_capture read.krec
	run kanalyze ioalign read.krec --json
	assert_json ".rows[0] | $FIGURES + [.misaligned_reads, .misaligned_writes]" '[1,1,1,1,0,1,0]'
}

test_a_boundary_need_not_be_a_power_of_two() {
	{
		io WRITE 384 196608
		io WRITE 512 196608
		io WRITE 768 65536
	} | io_capture stripes.krec
	run kanalyze ioalign stripes.krec --boundary 64k,192k --boundary 64k --json
	assert_json '.rows | map([.boundary, .misaligned_start, .misaligned_size]) | sort' \
		'[[65536,0,0],[196608,1,1]]'
}

test_bad_boundaries_are_usage_errors() {
	local boundary
	io WRITE 0 4096 | io_capture a.krec
	for boundary in 0 1000 4q '' ',' 2T -4k "$(seq -s k, 1 17)k"; do
		assert_exit 2 kanalyze ioalign a.krec --boundary "$boundary"
		assert_stderr 'boundary'
	done
}

test_an_alignment_offset_moves_the_boundaries() {
	{
		echo "0 device device=$SDA disk=$SDA name=sda physical_bytes=4096 alignment_bytes=3584"
		io WRITE 63 4096
		io WRITE 71 4096
		io WRITE 2048 4096
	} | io_capture offset.krec
	run kanalyze ioalign offset.krec --json
	assert_json '.rows[0] | [.requests, .misaligned, .cause_device, .cause_offset]' '[3,1,1,0]'
}

test_each_cause_is_named() {
	{
		io WRITE 63 4096 1ms partition=$SDA1
		io WRITE 71 4096 1ms partition=$SDA1
		io WRITE 65 4096 1ms partition=$SDA1
		io WRITE 64 4096 1ms partition=$SDA1
		io WRITE 4096 512
	} | io_capture causes.krec
	run kanalyze ioalign causes.krec --json
	assert_json '.rows[0] | [.cause_partition, .cause_offset, .cause_size]' '[2,1,1]'
	run kanalyze ioalign causes.krec
	assert_match "$(head -1 "$STDOUT")" \
		"^sda: 4 of 5 .* chief cause is the partition's start: sda1 starts at sector 63"
	assert_stdout 'Move it to a multiple of 8 sectors'
}

test_latency_is_compared_only_between_like_sizes() {
	{
		io WRITE 0 1048576 9ms
		io WRITE 9 4096 3ms
	} | io_capture unlike.krec
	run kanalyze ioalign unlike.krec
	assert_stdout 'no aligned requests of like size to compare'
	{
		io WRITE 8 4096 1ms
		io WRITE 9 4608 3ms
		io FLUSH 0 0 7ms
	} | io_capture like.krec
	run kanalyze ioalign like.krec --json
	assert_json '.disks[0].latency | map([.about_bytes, .aligned_p50_ns, .misaligned_p50_ns])' \
		'[[4096,1000000,3000000]]'
	assert_json '.disks[0].costs[0] | test("1 flush took 7.00 ms")'
}

test_requests_without_data_stay_outside_the_figures() {
	{
		io FLUSH 0 0
		io DISCARD 9 512
		io OTHER 0 8 1ms device=$SR0 flags=PASSTHROUGH
		io READ 0 4096
	} | io_capture others.krec
	run kanalyze ioalign others.krec --json
	assert_json ".rows | map([.device] + $FIGURES)" '[["sda",1,0,0,0,0]]'
	assert_json '.disks | map([.number, (.ops | map(.op))])' \
		'[["8:0",["read","flush","discard"]],["11:0",["other"]]]'
	run kanalyze ioalign others.krec
	assert_stdout '^Flushes, counted apart: 1'
	assert_stdout '^Pass-through and other commands, counted apart: 1'
}

test_requests_are_paired_by_key_and_strays_are_counted() {
	io_capture pairs.krec <<-END
		1ms io_issue request=1 device=$SDA sector=8 bytes=4096 delay_ns=5us
		2ms io_issue request=2 device=$SDA sector=8 bytes=4096
		3ms io_done request=2 error=5
		5ms io_done request=1
		6ms io_done request=0
		7ms io_issue request=3 device=$SDA sector=8 bytes=4096
		8ms io_done request=3 outcome=WITHDRAWN
		9ms io_issue request=4 device=$SDA sector=8 bytes=4096
		20ms io_done request=4 outcome=UNSEEN
		21ms io_issue request=5 device=$SDA sector=8 bytes=4096
		23ms end
	END
	run kanalyze list pairs.krec -k io --json
	assert_jsonl 'map([.duration_ns / 1e6, .delay_ns, .errno, .partial])' \
		'[[1,0,5,false],[4,5000,0,false],[0,0,null,true],[2,0,null,true]]'
	run kanalyze top pairs.krec -k io
	assert_stdout 'their issue was not seen: 1'
	assert_stdout 'completion was lost.*: 1'
}

test_a_request_that_is_open_across_loss_gets_no_time() {
	io_capture loss.krec <<-END
		1ms io_issue request=1 device=$SDA sector=8 bytes=4096
		2ms loss source=block cause=RING count=1 duration_ns=1ms
		10s end
	END
	run kanalyze list loss.krec -k io --json
	assert_jsonl 'map([.duration_ns, .partial])' '[[0,true]]'
}

test_top_adds_bytes_rate_depth_and_sequential_share() {
	{
		io WRITE 0 4096 100ms
		io WRITE 8 4096 100ms
		io WRITE 16 8192 100ms
		io WRITE 800 4096 200ms
		echo '1s end'
	} | io_capture top.krec
	run kanalyze top top.krec -k io --json
	assert_json '.rows[0] | [.bytes, .iops, .queue_depth, .sequential_share]' '[20480,4,0.5,0.5]'
}

test_layers_are_never_summed() {
	local command
	{
		io WRITE 0 4096 1ms device=$DM0
		io WRITE 9 4096 1ms flags=STACKED
	} | io_capture layers.krec
	for command in top latency; do
		run kanalyze $command layers.krec -k io --by comm --json
		assert_json '(.rows // .groups) | map(.count)' '[1]'
		run kanalyze $command layers.krec -k io --by device --json
		assert_json '(.rows // .groups) | map(.count)' '[1,1]'
	done
	run kanalyze ioalign layers.krec --by comm --json
	assert_json '.rows | map([.device, .misaligned])' '[["sda",1],["dm-0",0]]'
	assert_json '.rows[0] | [.cause_above, .cause_offset]' '[1,0]'
	assert_json '.verdict[0] | test("the device above")'
}

test_a_disk_whose_description_was_lost_is_not_judged() {
	io WRITE 9 4096 1ms device=0x800010 | io_capture unknown.krec
	run kanalyze ioalign unknown.krec --json
	assert_json '[.rows, .disks[0].device]' '[[],"8:16"]'
	assert_json '.notes | any(test("not judged"))'
	run kanalyze ioalign unknown.krec --boundary 4k --json
	assert_json '.rows[0].misaligned' 1
}

test_a_later_segment_stands_alone() {
	local i
	for ((i = 0; i < 200; i++)); do io WRITE 9 4096 1ms; done |
		io_capture long.krec --chunk-events 10 --segment-events 40
	run kanalyze ioalign long.krec --time 300500us,400500us --json
	assert_json '.rows | map([.device, .misaligned])' '[["sda",50]]'
}

test_hostile_names_stay_text() {
	io WRITE 9 4096 1ms 'path="/a\x1b[2J\x0a\xff"' | io_capture names.krec
	run kanalyze ioalign names.krec
	assert_stdout '/a\\x1b\[2J\\x0a\\xff'
	run kanalyze ioalign names.krec --by path --csv
	assert_eq "$(wc -l <"$STDOUT")" 2
}

test_a_wait_names_a_request_only_where_the_events_link_them() {
	io_capture waits.krec <<-END
		1ms switch_in
		2ms file_begin op=SYNC path=/f fs=ext4
		3ms io_issue request=1 device=$SDA op=FLUSH
		4ms switch_out state=DISK iowait=1
		8ms cpu=1 task=0 io_done request=1
		+2us task=1 wakeup context=IRQ
		9ms cpu=0 switch_in
		10ms file_end
		11ms switch_out state=SLEEPING
		12ms task=3 io_issue request=2 device=$SDA bytes=4096
		13ms task=0 io_done request=2
		+2us task=1 wakeup context=IRQ
	END
	run kanalyze list waits.krec -k io --json
	local flush
	flush=$(jsonl '.[0].id')
	run kanalyze list waits.krec -k offcpu --json
	assert_jsonl 'map(.request)' "[$flush,null]"
	run kanalyze list waits.krec -k file --json
	assert_jsonl 'map([.op, .request])' "[[\"sync\",$flush]]"
}

test_file_operations_and_faults_start_before_they_are_recorded() {
	io_capture late.krec <<-END
		9ms file_begin op=READ elapsed_ns=4ms path=/f
		9ms file_end result=10 offset=20
		10ms file_end
		12ms swapin elapsed_ns=2ms
		13ms file_begin op=WRITE path=/hung
		20ms end
	END
	run kanalyze list late.krec -k file,swapin --json
	assert_jsonl 'map([.name, .time_ns / 1e6, .duration_ns / 1e6, .bytes, .partial])' \
		'[["read",5,4,10,false],["alpha",10,2,null,false],["write",13,7,null,true]]'
	assert_stderr 'their start was not seen: 1'
}
