# How -f finds the functions beneath a root without a wide stage, against function_graph.

source "$ROOT/tests/lib/calls.sh"

kernels 6.12+
time_limit 240

record_discovery() {
	callers open 1
	function_graph do_sys_openat2 callers open 40
	krec --list '*' >list
	krec -o open.krec -c --no-wide -f do_sys_openat2 -- callers open --for 10000
	krec -o again.krec -c --no-wide -f do_sys_openat2 --from open.krec -- callers open 100
}

test_what_lies_beneath_do_sys_openat2_is_found() {
	assert_true_tree open.krec do_sys_openat2 80
	run kanalyze stacktimes open.krec -f do_sys_openat2 --json
	# Some were probed late.
	# shellcheck disable=SC2016
	assert_json '.trees[0] as $root | any($root | recurse(.children[]); .live_calls < $root.calls)'
}

test_an_earlier_capture_gives_a_head_start() {
	assert_true_tree again.krec do_sys_openat2 80
}

record_without_kcore() {
	mount --bind /dev/null /proc/kcore
	defer umount /proc/kcore
	krec -o sampled.krec -c -F 499 --no-wide -f do_msgrcv -- msgq --for 3000 2>sampled.log
}

test_samples_alone_find_callees() {
	assert grep -q 'without /proc/kcore' sampled.log
	run kanalyze stacktimes sampled.krec -f do_msgrcv --json
	assert_json '.trees[0] | .method == "measured" and ([recurse(.children[])] | length) >= 4'
}

record_module() {
	modprobe null_blk
	defer rmmod null_blk
	krec -o module.krec -c --no-wide -f null_queue_rq -- directio /dev/nullb0 50 4096 0
}

test_modules_are_included() {
	run kanalyze list module.krec -k call --json
	assert_jsonl 'map(select(.name == "null_queue_rq" and .object == "null_blk")) | length' 50
	assert_jsonl 'any(.depth > 0 and .object == "null_blk")'
}

# The slower the machine, the longer it takes to save up for the first burst. A look at the
# capture during that burst would use up its hits, so the first comes well after the usual 8 to 12 s.
record_bursts() {
	msgq --for 240000 >/dev/null &
	defer kill $!
	krec -o boot.krec -- sh -c 'sleep 20; until kanalyze info boot.krec | grep -q ^Bursts; do sleep 8; done'
}

test_the_hottest_path_is_measured_unasked() {
	run kanalyze stacktimes boot.krec -f do_msgrcv --json
	assert_json '.trees | [(map(.method) | sort), .[0].evidence != null]' '[["measured","sampled"],true]'
	assert_json '.trees[] | select(.method == "measured") | .bursts and .calls >= 100 and .measured_share < 0.05'
	assert_between "$(json '[.trees[] | select(.bursts) | recurse(.children[]).name] | unique | length')" 10 100 functions
}
