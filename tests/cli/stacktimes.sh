# shellcheck shell=bash
# Call trees, from calls whose every time is known.
source "$ROOT/tests/lib/call_scripts.sh"

test_calls_merge_into_one_tree() {
	for _ in 1 2 3; do one_call; done | calls_capture a.krec
	tree root
	assert_eq "$(nodes)" 'root:3:3000:1200 left:3:1200:900 leaf:3:300:300 right:3:600:600'
	assert_json '.trees[0] | [.method, .corrected_total_ns, .children[0].share]' '["measured",null,0.4]'
	run kanalyze stacktimes a.krec -f root
	assert_stdout '^\| `-leaf +3 +300 ns +300 ns +100 ns +100 ns +10.0%$'
	assert_stdout 'no calibration'
	run kanalyze stacktimes a.krec -f root --csv
	assert_stdout '^leaf,2,"root;left",measured,3,,300,300,'
	tree root --depth 1 --sort self
	assert_eq "$(nodes)" 'root:3:3000:1200 left:3:1200:900 right:3:600:600'
}

test_an_inner_function_can_be_the_root() {
	one_call | calls_capture a.krec
	tree left
	assert_eq "$(nodes)" 'left:1:400:300 leaf:1:100:100'
	run kanalyze stacktimes a.krec -f left
	assert_stdout 'only beneath another measured function'
}

test_self_times_of_a_single_call_add_up_to_its_total() {
	{
		one_call -11 -2
		one_call 7 0xffff888000001000
		one_call
	} | calls_capture a.krec
	run kanalyze stacktimes a.krec -f root -s 2
	assert_eq "$(awk '/Elapsed ns:/ { sum += $NF } /^Total ns:/ { printf "%d=%d ", sum, $3; sum = 0 }' "$STDOUT")" \
		'1000=1000 1000=1000 '
	assert_stdout '^    -> leaf$'
	assert_stdout '^<- root = -11 \(EAGAIN\) +Elapsed ns: 400$'
	assert_stdout '<- left = -2 \(ENOENT\) '
	assert_stdout '<- left = 0xffff888000001000 '
	assert_stdout '<- leaf = true '
	assert_stdout '<- right +Elapsed'
}

test_slowest_calls_and_a_tree_for_each_group() {
	local ns
	for ns in 300 900 100 700 500; do
		printf '%s\n' '+1us > root 0' "+$ns < root 0 $((ns > 600 ? -4 : 0))"
	done | calls_capture a.krec
	tree root -s 3 --slowest
	assert_json '[.trees[0].single_calls[].total_ns]' '[900,700,500]'
	tree root --by ret
	assert_json '.trees | map([.ret, .calls, .total_ns])' '[[-4,2,1600],[0,3,900]]'
	run kanalyze stacktimes a.krec -f root --by ret
	assert_stdout '^ret = -4 \(EINTR\)$'
}

test_recursion_counts_each_call_and_the_time_once() {
	calls_capture a.krec <<-'END'
		1us > root 0
		+100 > root 1
		+100 > other 2
		+100 < other 2
		+100 < root 1
		+100 < root 0
	END
	tree root
	assert_eq "$(nodes)" 'root:1:500:200 root:1:300:200 other:1:100:100'
	assert_json '.trees[0].recursive_calls' 1
	tree sys:other
	assert_eq "$(nodes)" 'other:1:100:100'
	run kanalyze top a.krec -k call --json
	assert_json '.rows | map([.name, .count, .total_ns, .self_ns])' '[["root",2,500,400],["other",1,100,100]]'
}

test_clones_merge_under_their_plain_name() {
	calls_capture a.krec <<-'END'
		0 function id=6 live=1 flags=ROOT name=root
		1us > root 0
		+100 < root 0
		+100 > late 0
		+200 < late 0
	END
	tree root
	assert_eq "$(nodes)" 'root:2:300:300'
}

test_a_call_is_split_by_where_its_time_went() {
	calls_capture a.krec <<-'END'
		1us > root 0
		+100 > left 1
		+100 interrupt_enter context=IRQ name=disk
		+10 > other irq0
		+20 < other irq0
		+20 interrupt_exit context=IRQ
		+100 switch_out state=SLEEPING stack=root;left;nap;schedule
		+5000 wakeup waker=3
		+700 cpu=1 switch_in
		+100 < left 1
		+100 < root 0
	END
	tree root
	assert_eq "$(nodes)" 'root:1:6250:200 left:1:6050:6050'
	assert_json '.trees[0].children[0] | [.own_cpu_ns, .children_ns, .interrupt_ns, .runq_ns, .blocked_ns]' '[300,0,50,700,5000]'
	assert_json '.trees[0].children[0].waits[0] | [.type, .waker, .place]' '["blocked","gamma","nap"]'
	run kanalyze stacktimes a.krec -f root
	assert_stdout 'blocked in nap, woken by gamma'
	assert_stdout '0.8% in interrupts, 11.2% waiting for a CPU, 80.0% blocked'
	refute_stdout 'interrupt disk'
	run kanalyze stacktimes a.krec -f root --waits
	assert_stdout '\[interrupt disk\] +1 +50 ns'
	tree other
	assert_eq "$(nodes)" 'other:1:20:20'
	# Those switches are not all that the thread made.
	assert_exit 1 kanalyze top a.krec -k offcpu
}

test_threads_and_idle_cpus_keep_their_own_trees() {
	calls_capture a.krec <<-'END'
		1us cpu=0 task=0 > root 0
		+100 cpu=1 > root 0
		+100 cpu=2 task=1 > root 0
		+100 task=2 > root 0
		+100 cpu=0 task=0 < root 0
		+200 cpu=1 < root 0
		+200 cpu=3 task=1 < root 0
		+200 task=2 < root 0
	END
	run kanalyze list a.krec -k call --json
	assert_jsonl 'map([.duration_ns, .partial])' '[[400,false],[500,false],[600,false],[700,false]]'
}

test_probe_cost_is_taken_out_and_noise_is_marked() {
	{
		echo '0 calibration inside_ns=90 outside_ns=30 noise_ns=20'
		one_call
	} | calls_capture a.krec
	tree root
	assert_json '[.trees[] | recurse(.children[]) | [.corrected_total_ns, .corrected_self_ns, .under_noise]]' \
		'[[550,250,false],[190,180,false],[10,10,true],[110,110,false]]'
	run kanalyze stacktimes a.krec -f root
	assert_stdout 'leaf .* ~10 ns'
	assert_stdout '^Where the corrected time went: 45.5% running the function itself, 54.5% running those'
}

test_the_correction_leaves_waits_alone_and_no_caller_below_its_callees() {
	calls_capture a.krec <<-'END'
		0 calibration inside_ns=50 outside_ns=400
		1us > root 0
		+10 > left 1
		+250 < left 1
		+10 switch_out state=RUNNABLE
		+1000 switch_in
		+10 < root 0
	END
	tree root
	assert_json '.trees[0] | [.corrected_total_ns, .corrected_cpu_ns, .corrected_self_ns]' '[1200,200,1000]'
}

test_the_recorders_turn_on_the_cpu_is_a_cost_of_measuring() {
	calls_capture a.krec <<-'END'
		0 calibration inside_ns=10
		1us > root 0
		+100 switch_out state=RUNNABLE
		+1000 switch_in recorder_ns=700
		+100 > left 1
		+100 switch_out state=RUNNABLE
		+2000 switch_in recorder_ns=9000
		+100 < left 1
		+100 < root 0
	END
	tree root -s 1
	assert_json '.trees[0] | [.total_ns, .runq_ns, .recorder_ns, .corrected_total_ns, .corrected_self_ns]' \
		'[3500,1000,2700,780,590]'
	assert_json '.trees[0] | [.children[0], .single_calls[0]] | map(.corrected_total_ns)' '[190,780]'
}

# preempted RECORDER_NS: the kernel reports the switch 300 ns before the thread's last call ends.
preempted() {
	calls_capture a.krec <<-END
		0 calibration inside_ns=10 outside_ns=0
		0 call_path id=2 stack=preempt_schedule;__schedule
		1us > root 0
		+500 > left 1 2
		+100 < left 1
		+100 switch_out state=RUNNABLE
		+100 > right 1 1
		+200 < right 1
		+5000 switch_in recorder_ns=$1
		+100 > left 1 2
		+100 < left 1
		+500 > leaf 1 9
		+100 < leaf 1
		+100 < root 0
	END
	tree root
}

test_a_wait_begins_after_the_calls_that_end_a_switch() {
	preempted 0
	assert_json '.trees[0] | [.total_ns, .runq_ns, .own_cpu_ns, .corrected_cpu_ns]' '[6900,5000,1400,1850]'
}

test_the_schedulers_work_for_the_recorder_is_a_cost_of_measuring() {
	preempted 5300
	assert_json '.trees[0] | [.corrected_total_ns, .corrected_self_ns, .corrected_median_ns]' '[1180,1090,1180]'
	run kanalyze list a.krec -f root --json
	assert_json '[.corrected_ns, .corrected_self_ns]' '[1180,1090]'
}

test_a_wide_probe_costs_its_steps_of_lookup() {
	{
		echo '0 calibration inside_ns=10 outside_ns=20'
		echo '0 function id=2 live=1 name=left lookup_steps=10'
		echo '0 probing wide=1 rough=1 step_ps=3500'
		one_call
		echo '+1us probing wide=0'
		one_call
	} | calls_capture a.krec
	run kanalyze list a.krec -f root --json
	assert_jsonl 'map(.corrected_ns)' '[865,900]'
}

test_interrupts_that_only_met_the_probes_are_told() {
	calls_capture a.krec <<-'END'
		0 calibration inside_ns=900
		1us > root 0
		+500 interrupt_enter context=IRQ name=tick
		+900 interrupt_exit context=IRQ
		+500 < root 0
	END
	run kanalyze latency a.krec -f root --json
	assert_json '.groups[0].corrected_total_ns' 1000
	assert_json '.notes | any(test("about 81% of their corrected time"))'
	tree root
	assert_json '.trees[0].corrected_total_ns' 190
}

test_a_calibration_that_exceeds_the_calls_is_a_warning() {
	{ echo '0 calibration inside_ns=200 outside_ns=200' && one_call; } | calls_capture a.krec
	for command in stacktimes latency top; do
		run kanalyze $command a.krec -f root
		assert_stdout 'corrected times are too low'
	done
	{ echo '0 calibration inside_ns=140 outside_ns=150' && one_call; } | calls_capture a.krec
	run kanalyze stacktimes a.krec -f root
	refute_stdout 'too low'
}

test_a_late_probe_says_how_many_calls_it_saw() {
	calls_capture a.krec <<-'END'
		1us > root 0
		+1000 < root 0
		+1us > root 0
		+100 function id=6 live=1 name=late
		+100 > late 1
		+100 > leaf 2
		+100 < leaf 2
		+100 < late 1
		+500 < root 0
		+1us > root 0
		+100 > late 1
		+500 < late 1
		+400 < root 0
	END
	tree root
	assert_eq "$(nodes)" 'root:3:3000:2200 late:2:800:700 leaf:1:100:100'
	assert_json '.trees[0].children[0] | [.live_calls, (.share * 1000 | round)]' '[1,267]'
	assert_json .never_fired '["left","other","right"]'
	run kanalyze stacktimes a.krec -f root
	assert_stdout 'never fired.*inlined.*: left, other, right'
}

test_calls_cut_by_the_edges_are_counted_apart() {
	{
		printf '%s\n' '1us < left 1' '+100 < root 0'
		one_call
		printf '%s\n' '+1us > root 0' '+1us interrupt_enter context=IRQ' '+4us end'
	} | calls_capture a.krec
	tree root
	assert_json '.trees[0] | [.calls, .total_ns, .partial_calls, .partial_ns]' '[1,1000,2,5000]'
	run kanalyze latency a.krec -f root --json
	assert_json '.groups[0] | [.count, .partial_count, .min_ns, .max_ns]' '[1,2,1000,1000]'
}

test_missed_events_break_a_tree_but_not_its_duration() {
	{
		printf '%s\n' '1us > root 0' '+100 > left 1' '+100 > right 1' '+100 < right 1' '+100 < root 0'
		printf '%s\n' '+1us > root 0' '+100 > leaf 2' '+100 < leaf 2' '+100 < root 0'
		echo '+1us > root 0'
		one_call
	} | calls_capture a.krec
	tree root
	assert_json '.trees[0] | [.calls, .total_ns, .broken_calls, .partial_calls]' '[1,1000,2,1]'
	assert_json .missed_exits '["left (1)","root (1)"]'
	run kanalyze latency a.krec -f root --json
	assert_json '.groups[0] | [.count, .min_ns]' '[3,300]'
}

test_ring_loss_leaves_trees_out_and_shedding_does_not() {
	{
		echo '0 coverage source=calls live=1 one_in=10'
		printf '%s\n' '1us > root 0' '+10 loss source=calls cause=RING count=2 total=2' '+90 < root 0'
		printf '%s\n' '+1us > root 0' '+10 loss source=calls cause=SHED count=5 total=5' '+190 < root 0'
	} | calls_capture a.krec
	tree root
	assert_json '[.trees[0].total_ns, .trees[0].partial_calls, .loss.shed, .coverage.sources.calls.one_in]' '[200,1,5,10]'
	run kanalyze stacktimes a.krec -f root
	assert_stdout 'one in 10'
	assert_stdout '5 of calls \(left out whole'
}

test_a_call_that_a_burst_leaves_open_ends_where_it_was_last_seen() {
	calls_capture a.krec <<-'END'
		10ms burst active=1
		10ms function id=6 live=1 flags=ROOT|BURST name=late
		11ms > late 0
		12ms > leaf 1
		13ms < leaf 1
		20ms function id=6 live=0 flags=ROOT|BURST name=late
		30ms burst active=0
		25s end
	END
	run kanalyze list a.krec -k call --filter 'name == late' --json
	assert_jsonl 'map([.duration_ns, .partial])' '[[2000000,true]]'
	run kanalyze top a.krec -k call --time 21s,24s --json
	assert_json .rows '[]'
}

test_a_burst_is_never_shown_as_the_whole() {
	calls_capture a.krec <<-'END'
		10ms burst active=1
		10ms function id=6 live=1 flags=ROOT|BURST name=late
		11ms > late 0
		12ms < late 0
		20ms function id=6 live=0 flags=ROOT|BURST name=late
		20ms burst active=0
		1s end
	END
	tree late
	assert_json '.trees[0] | [.calls, .bursts, .measured_share]' '[1,true,0.01]'
	run kanalyze stacktimes a.krec -f late
	assert_stdout 'in bursts, for 10.0 ms of 1.00 s \(1.0%\).*not of the whole'
	run kanalyze top a.krec -k call
	assert_stdout 'a sample, not the whole'
}

test_a_call_with_very_many_children_is_exact() {
	{
		printf '%s\n' '1us > root 0' '+10 > left 1'
		awk 'BEGIN { for (i = 0; i < 300000; i++) print "+1 > right 2\n+1 > leaf 3\n+2 < leaf 3\n+1 < right 2" }'
		printf '%s\n' '+10 < left 1' '+10 < root 0'
	} | calls_capture a.krec
	tree root -s 1
	assert_eq "$(nodes)" 'root:1:1500030:20 left:1:1500010:300010 right:300000:1200000:600000 leaf:300000:600000:600000'
	assert_json '[.trees[0].single_calls[0] | recurse(.children[])] | [(map(.self_ns) | add), length < 200000]' '[1500030,true]'
}

sampled_capture() {
	calls_capture a.krec cpu,sched,calls <<-'END'
		1ms sample period_ns=1ms stack=main;work
		2ms sample period_ns=1ms stack=main;work;step;work
		3ms sample period_ns=1ms stack=main;work;asm_sysvec_apic_timer_interrupt;tick
		4ms sample period_ns=1ms stack=main;elsewhere
		5ms switch_out state=DISK stack=main;work;step;io_schedule;schedule
		9ms wakeup waker=2
		9ms switch_in
		10ms > root 0
		11ms < root 0
	END
}

test_a_function_that_was_not_probed_is_estimated() {
	sampled_capture
	run kanalyze stacktimes - -f work --json < <(cat a.krec)
	assert_eq "$(nodes)" 'work:null:7000000:2000000 step:null:5000000:4000000 work:null:1000000:1000000'
	assert_json '.trees[0] | [.method, .samples, .interrupt_ns, .children[0].blocked_ns]' '["sampled",3,1000000,4000000]'
	run kanalyze stacktimes a.krec -f work -f root
	assert_stdout '^work: an ESTIMATE'
	assert_stdout '^root: 1 measured call$'
}

test_without_a_function_it_lists_those_on_offer() {
	sampled_capture
	run kanalyze stacktimes a.krec --json
	assert_json '.trees[:3] | map([.name, .method])' '[["root","measured"],["main","sampled"],["work","sampled"]]'
	assert_json '.stacks | length' 4
}

test_a_probed_function_that_was_never_called_says_so() {
	one_call | calls_capture a.krec
	run kanalyze stacktimes a.krec -f other
	assert_stdout 'No calls of other'
	assert_stdout 'never fired.*: other'
}
