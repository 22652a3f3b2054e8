# Planted causes of stalls, against what the stalled thread measured itself.

source "$ROOT/tests/lib/stalls.sh"

time_limit 240

record_mutex() {
	krec -o mutex.krec -c -- stalls mutex >mutex.txt
}

has_all_threads() { (($(find "/proc/$1/task" -mindepth 1 -maxdepth 1 | wc -l) == 12)); }

# A parked thread waits for 90% of the capture, which a slow guest's start-up would not leave it.
record_parked() {
	STALLS_ROUNDS=1000 stalls mutex >/dev/null &
	defer kill $!
	wait_until has_all_threads $!
	krec -o parked.krec -p $! -d 2s
}

record_others() {
	modprobe null_blk irqmode=2 completion_nsec=10000000 memory_backed=1 cache_size=64 gb=1
	defer rmmod null_blk
	mkfs.ext4 -q -E lazy_itable_init=0,nodiscard -N 64 -J size=4 -b 4096 /dev/nullb0 32M
	mkdir -p /scratch/slow
	mount /dev/nullb0 /scratch/slow
	defer umount /scratch/slow
	krec -o others.krec -e +locks,files -- sh -c 'stalls fsync /scratch/slow/log >fsync; stalls mmap >mmap; stalls spin >spin'
}

test_a_holder_that_sleeps() {
	assert_sleeping_holder mutex.krec mutex.txt
}

test_parked_threads_are_idle() {
	assert_parked_are_idle parked.krec
}

test_mmap_lock() {
	assert_lock_first others.krec mmap mmap_lock
	run kanalyze top others.krec -k lock --by lock --filter 'comm == victim' --json
	assert_json '.rows[0].lock' mmap_lock
}

test_two_spinners_on_one_cpu() {
	assert_rival_first others.krec spin
}

test_an_fsync_is_data_journal_and_flush() {
	local stalled_ns
	read -r _ _ stalled_ns <fsync
	run kanalyze explain others.krec -k file --filter 'op == sync' -t "$(cut -d' ' -f2 fsync)" --json
	assert_json '.chain.causes[0:3] | map(.cause) | sort' '["data write on nullb0","flush on nullb0","journal write on nullb0"]'
	# Twenty times: one write of data, the journal's blocks and then its commit, and two flushes.
	assert_between "$(json '.chain.causes[] | select(.cause | startswith("data")).total_ns')" 180e6 400e6
	assert_near "$(json '.chain | .total_ns - .running_ns')" "$stalled_ns" 10 "time held up"
	assert_json '.chain.path | any(.[].children[]; .comm // "" | startswith("jbd2"))'
}

test_a_completion_is_the_waker_and_workers_are_idle() {
	# The program itself comes from the host, by 9p.
	run kanalyze top others.krec -k offcpu --by reason,waker --json \
		--filter 'comm == victim && state == D && duration > 5ms && reason == io && !(stack has "p9_*")'
	assert_json '[.rows[].waker | sub("^(?<name>jbd2|kworker).*"; "\(.name)")] - ["kworker"] | sort' '["[I/O completion]","jbd2"]'
	run kanalyze top others.krec -k offcpu --by state,reason --idle --json
	assert_json '[.rows[] | select(.state == "I").reason]' '["idle"]'
}
