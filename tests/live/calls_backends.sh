# The back ends against one another, and sets that only kprobe.multi can take.

source "$ROOT/tests/lib/calls.sh"

kernels 6.12+
time_limit 240

record_backends() {
	local backend
	for backend in fentry multi kprobe; do
		krec -o $backend.krec -c --backend $backend -f do_msgrcv --max-functions 12 -- \
			sh -c 'msgq 200; exec env msgq --sleepers 100 50' >/dev/null
	done
}

test_all_give_the_same_trees() {
	local backend
	for backend in fentry multi kprobe; do
		run kanalyze stacktimes $backend.krec -f do_msgrcv --filter 'tid == pid' --json
		assert_json '.trees[0].calls' 200
		tree_shape >$backend.shape
	done
	assert_between "$(wc -l <fentry.shape)" 4 13 paths
	assert_same fentry.shape multi.shape
	assert_same fentry.shape kprobe.shape
}

test_missed_exits_are_counted() {
	# Where the kernel preempts a probe, it skips that fentry program for whoever comes next.
	run kanalyze stacktimes fentry.krec -f do_msgrcv --json
	local lost
	lost=$(json .loss.events)
	assert_json ".trees[0] | .calls <= 300 and .calls + $lost >= 300 and .partial_calls <= $lost"
	[[ $KERNEL != 6.12 ]] || assert_json .loss.events 0
	run kanalyze stacktimes kprobe.krec -f do_msgrcv --json
	assert_json '.trees[0] | .partial_calls > 0 and .calls + .partial_calls + .broken_calls == 300'
	run kanalyze stacktimes multi.krec -f do_msgrcv --json
	assert_json '.trees[0] | [.calls, .partial_calls]' '[300,0]'
}

record_everything() {
	(ulimit -Sn 256 && krec -o all.krec -c -e calls -f '*' -- msgq 20 2>all.log)
}

test_every_function_at_once_hangs_nothing() {
	run kanalyze top all.krec -k call -n 100000 --json
	assert_json '.rows | length > 300'
	assert_json '.rows[] | select(.name == "do_msgrcv") | .count' 20
	assert_json .loss.complete
}

record_library_call() {
	krec -o both.krec -c --depth 0 -f "$BUILD/workloads/msgq:message_receive" -f do_msgrcv -- msgq 100
}

test_a_user_function_shows_the_kernel_beneath_it() {
	run kanalyze stacktimes both.krec -f message_receive --json
	assert_json '.trees[0] | [.calls, (recurse(.children[]) | select(.name == "do_msgrcv").calls)]' '[100,100]'
}

record_probed_twice() {
	krec -o outer.krec -c -e calls --depth 0 --backend fentry -f do_msgrcv -- \
		krec -o inner.krec -c -e calls --depth 0 -f do_msgrcv -- msgq 30
}

test_a_function_that_has_a_probe_takes_another() {
	run kanalyze stacktimes inner.krec -f do_msgrcv --json
	assert_json '.trees[0].calls' 30
}
