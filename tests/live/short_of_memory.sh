# A whole machine that is short of memory.
source "$ROOT/tests/lib/memory.sh"
source "$ROOT/tests/lib/peers.sh"

kernels newest
guest plain --memory 640M

# The page cache fills memory, and then a program that keeps kswapd off its CPU asks for more.
record_machine_is_short() {
	taskset -p 1 "$(pgrep -x kswapd0)" >/dev/null
	echo 1 >/sys/kernel/tracing/events/vmscan/mm_vmscan_direct_reclaim_begin/enable
	krec -o direct.krec -e memory --buffer 1M -- sh -ec 'dd of=/dev/null bs=1M count=600 status=none
		taskset 1 chrt -f 1 pages 100 1; sysctl -q vm.compact_memory=1' </dev/vda >/dev/null
	cat /proc/vmstat >vmstat
	cat /sys/kernel/tracing/trace >trace
}

test_direct_reclaim_and_compaction() {
	local stalls
	# The machine's count also has krec's own threads, which are never recorded.
	stalls=$(grep -c '^ *pages-.*direct_reclaim_begin' trace)
	assert_near "$(grep -c direct_reclaim_begin trace)" "$(value_in vmstat 'allocstall_.*')" 10
	assert_eq "$(count_of direct.krec reclaim 'reason == direct && comm == pages')" "$stalls"
	assert_between "$(count_of direct.krec reclaim 'reason == compaction && stack has "sysctl_compaction_handler"')" 1 4
	assert_peer_examples direct.krec '-k reclaim'
}
