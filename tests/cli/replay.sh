# shellcheck shell=bash
# Events become the right spans.
source "$ROOT/tests/lib/captures.sh"

spans() {
	run kanalyze list "$1" -k "$2" --sort time --json "${@:3}"
}

test_a_threads_spans_add_up_to_its_lifetime() {
	capture a.krec sched <<-'END'
		1ms task=1 wakeup waker=3 target_cpu=1
		2ms cpu=1 switch_in
		4ms switch_out state=RUNNABLE
		7ms switch_in
		11ms switch_out state=DISK stack="vfork;wait_for_vfork;schedule_timeout;schedule;__schedule"
		16ms cpu=0 wakeup waker=3
		22ms switch_in
		29ms task_end
		40ms end
	END
	spans a.krec oncpu,offcpu,runq
	assert_jsonl 'map("\(.kind) \(.duration_ns / 1e6) \(.cpu)") | join(",")' \
		'runq 1 1,oncpu 2 1,runq 3 1,oncpu 4 1,offcpu 5 1,runq 6 0,oncpu 7 0'
	assert_jsonl 'any(.partial)' false
	assert_jsonl '.[4] | [.name, .state, .waker, .waker_tid]' '["wait_for_vfork","D","gamma",200]'
}

test_a_wakeup_that_races_ahead_of_the_switch_is_no_sleep() {
	capture a.krec sched <<-'END'
		1ms task=1 switch_in
		2ms cpu=1 wakeup waker=2
		3ms cpu=0 switch_out state=SLEEPING
		5ms switch_in
		6ms task_end
	END
	spans a.krec oncpu,offcpu,runq
	assert_jsonl 'map([.kind, .duration_ns / 1e6, .partial])' \
		'[["oncpu",2,false],["runq",2,false],["oncpu",1,false]]'
}

test_sleeps_across_the_edges_are_clipped_and_marked() {
	mkcapture >a.krec <<-'END'
		carry task=1 task pid=1 tid=1 comm=before
		carry thread_found state=SLEEPING
		carry task=2 task pid=2 tid=2 comm=across
		carry thread_found state=IDLE
		3ms task=1 wakeup context=IRQ
		4ms switch_in
		6ms switch_out state=SLEEPING
		10ms end
	END
	spans a.krec offcpu
	assert_jsonl 'map([.comm, .state, .time_ns / 1e6, .duration_ns / 1e6, .partial, .waker])' \
		'[["before","S",0,3,true,"[irq]"],["across","I",0,10,true,null],["before","S",6,4,true,null]]'
	run kanalyze top a.krec -k offcpu --by comm --idle --json
	assert_json '.rows | map([.count, .partial_count, .total_ns / 1e6, .p50_ns, .max_ns])' \
		'[[1,1,10,null,null],[2,2,7,null,null]]'
}

test_the_idle_task_is_no_waiter() {
	capture a.krec sched <<-'END'
		0 task=9 task flags=2 comm=swapper/0
		1ms switch_out state=RUNNABLE
		2ms switch_in
		2ms task=0 switch_out state=RUNNABLE
		3ms end
	END
	spans a.krec oncpu,offcpu,runq
	assert_jsonl length 0
}

test_a_span_keeps_the_name_with_which_it_opened() {
	capture a.krec sched <<-'END'
		1ms task=1 switch_in
		2ms task process=1 pid=100 tid=100 comm=renamed cgroup=/new
		3ms switch_out state=RUNNABLE
		4ms end
	END
	spans a.krec oncpu,runq
	assert_jsonl 'map([.comm, .cgroup])' '[["alpha","/a"],["renamed","/new"]]'
}

test_a_thread_whose_switch_was_lost_stops_when_its_cpu_is_taken() {
	capture a.krec sched <<-'END'
		1ms task=1 switch_in
		3ms task=2 switch_in
		9ms end
	END
	spans a.krec oncpu
	assert_jsonl 'map([.comm, .duration_ns / 1e6, .partial])' '[["alpha",2,true],["beta",6,true]]'
}

test_a_run_whose_start_was_withheld_is_no_wait() {
	capture a.krec sched <<-'END'
		1ms task=1 switch_in
		2ms switch_out state=RUNNABLE
		2ms task=2 switch_in
		40ms task=1 switch_in ran_ns=35ms
		40ms switch_out state=SLEEPING
		50ms switch_in ran_ns=4ms
		50ms switch_out state=RUNNABLE
		52ms switch_in ran_ns=9ms
		52ms switch_out state=RUNNABLE
		55ms switch_in ran_ns=1ms
		55ms switch_out state=UNSEEN
		60ms end
	END
	spans a.krec oncpu,offcpu,runq --filter 'comm == alpha && duration > 0'
	assert_jsonl 'map("\(.kind) \(.duration_ns / 1e6) \(.partial)") | join(",")' \
		'oncpu 1 false,runq 3 true,oncpu 35 true,offcpu 6 true,oncpu 4 true,oncpu 2 true,runq 2 true'
	assert_stderr 'Runs whose start is missing.*: 4'
	spans a.krec oncpu --filter 'comm == beta'
	assert_jsonl 'map([.duration_ns / 1e6, .partial])' '[[3,true]]'
	spans a.krec oncpu,runq --time 10ms,45ms
	assert_jsonl 'map([.kind, .duration_ns / 1e6])' '[["oncpu",30]]'
}

test_loss_marks_the_spans_that_it_touches_and_is_a_warning() {
	capture a.krec sched <<-'END'
		1ms task=1 switch_in
		2ms switch_out state=SLEEPING
		3ms loss source=sched cause=RING count=7 total=7 duration_ns=1ms
		5ms wakeup
		6ms switch_in
		7ms task_end
	END
	spans a.krec oncpu,offcpu,runq
	assert_jsonl 'map(.partial)' '[false,true,false,false]'
	assert_stderr 'warning: a.krec lost events: 7 of sched'
	run kanalyze latency a.krec -k offcpu --json
	assert_json '.loss | [.events, .damaged_chunks, .complete]' '[7,0,true]'
	run kanalyze top a.krec -k offcpu
	assert_stdout 'Warning: a.krec lost events'
}

test_programs_run_from_exec_to_exec_or_exit() {
	capture a.krec cpu <<-'END'
		0 task=3 exec process=2 flags=UNDER_WAY path=/sbin/old
		1ms task=1 exec process=1 path=/bin/sh args="sh\x00-c\x00a b\x00"
		2ms exec process=1 path=/bin/false args="false\x00" flags=ARGS_CUT
		5ms process_exit process=1 status=256
		6ms task=3 process_exit process=2 status=9
	END
	spans a.krec exec
	assert_jsonl 'map([.name, .args, .duration_ns / 1e6, .status, .partial])' \
		'[["old",null,6,137,true],["sh","sh -c a b",1,null,false],["false","false [cut]",3,1,false]]'
}

test_nested_interrupts_count_once_and_declined_ones_never() {
	capture a.krec kwork <<-'END'
		1ms interrupt_enter context=SOFTIRQ name=BLOCK
		2ms interrupt_enter context=IRQ name=other
		2ms interrupt_exit context=IRQ declined=1
		2ms interrupt_enter context=IRQ name=disk
		4ms interrupt_exit context=IRQ
		6ms interrupt_exit context=SOFTIRQ
	END
	run kanalyze top a.krec -k irq,softirq --json
	assert_json '.rows | map([.name, .total_ns / 1e6])' '[["BLOCK",3],["disk",2]]'
}

test_bursts_stay_out_of_profiles_and_percentiles() {
	capture a.krec cpu,sched <<-'END'
		1ms sample period_ns=1ms stack=calm
		1ms switch_in
		2ms switch_out state=RUNNABLE
		3ms burst active=1
		3ms switch_in
		4ms sample period_ns=1ms stack=probed
		8ms switch_out state=RUNNABLE
		9ms burst active=0
	END
	run kanalyze folded a.krec
	assert_eq "$(<"$STDOUT")" 'alpha;calm 1'
	assert_stderr 'Samples left out.*: 1\.'
	run kanalyze top a.krec -k oncpu --json
	assert_json '.rows[0] | [.count, .burst_count, .total_ns, .max_ns]' '[2,1,6000000,1000000]'
	run kanalyze top a.krec -k cpu --bursts --json
	assert_json '.rows | length' 2
}

# Three threads that switch, sleep, rename themselves and make nested calls, for 300 ms.
busy_script() {
	echo '0 function id=1 live=1 flags=ROOT name=outer'
	echo '0 function id=2 live=1 name=inner'
	echo '0 task=3 exec process=2 path=/bin/gamma'
	local round task
	for round in $(seq 100); do
		for task in 1 2 3; do
			if ((round > 1)); then
				echo "+100us cpu=$((task % 2)) task=$task wakeup waker=$((task % 3 + 1))"
				echo '+100us switch_in'
				echo '+100us call_exit function=2 level=4'
				echo "+100us root_exit function=1 level=0 ret=$round"
			else
				echo "+400us task=$task switch_in"
			fi
			echo "+100us task process=$task pid=$task tid=$task comm=name$((round / 7))"
			echo "+100us sample period_ns=1ms stack=main;work$((round % 5))"
			echo '+100us root_enter function=1 level=0'
			echo '+100us call_enter function=2 level=4'
			echo "+200us switch_out state=SLEEPING stack=outer;inner;schedule"
		done
	done
}

test_seeking_gives_what_a_full_pass_gives() {
	busy_script | capture a.krec cpu,sched,calls --chunk-events 50 --segment-events 120
	local window
	for window in 100ms,130ms 50.05ms,50.95ms '201.35ms,' ,7ms 12:00:00.15Z,12:00:00.16Z; do
		spans a.krec all --time $window --fields kind,name,id,parent,partial,time,duration,comm,waker,ret,self
		assert_jsonl 'length > 5'
		cp "$STDOUT" sought
		spans <(cat a.krec) all --time $window --fields kind,name,id,parent,partial,time,duration,comm,waker,ret,self
		assert_same sought "$STDOUT"
	done
}

test_windows_are_half_open_and_add_up() {
	busy_script | capture a.krec cpu,sched,calls --chunk-events 50 --segment-events 120
	local window total=0 samples=0
	for window in ,100.6ms 100.6ms,200ms '200ms,'; do
		run kanalyze top a.krec -k cpu,oncpu,offcpu,runq --by kind --time $window --json
		total=$((total + $(json '[.rows[].total_ns] | add')))
		samples=$((samples + $(json '.rows[] | select(.kind == "cpu").count')))
	done
	assert_eq $samples 300
	run kanalyze top a.krec -k cpu,oncpu,offcpu,runq --interval 7ms --json
	assert_json '[.rows[].total_ns] | add' $total
	run kanalyze top a.krec -k oncpu,offcpu,runq --by tid --interval 10ms --time 10ms,290ms --json
	assert_json '[.rows[].total_ns] | unique' '[10000000]'
}

test_ids_and_parents_agree_between_reports() {
	busy_script | capture a.krec cpu,sched,calls
	run kanalyze list a.krec -f inner --json
	jsonl 'map(.id) | sort' >calls
	spans a.krec offcpu
	jsonl 'map(.parent) | sort' >parents
	assert_same calls parents
	assert_jsonl 'map(.id) | unique | length' 300
}

test_damage_costs_only_its_own_time() {
	busy_script | capture a.krec cpu,sched,calls --chunk-events 50 --segment-events 120
	spans a.krec oncpu,offcpu,runq --fields kind,time,duration,partial
	cp "$STDOUT" whole
	printf 'XXXXXXXX' | dd of=a.krec bs=1 seek=$(($(stat -c %s a.krec) / 2)) conv=notrunc status=none
	assert_exit 3 kanalyze list a.krec -k oncpu,offcpu,runq --json --fields kind,time,duration,partial
	assert_stderr 'a.krec is damaged'
	assert_jsonl 'map(select(.partial | not)) | length > 800'
	assert_eq "$(grep '"partial":false' "$STDOUT" | grep -cvxFf whole)" 0 'spans that never happened'
	assert_exit 3 kanalyze top a.krec -k oncpu --time ,10ms --json
	assert_json '.loss | .damaged_chunks > 0 and (.complete | not)'
}

test_the_output_is_the_same_on_any_number_of_threads() {
	busy_script | capture a.krec cpu,sched,calls --chunk-events 50
	kanalyze list a.krec -k all --json -j 0 >none
	kanalyze list a.krec -k all --json -j 4 >four
	assert_same none four
}
