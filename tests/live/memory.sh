# Faults, reclaim, throttling and OOM kills, against /proc/vmstat and memory.events.
source "$ROOT/tests/lib/cgroups.sh"
source "$ROOT/tests/lib/memory.sh"
source "$ROOT/tests/lib/peers.sh"

kernels newest

assert_first_finding() { # CAPTURE TYPE TITLE
	run kanalyze findings "$1" --json
	assert_json '.findings[0] | [.severity, .type]' "[\"problem\",\"$2\"]"
	assert_match "$(json '.findings[0].title')" "$3"
}

record_faults() {
	filesystem_make /tmp/files
	dd if=/dev/zero of=/tmp/files/data bs=1M count=2 oflag=direct status=none
	pages 1 1 >/dev/null
	cgroup_make reader
	krec -o faults.krec -c -- "${IN_CGROUP[@]}" reader pages 2 1 /tmp/files/data >faults
	cp /sys/fs/cgroup/reader/memory.stat faults.stat
}

test_faults_on_a_file_are_on_by_default() {
	assert_eq "$(count_of faults.krec fault 'reason == file && path == "/tmp/files/data"')" 512
	assert_eq "$(<faults) $(value_in faults.stat pgmajfault)" '512 512'
	run kanalyze list faults.krec -k fault --filter 'path == "/tmp/files/data"' --json
	assert_jsonl '.[1].address - .[0].address' 4096
	run kanalyze folded faults.krec -k fault --user
	assert_stdout '^pages;.*main'
}

record_swap() {
	# Its writes complete at once. Where they lag, so small a cgroup can run out of memory.
	modprobe null_blk gb=1 memory_backed=1 irqmode=0
	defer rmmod null_blk
	mkswap -q /dev/nullb0 65536
	swapon /dev/nullb0
	defer swapoff /dev/nullb0
	cgroup_make small memory.max 4M
	cp /proc/vmstat swap.before
	# A cgroup's limits are read once its first task has been written, which takes a moment.
	krec -o swap.krec -c -e +memory -- bash -c '"$@" >swapped; sleep 2' - "${IN_CGROUP[@]}" small pages 6 3
	cp /proc/vmstat swap.after
	cat /sys/fs/cgroup/small/memory.{events,stat} >swap.events
}

test_swap_and_reclaim_agree_with_the_kernels_counts() {
	# The program counts only those of its loop.
	assert_between "$(count_of swap.krec fault 'reason == swap && comm == pages')" "$(<swapped)" "$(value_in swap.events pgmajfault)"
	assert_near "$(count_of swap.krec fault 'cgroup == "/small"')" "$(value_in swap.events pgmajfault)" 1
	assert_near "$(count_of swap.krec fault 'comm == pages')" $(($(value_in swap.after pgmajfault) - $(value_in swap.before pgmajfault))) 10
	assert_near "$(count_of swap.krec reclaim 'reason == cgroup')" "$(value_in swap.events max)" 1
	assert_eq "$(count_of swap.krec fault 'duration == 0')" 0
	assert_first_finding swap.krec memory '^pages .* short of memory under the limit of cgroup /small \(memory.max, 4'
}

record_limits() {
	cgroup_make soft memory.high 4M
	krec -o high.krec -c -- "${IN_CGROUP[@]}" soft timeout 2 pages 16 1 || true
	cp /sys/fs/cgroup/soft/memory.events high.events
	cgroup_make hard memory.max 8M
	krec -o oom.krec -c -- "${IN_CGROUP[@]}" hard pages 32 1 || true
	cp /sys/fs/cgroup/hard/memory.events oom.events
}

test_memory_high_reclaims_and_throttles() {
	assert_near "$(count_of high.krec reclaim 'reason == high')" "$(value_in high.events high)" 2
	run kanalyze top high.krec -k reclaim --by reason --json
	assert_json '.rows[0] | .reason == "throttled" and .total_ns > 1e9'
	assert_first_finding high.krec memory 'cgroup /soft \(memory.high, 4'
}

test_an_oom_kill_names_its_victim() {
	run kanalyze list oom.krec -k oom --json
	assert_jsonl 'map([.comm, .reason, .cgroup, .sender])' '[["pages","cgroup","/hard","pages"]]'
	assert_jsonl length "$(value_in oom.events oom_kill)"
	assert_between "$(jsonl '.[0].bytes')" 6e6 11e6
	assert_first_finding oom.krec oom '^pages .* killed for lack of memory under .*cgroup /hard'
}

# A database whose table is larger than its cgroup's memory.
record_database() {
	filesystem_make /tmp/files
	sqlite3 /tmp/files/db 'pragma journal_mode=off; create table t as select zeroblob(3900) as b from generate_series(1, 3000)' >/dev/null
	sync
	dd if=/tmp/files/db iflag=nocache count=0 status=none
	cgroup_make db memory.max 6M
	krec -o db.krec -c -- "${IN_CGROUP[@]}" db sqlite3 /tmp/files/db \
		'pragma cache_size=10; select sum(length(cast(b as text))) from generate_series(1, 9000) join t on t.rowid = value * 1237 % 3000' >/dev/null
}

test_a_database_under_a_memory_limit() {
	assert_first_finding db.krec memory '^sqlite3 .* cgroup /db \(memory.max, 6'
	assert_json '.findings[0].text | test("again that had been reclaimed.*From the same cause: sqlite3.* waited for the disk vda")'
}

record_dirty() {
	modprobe null_blk gb=1 irqmode=2 completion_nsec=30000000 hw_queue_depth=1 max_sectors=256
	defer rmmod null_blk
	defer sysctl -q vm.dirty_ratio=20 vm.dirty_background_ratio=10
	sysctl -q vm.dirty_bytes=2000000 vm.dirty_background_bytes=500000
	krec -o dirty.krec -c -e +files -- dd if=/dev/zero of=/dev/nullb0 bs=64k count=130 status=none
}

test_a_writer_held_back_for_dirty_pages() {
	local asleep_ns queued_ns
	run kanalyze top dirty.krec -k reclaim --by reason,device,path --json
	assert_json '.rows | map([.reason, .device, .path])' '[["dirty","nullb0","/dev/nullb0"]]'
	# A pause lasts until the writer has a CPU again.
	asleep_ns=$(kanalyze top dirty.krec -k offcpu --filter 'stack has "balance_dirty_pages*"' --by kind --json | jq '.rows[0].total_ns')
	queued_ns=$(kanalyze top dirty.krec -k runq --during 'kind == reclaim' --by kind --json | jq '.rows[0].total_ns')
	assert_near "$(json '.rows[0].total_ns')" $((asleep_ns + queued_ns)) 10
	assert_first_finding dirty.krec dirty '^dd .* held back for dirty pages of nullb0'
	run kanalyze explain dirty.krec -k file --filter 'op == write' --json
	assert_json '.chain.causes[0] | [.type, .cause]' '["memory","held back until dirty pages were written"]'
}

test_the_examples_for_peers_give_rows() {
	assert_peer_examples faults.krec '-k fault'
	assert_peer_examples oom.krec '-k oom'
}
