# An exit, a return or a completion closes only the span that it belongs to.
source "$ROOT/tests/lib/pairs.sh"
time_limit 300

record_every_kind() {
	krec -o kinds.krec -e all -f do_msgrcv --max-functions 6 -- sh -c '
		taskset -c 0 msgq 100 & taskset -c 0 msgq 100
		directio /dev/vda 40 4096 0
		for i in 1 2 3 4; do env env fileops /scratch/data; connects; done
		wait' >/dev/null
}

test_dropped_events_invent_no_span() {
	assert_thinning_is_safe kinds.krec cpu,oncpu,offcpu,runq,io,call,exec,syscall,file,irq,softirq,work,tcp
}

# Where a program is preempted inside fentry, the kernel skips it for the others on that CPU.
record_skipped_by_fentry() {
	krec -o fentry.krec -c -f do_msgrcv --depth 0 --backend fentry -- \
		taskset -c 0 sh -c 'msgq 10000 & msgq 10000 & msgq 10000; wait' 2>fentry.log
}

test_what_fentry_skips_is_counted() {
	run kanalyze stacktimes fentry.krec -f do_msgrcv --json
	assert_json '.trees[0].calls <= 30000 and .trees[0].calls + .loss.events >= 30000'
	assert_json '.trees[0].children' '[]'
	assert_one_account fentry.krec fentry.log
}

record_sleepers_beyond_return_probes() {
	krec -o kprobe.krec -c -f do_msgrcv --depth 0 --backend kprobe -- msgq --sleepers 200 50 >/dev/null 2>kprobe.log
}

test_unmatched_entries_are_in_the_account() {
	run kanalyze stacktimes kprobe.krec -f do_msgrcv --json
	assert_json '[.trees[0].calls + .trees[0].partial_calls, .trees[0].calls + .loss.events]' '[200,200]'
	assert_one_account kprobe.krec kprobe.log
}

# On one CPU and in real time, the survey of threads fills the ring before it can be read.
record_crowded_start() {
	unshare --ipc msgq --sleepers 2000 600000 >asleep &
	defer kill -KILL $!
	wait_until test -s asleep
	chrt -f 1 taskset -c 0 krec -o crowd.krec -e sched --buffer 256k -p $! -d 200ms 2>crowd.log
}

test_what_is_lost_before_the_start_is_in_the_account() {
	assert grep -q 'did not fit' crowd.log
	assert_one_account crowd.krec crowd.log
}
