# shellcheck shell=bash
# One whole-machine recording with every source, and the examples of docs/peers.md on it.
source "$ROOT/tests/lib/peers.sh"

source "$ROOT/tests/lib/sources.sh"

guest plain

sources_workload() {
	echo "$PPID" >recorder
	oddcalls >abi || true
	connects >connections
	bpfruns 777
	cat /etc/passwd >/dev/null
	grep virtio /proc/interrupts >interrupts.before
	directio /dev/vda 50 4096 0
	grep virtio /proc/interrupts >interrupts.after
	# This queues one work item for each CPU.
	echo 1 >/proc/sys/vm/stat_refresh
	(
		echo "$BASHPID" >/sys/fs/cgroup/passing/cgroup.procs
		exec perf stat -x, -o truth -e page-faults,context-switches -- churn 600
	)
	rmdir /sys/fs/cgroup/passing
}

record_everything() {
	ip link set lo up
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir /sys/fs/cgroup/passing
	export -f sources_workload
	bpfruns krec -o all.krec -e all -f vfs_read --depth 0 --counters task-clock,page-faults,context-switches \
		--bpf-prog ID -- bash -ec sources_workload
}

record_named_events() {
	krec -o named.krec -c -e 'signal:*,kmem:kmalloc' --sample page-faults -f vfs_read --args --depth 0 \
		--span query=syscalls:sys_enter_read,syscalls:sys_exit_read -- sh -c 'cat /etc/passwd; :' >/dev/null
}

record_an_idle_live_view() {
	script -qec 'krec -q -o - -e syscalls -d 2s | kanalyze list - -k syscall' /dev/null </dev/null >idle
}

test_odd_calls() {
	assert_odd_calls all.krec abi
	run kanalyze dump all.krec
	assert_stdout 'syscall_layouts.*kernel'
	refute_stdout 'fact.*syscall_layouts.*built-in'
}

test_nothing_feeds_on_its_own_calls() {
	run kanalyze top all.krec -k syscall --by pid --json
	assert_json ".rows | length > 5 and all(.pid != $(<recorder))"
	assert grep -q ' CALL' idle
	refute grep -qE '^ +[0-9.]+ .* (krec|kanalyze) ' idle
}

test_connects_have_their_addresses_and_outcomes() {
	run kanalyze list all.krec -k tcp --json
	jsonl '.[] | "\(.name) \(.errno)"' >listed
	assert_same listed connections
	assert_jsonl 'map([.comm, .syscall, .partial]) | unique' '[["connects","connect",false]]'
	assert_jsonl 'map(.saddr) | unique' '["127.0.0.1","::1"]'
	assert_jsonl 'last.duration_ns >= 2e8'
}

test_interrupts_agree_with_the_kernels_count() {
	local counted
	counted=$(awk '/-req[.]/ { n += (FILENAME ~ /after/ ? 1 : -1) * ($2 + $3) } END { print n }' \
		interrupts.before interrupts.after)
	assert_between "$counted" 50 60
	run kanalyze top all.krec -k irq --filter 'name ~ "virtio*-req.*"' --by kind --json
	assert_json '.rows[0].count' "$counted"
}

test_softirqs_and_work_items_have_names_and_delays() {
	run kanalyze top all.krec -k work --value delay --filter 'name == refresh_vm_stats' --by cpu --json
	assert_json '.rows | map([.cpu, .count, .total_ns > 0]) | sort' '[[0,1,true],[1,1,true]]'
	run kanalyze list all.krec -k softirq --filter 'name == NET_RX' --json
	assert_jsonl 'length >= 6 and all(.delay_ns > 0 and .delay_ns < 5e9)'
}

test_a_removed_cgroup_keeps_its_waits_and_counters() {
	run kanalyze top all.krec -k offcpu --by comm,cgroup --filter 'comm == churn' --json
	assert_json '.rows | map(.cgroup)' '["/passing"]'
	run kanalyze counters all.krec --by cgroup --filter 'comm == churn' --json
	assert_json '.rows | map(.cgroup)' '["/passing"]'
	assert_near "$(json '.rows[0].page_faults')" "$(awk -F, '/page-faults/ { print $1 }' truth)" 2
	assert_near "$(json '.rows[0].context_switches')" "$(awk -F, '/context-switches/ { print $1 }' truth)" 2
}

test_another_program_has_runs_and_counters() {
	assert_program_runs all.krec 777
	assert_json '.rows[0] | .task_clock_ns > 0 and .page_faults == 0'
}

# shellcheck disable=SC2016 # the backquotes are Markdown's
test_every_example_for_peers_gives_rows() {
	ln -s all.krec read.krec
	assert_between "$(peer_examples '' | wc -l)" 25 100 'examples'
	# The files that cause those kinds run their examples.
	assert_peer_examples all.krec '^(?!.*-k (connection|retransmit|drop|overflow|reclaim|oom|fault))'
}
