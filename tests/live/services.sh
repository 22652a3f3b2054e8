# shellcheck shell=bash
# Services found by name or by unit, their requests, and the limits of their cgroups.

kernels newest

UNIT=/sys/fs/cgroup/system.slice/shop.service

# in_unit COMMAND...: starts it there, and sets SERVICE.
in_unit() {
	echo '+cpu +memory +io' >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $UNIT/main
	echo '+cpu +memory +io' >${UNIT%/*}/cgroup.subtree_control
	sh -c 'echo $$ >"$0/main/cgroup.procs"; exec "$@"' $UNIT "$@" >/dev/null &
	SERVICE=$!
	wait_until grep -q . $UNIT/main/cgroup.procs
}

unit_stop() {
	echo 1 >$UNIT/cgroup.kill
	wait "$SERVICE" || true
	wait_until rmdir $UNIT/main $UNIT
}

record_quota() {
	in_unit sha256sum /dev/zero
	defer unit_stop
	echo '20000 100000' >$UNIT/cpu.max
	echo 200M >$UNIT/memory.max
	krec -o quota.krec --unit shop -d 3s
	krec -o throttled.krec --unit shop.service -d 1s --filter 'reason == throttled'
}

test_a_unit_is_found_with_its_limits() {
	run kanalyze top quota.krec -k oncpu --by comm,cgroup --json
	assert_json '.rows | map([.comm, .cgroup])' '[["sha256sum","/system.slice/shop.service/main"]]'
	run kanalyze info quota.krec --json
	assert_json '.cgroups[] | select(.cgroup == "/system.slice/shop.service") | [.quota_ns, .period_ns, .memory_max_bytes]' \
		'[20000000,100000000,209715200]'
}

test_the_quota_is_the_first_finding() {
	run kanalyze findings quota.krec --json
	assert_json '.findings[0] | [.severity, .type, (.title | test("/system.slice/shop.service"))]' '["problem","quota",true]'
	assert_near "$(json '.findings[0].cost_ns / 1e9')" 2.4 20 'the time throttled'
	run kanalyze top throttled.krec -k runq --by reason,quota_cgroup --json
	assert_json '.rows | map([.reason, .quota_cgroup])' '[["throttled","/system.slice/shop.service"]]'
}

record_by_name() {
	cp "$(command -v sleep)" shop-worker
	./shop-worker 60 &
	defer kill $!
	krec -o named.krec --comm 'shop-*' -- sh -c './shop-worker 0.2; sleep 0.2'
	krec -o none.krec --comm nobody -d 100ms 2>none.log
	krec -o no_unit.krec --unit nothing -d 100ms 2>no_unit.log || true
}

test_processes_are_found_by_name_now_and_later() {
	run kanalyze list named.krec -k exec --json
	assert_jsonl 'map(.args) | sort' '["./shop-worker 0.2","./shop-worker 60"]'
	assert grep -q 'no process matched --comm' none.log
	assert grep -q "no unit 'nothing' is running" no_unit.log
}

record_slow_disk() {
	in_unit sh -c 'sleep 0.5; exec dd if=/dev/vda of=/dev/null bs=4k iflag=direct'
	defer unit_stop
	echo "$(</sys/block/vda/dev) riops=20" >$UNIT/io.max
	sleep 1
	krec -o io_max.krec --unit shop -d 3s
}

test_a_limit_on_io_is_named() {
	run kanalyze findings io_max.krec --json
	assert_json '.findings[0] | [.severity, .type, (.title + .text | test("io.max.*riops=20"))]' '["problem","io_limit",true]'
}

record_freezer() {
	in_unit sleep 60
	defer unit_stop
	# shellcheck disable=SC2016 # for the inner shell
	krec -o frozen.krec -c -- sh -c 'sh -c "echo \$\$ >$0/main/cgroup.procs; exec causes healthy" &
		sleep 1; echo 1 >$0/cgroup.freeze; sleep 1; echo 0 >$0/cgroup.freeze; wait' $UNIT
}

test_a_frozen_cgroup_is_named_a_stop() {
	run kanalyze findings frozen.krec --json
	assert_json '.findings[0] | [.severity, .type, (.text | test("freezer"))]' '["problem","stop",true]'
}

record_requests() {
	krec -o tcp.krec -c -e net -- answers tcp 10 50
	krec -o unix.krec -c -e net -- answers unix 10 50
}

test_each_request_is_timed_at_both_ends() {
	local family
	for family in tcp unix; do
		run kanalyze list $family.krec -k response --json
		assert_jsonl 'group_by(.role) | map([.[0].role, length, (map([.bytes, .partial]) | unique)])' \
			'[["client",10,[[100,false]]],["server",10,[[100,false]]]]'
		assert_jsonl '[(map(.name) | unique | length), all(.duration_ns >= 50e6)]' '[1,true]'
		assert_jsonl 'group_by(.role) | map(map(.duration_ns)) | transpose | all(.[0] >= .[1])'
	done
}

# Under emulation an exec is often preempted, while the end of its arguments is not yet known.
test_a_title_never_has_the_environment() {
	run kanalyze dump frozen.krec named.krec
	assert_stdout 'title="causes healthy"'
	refute_stdout 'title="[^"]*[A-Z]='
}
