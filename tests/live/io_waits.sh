# All of an I/O's wait, and its true owner: limits, tags, write-back, and the asynchronous interfaces.
source "$ROOT/tests/lib/cgroups.sh"

kernels newest

slow_disk_make() { # OPTIONS...
	modprobe null_blk gb=1 irqmode=2 completion_nsec=20000000 "$@"
	defer rmmod null_blk
}

# assert_explained CAPTURE FILTER TYPES PERCENT: links of those types hold that much of the file operations' time.
assert_explained() {
	run kanalyze explain "$1" -k file --filter "$2" -t "$(kanalyze list "$1" -k file --filter "$2" --json | jq -s '.[0].tid')" -n 0 --json
	assert_between "$(json "100 * ([.chain.causes[] | select((.type | test(\"$3\")) and (.cause | test(\"its requests\") | not)) | .total_ns] | add) / .chain.total_ns")" "$4" 100 "the share of $3"
}

# fio's times include its own delay in collecting a result, which a busy host stretches by milliseconds.
record_engines() {
	slow_disk_make completion_nsec=100000000
	krec -o fio.krec -c -e block,sched,files -- fio --output-format=json --output=fio.json --filename=/dev/nullb0 --direct=1 \
		--rw=randread --number_ios=400 --lat_percentiles=1 --stonewall --name=sync --ioengine=psync --number_ios=120 --name=aio --ioengine=libaio --iodepth=4 \
		--name=ring --ioengine=io_uring --iodepth=4 --name=fixed --ioengine=io_uring --iodepth=4 --registerfiles --rw=write --bs=8k \
		--name=reaped --number_ios=150 --ioengine=libaio --iodepth=4 --userspace_reap --iodepth_batch_complete_min=0 --bs=16k
}

test_latencies_are_fios() {
	local job=0 filter
	for filter in 'api == plain && op == read' 'api == aio && bytes == 4k' 'api == io_uring && op == read' 'api == io_uring && op == write'; do
		filter+=' && path == "/dev/nullb0"'
		run kanalyze top fio.krec -k file --filter "$filter" --by kind --json
		assert_json '.rows[0].count' "$(jq ".jobs[$job] | .read.total_ios + .write.total_ios" fio.json)"
		assert_near "$(json '.rows[0].mean_ns')" "$(jq ".jobs[$job] | .read.lat_ns.mean + .write.lat_ns.mean" fio.json)" 10 "the mean of $filter"
		assert_near "$(json '.rows[0].p99_ns')" "$(jq ".jobs[$job] | (.read, .write).lat_ns.percentile[\"99.000000\"] // empty" fio.json)" 10 "p99 of $filter"
		assert_explained fio.krec "$filter" request 90
		job=$((job + 1))
	done
}

test_a_program_that_reads_the_ring_of_aio_itself() {
	run kanalyze top fio.krec -k file --filter 'api == aio && bytes == 16k' --by kind --json
	assert_between "$(json '.rows[0].count')" 135 150
	assert_near "$(json '.rows[0].p50_ns')" 101e6 25
}

record_tags() {
	slow_disk_make hw_queue_depth=2
	echo none >/sys/block/nullb0/queue/scheduler
	local job=(fio --output=/dev/null --name=deep --filename=/dev/nullb0 --direct=1 --rw=randread --number_ios=40 --ioengine=libaio --iodepth=8)
	krec -o tags.krec -c -e block,sched,files -- "${job[@]}" --iodepth_batch_submit=8 --iodepth_batch_complete_min=8
	
	echo mq-deadline >/sys/block/nullb0/queue/scheduler
	echo 64 >/sys/block/nullb0/queue/nr_requests
	krec -o queued.krec -c -e block,sched,files -- "${job[@]}"
}

test_tags_and_the_scheduler_are_told_from_the_device() {
	run kanalyze list tags.krec -k io --json
	assert_jsonl 'map(select(.device == "nullb0")) | (map(.tag_wait_ns) | add) > 250e6 and (map(.throttled_ns) | add) == 0'
	run kanalyze explain tags.krec -t "$(jsonl 'map(select(.device == "nullb0"))[0].tid')" -k offcpu --json
	assert_json '.chain.causes[0] | [.type, .cause]' '["tags","no free request (tag) for nullb0"]'
	run kanalyze list queued.krec -k io --filter 'device == nullb0' --json
	assert_jsonl '(map(.delay_ns) | add) > 2 * (map(.duration_ns) | add) and (map(.tag_wait_ns) | add) == 0'
	assert_explained queued.krec 'api == aio' scheduler 55
}

# Ten writes a second. The second recording begins before there is a limit, and lasts longer: on a
# slow host, krec takes over two seconds to notice the limit and attach its probe.
record_limit() {
	cgroup_make slow io.max "$(</sys/block/vda/dev) wiops=10"
	# krec reads a cgroup's limits once it has met the cgroup, which takes seconds on a slow host.
	krec -o limit.krec -e block,sched,files -- bash -c '"$@"; sleep 4' - "${IN_CGROUP[@]}" slow directio /dev/vda 20 4096 0
	echo "$(</sys/block/vda/dev) wiops=max" >/sys/fs/cgroup/slow/io.max
	# shellcheck disable=SC2016
	krec -o late.krec -e block -- bash -c 'echo "$(</sys/block/vda/dev) wiops=10" >/sys/fs/cgroup/slow/io.max; "$@"' - "${IN_CGROUP[@]}" slow directio /dev/vda 70 4096 0
}

test_throttled_writes_keep_their_owner_and_their_wait() {
	run kanalyze list limit.krec -k io --filter 'op == write' --json
	assert_jsonl 'map([.comm, .cgroup]) | [length, unique]' '[20,[["directio","/slow"]]]'
	assert_near "$(jsonl 'map(.throttled_ns) | add')" 1.85e9 15
	assert_explained limit.krec 'comm == directio && op == write' 'io_limit|request' 90
	run kanalyze findings limit.krec --json
	assert_json '.findings[0] | .type == "io_limit" and (.title | test("cgroup /slow, on vda: directio"))'
}

test_a_limit_that_comes_later_is_noticed() {
	run kanalyze list late.krec -k io --filter 'op == write' --json
	assert_stderr 'io.max held back for an unknown time'
	assert_jsonl '(map(.cgroup) | unique == ["/slow"]) and any(.throttled_ns == null) and
		(map(select(.flags | test("throttled")))[-1] | .comm == "directio" and .throttled_ns > 0)'
}

record_writeback() {
	filesystem_make /tmp/files
	cgroup_make one
	cgroup_make two
	cp /usr/bin/dd /tmp/other
	# shellcheck disable=SC2016
	krec -o writeback.krec -e block -- bash -c '"$@" one dd if=/dev/zero of=/tmp/files/a bs=1M count=3 status=none
		"$@" two /tmp/other if=/dev/zero of=/tmp/files/b bs=1M count=2 status=none; sync -f /tmp/files' - "${IN_CGROUP[@]}"
	krec -o copies.krec -c -e files -- transfers /tmp/files/a /tmp/files/c
}

test_write_back_belongs_to_whoever_dirtied_the_pages() {
	run kanalyze top writeback.krec -k io --by comm,cgroup,path --filter 'path ~ "/tmp/files/*"' --json
	assert_json '.rows | map([.comm, .cgroup, .path, .bytes]) | sort' '[["dd","/one","/tmp/files/a",3145728],["other","/two","/tmp/files/b",2097152]]'
}

test_transfers_inside_the_kernel() {
	run kanalyze list copies.krec -k file --filter 'api != plain' --json
	assert_jsonl 'map([.api, .op, .path[11:], .source_path[11:], .offset, .bytes, .errno] | map(. // "-") | join(" "))[]' 'copy_file_range copy c a 8192 1000 0
sendfile read a - 300 2000 0
splice write c - 0 2000 0
aio read a - 4096 512 0
aio write a - 0 0 9'
}
