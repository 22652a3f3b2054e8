# shellcheck shell=bash
# What perf, trace-cmd and blktrace record here, against their own reports of it.

kernels newest
# A guest of its own, since these tools leave tracing off and debugfs mounted.
guest plain --memory 2G

tracing_mount() {
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
}

record_others() {
	local tracer work='directio /dev/vda 30 4096 512; directio --read /dev/vda 10 8192 0; sleep 0.3'
	tracing_mount
	grep -i '^[0-9a-f]* [tw] ' /proc/kallsyms >kallsyms
	perf record -q -N --no-bpf-event -o machine.data -a -g -m 512 -e cpu-clock/period=5000000/ -e sched:sched_switch,sched:sched_waking \
		-e block:block_getrq,block:block_rq_issue,block:block_rq_complete -- sh -c "$work"
	defer trace-cmd reset
	trace-cmd record -q -o graph.dat -b 20000 -p function_graph -g do_msgrcv -e sched:sched_switch -e sched:sched_waking \
		sh -c 'msgq 50; sleep 0.3' >/dev/null
	trace-cmd reset
	blktrace /dev/vda >/dev/null &
	tracer=$!
	defer sh -c "kill $tracer 2>/dev/null || :"
	wait_until test -e vda.blktrace.0
	sh -c "$work; dd if=/dev/zero of=/dev/vda bs=4k count=300 conv=fsync status=none"
	kill -TERM $tracer
	wait $tracer
	chmod a+r machine.data graph.dat vda.blktrace.*
}

perf_script() {
	perf script -f -i machine.data --kallsyms kallsyms -G "$@" 2>/dev/null
}

kind_count() { # CAPTURE KIND OPTIONS...
	kanalyze list "$1" -k "${@:2}" --idle --json 2>/dev/null | wc -l
}

test_perf_totals_equal_its_own() {
	local event
	run kanalyze import machine.data --kallsyms kallsyms -o perf.krec
	perf_script -F event >events
	assert_eq $(($(kind_count perf.krec cpu) + $(kind_count perf.krec cpu-idle))) "$(grep -c cpu-clock events)"
	assert_eq "$(kind_count perf.krec cpu --filter 'comm == swapper')" 0
	for event in sched:sched_switch sched:sched_waking block:block_rq_issue; do
		assert_eq "$(kind_count perf.krec $event)" "$(grep -c $event events)" $event
	done
	assert_same <(kanalyze list perf.krec -k block:block_rq_issue --json | jq -r .args) \
		<(perf_script -F event,trace | sed -n 's/^ *block:block_rq_issue: //p')
}

test_perf_gives_requests_and_waits() {
	run kanalyze import machine.data --kallsyms kallsyms -o perf.krec
	run kanalyze list perf.krec -k io --filter 'op == write && stack has blkdev_write_iter' --json
	assert_jsonl '[length, (map([.comm, .bytes, .sector % 8, .partial == true]) | unique)]' '[30,[["directio",4096,1,false]]]'
	run kanalyze list perf.krec -k offcpu --filter 'comm == sleep && stack has do_nanosleep' --idle --json
	assert_between "$(jsonl '.[0].duration_ns')" 299000000 400000000
}

test_function_graph_has_the_counts_and_times_of_trace_cmd() {
	run kanalyze import graph.dat -o graph.krec
	trace-cmd report -N -R -i graph.dat >lines
	awk '/funcgraph_exit/ && / depth=0 / {
		for (i = 1; i <= NF; i++) if (split($i, pair, "=") == 2) value[pair[1]] = pair[2]
		print "0x" value["rettime"] "-0x" value["calltime"] }' lines | while read -r difference; do echo $((difference)); done >durations
	run kanalyze list graph.krec -k call --filter 'depth == 0 && name == do_msgrcv' --json
	assert_eq "$(jsonl length)" "$(wc -l <durations)"
	assert_near "$(jsonl 'map(.duration_ns) | add')" "$(jq -s add durations)" 1
	assert_eq "$(kind_count graph.krec call)" "$(grep -c funcgraph_entry lines)"
	assert_eq "$(kind_count graph.krec sched:sched_switch)" "$(grep -c ' sched_switch: ' lines)"
	run kanalyze stacktimes graph.krec -f do_msgrcv
	assert_stdout 'ipcperms'
	assert_stdout "function_graph's own cost is not known"
}

test_blktrace_totals_equal_blkparse() {
	run kanalyze import vda -o disk.krec
	run kanalyze list disk.krec -k io --filter 'bytes > 0' --json
	assert_same <(json '"\(.sector) \(.bytes)"' | sort) <(blkparse -q -i vda -a issue -f '%S %N\n' | grep '^[0-9]* [1-9]' | sort)
	assert_jsonl 'map(select(.comm == "directio") | [.device, .op, .partial == true]) | [length, unique]' \
		'[40,[["vda","read",false],["vda","write",false]]]'
	run kanalyze ioalign disk.krec
	assert_stdout '^Nothing was judged'
	run kanalyze ioalign disk.krec --filter 'comm == directio' --boundary 4096 --json
	assert_json '[.rows[].misaligned] | add' 30
}

test_a_cut_recording_gives_its_good_part_or_a_refusal() {
	local file size status
	cat vda.blktrace.* >disk.bin
	for file in machine.data graph.dat disk.bin; do
		size=$(stat -c %s $file)
		# Odd sizes, since a cut between two of blktrace's records cannot be seen.
		for size in 13 201 $((size / 2 | 1)) $((size - 9)); do
			head -c $size $file >short
			rm -f short.krec
			status=0
			kanalyze import short -o short.krec 2>message || status=$?
			assert_eq $status 3 "$size bytes of $file: $(<message)"
			[[ ! -e short.krec ]] || assert_match "$(kanalyze info short.krec 2>&1)" 'damage|cut'
		done
	done
}
