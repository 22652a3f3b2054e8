# shellcheck shell=bash
# Which figures about calls come first: corrected ones, medians, the better evidence, a screenful.
source "$ROOT/tests/lib/call_scripts.sh"

# Corrected, a call takes 550 ns of its 1,000.
calibrated_calls() {
	echo '0 calibration inside_ns=90 outside_ns=30'
	for _ in $(seq "$1"); do one_call 0; done
}

test_every_report_shows_corrected_times_and_says_so() {
	local command
	{
		calibrated_calls 30
		for _ in 1 2 3 4; do printf '%s\n' '+1us > root 0' '+1ms < root 0'; done
	} | calls_capture a.krec
	for command in stacktimes latency top explain; do
		run kanalyze $command a.krec -f root
		assert_stdout '550 ns'
		assert_stdout 'corrected'
		refute_stdout '1\.00 us'
	done
	run kanalyze stacktimes a.krec -f root --raw
	assert_stdout '^root .* 1\.00 us'
	run kanalyze latency a.krec -f root --value duration
	assert_stdout '1\.00 us'
	run kanalyze flame a.krec -f root --filter 'duration < 1ms'
	assert_stdout '16\.5 us'
}

test_released_keys_stay_as_measured() {
	calibrated_calls 2 | calls_capture a.krec
	run kanalyze latency a.krec -f root --json
	assert_json '.groups[0] | [.p50_ns, .total_ns, .corrected_p50_ns, .corrected_total_ns]' '[1000,2000,550,1100]'
	run kanalyze top a.krec -f root --json
	assert_json '.rows[0] | [.total_ns, .self_ns, .corrected_total_ns, .corrected_self_ns]' '[2000,800,1100,500]'
	run kanalyze list a.krec -f root --json
	assert_jsonl '.[0] | [.duration_ns, .corrected_ns]' '[1000,550]'
}

test_dearer_probes_are_no_change() {
	calibrated_calls 40 | calls_capture a.krec
	{
		echo '0 calibration inside_ns=190 outside_ns=30'
		for _ in $(seq 40); do
			printf '%s\n' '+1us > root 0' '+200 > left 1 9' '+200 > leaf 2 9' '+200 < leaf 2' '+200 < left 1' \
				'+100 > right 1 9' '+300 < right 1' '+200 < root 0'
		done
	} | calls_capture b.krec
	run kanalyze diff a.krec b.krec -f root
	assert_stdout 'corrected'
	refute_stdout 'slower'
}

test_rows_are_in_the_order_of_corrected_time() {
	calls_capture a.krec <<-'END'
		0 calibration inside_ns=100 outside_ns=100
		1us > root 0
		+100 > left 1 2
		+100 > leaf 2 3
		+110 < leaf 2
		+190 < left 1
		+100 > right 1 4
		+300 < right 1
		+200 < root 0
	END
	run kanalyze stacktimes a.krec -f root
	assert_eq "$(grep -oE -- '-(left|right)' "$STDOUT" | xargs)" '-right -left'
	run kanalyze stacktimes a.krec -f root --raw
	assert_eq "$(grep -oE -- '-(left|right)' "$STDOUT" | xargs)" '-left -right'
}

test_probes_in_an_interrupt_are_taken_out() {
	calls_capture a.krec <<-'END'
		0 calibration inside_ns=10
		1us > root 0
		+100 probe_cost cost_ns=40
		+0 interrupt_enter context=SOFTIRQ name=NET_RX
		+1000 probe_cost context=SOFTIRQ cost_ns=700
		+0 interrupt_exit context=SOFTIRQ
		+100 < root 0
	END
	tree root
	assert_json '.trees[0] | [.total_ns, .corrected_total_ns, .waits[0].corrected_total_ns]' '[1200,450,300]'
	run kanalyze list a.krec -f root --json
	assert_jsonl 'map(.corrected_ns)' '[450]'
}

test_calls_among_changing_probes_are_estimated() {
	{
		calibrated_calls 2
		printf '%s\n' '+1us probing changing=1' '+1us > root 0' '+9us < root 0' '+1us probing changing=0'
	} | calls_capture a.krec
	tree root
	assert_json '.trees[0] | [.calls, .unsettled_calls, .corrected_total_ns]' '[3,1,1650]'
	run kanalyze latency a.krec -f root --json
	assert_json '.groups[0] | [.max_ns, .corrected_max_ns]' '[9000,550]'
}

test_a_rough_correction_says_so() {
	local command
	{
		echo '0 probing wide=1 rough=1'
		calibrated_calls 2
	} | calls_capture a.krec
	for command in stacktimes latency top; do
		run kanalyze $command a.krec -f root
		assert_stdout '550 ns'
		assert_stdout '--no-wide --from a.krec'
	done
}

test_a_tail_call_costs_less() {
	calls_capture a.krec <<-'END'
		0 calibration inside_ns=100 outside_ns=100 tail_ns=30
		0 call_path id=2 tail=1
		1us > root 0
		+200 > left 1 2
		+200 < left 1
		+100 < root 0
	END
	tree root
	assert_json '.trees[0].corrected_total_ns' 230
}

# Nine tenths of the time on the CPU are probes, and so would not have been interrupted.
test_interrupts_that_fell_in_probes_by_chance_are_taken_out() {
	calls_capture a.krec <<-'END'
		0 calibration inside_ns=900
		1us > root 0
		+500 interrupt_enter context=SOFTIRQ name=NET_RX
		+2000 interrupt_exit context=SOFTIRQ
		+100 interrupt_enter context=IRQ name=timer
		+3000 interrupt_exit context=IRQ
		+0 interrupt_enter context=SOFTIRQ name=TIMER
		+1000 interrupt_exit context=SOFTIRQ
		+400 < root 0
	END
	tree root
	assert_json '.trees[0].waits | map([.name, .corrected_total_ns]) | sort' '[["NET_RX",2000],["TIMER",100],["timer",300]]'
}

test_a_mean_that_a_few_calls_decide_gets_a_warning() {
	{
		for _ in $(seq 99); do printf '%s\n' '+1us > root 0' '+100 < root 0'; done
		printf '%s\n' '+1us > root 0' '+1ms < root 0'
	} | calls_capture a.krec
	tree root
	assert_json '.trees[0] | [.mean_ns, .median_ns, .outlier_calls]' '[10099,100,1]'
	run kanalyze stacktimes a.krec -f root
	assert_stdout 'a few calls decide the mean. The slowest 1 of 100'
}

# burst_capture NS: 200 calls in a burst, the last of which takes NS, and 300 samples outside it.
burst_capture() {
	{
		printf '%s\n' '1ms burst active=1' '1ms function id=6 live=1 flags=ROOT|BURST name=late'
		for _ in $(seq 199); do printf '%s\n' '+1us > late 0' '+50 > leaf 1 2' '+50 < leaf 1' '+50 < late 0'; done
		printf '%s\n' '+1us > late 0' "+$1 < late 0" '+1us function id=6 live=0 flags=ROOT|BURST name=late' '+1us burst active=0'
		for _ in $(seq 300); do echo '+1ms sample period_ns=1ms stack=main;late;leaf'; done
	} | calls_capture a.krec cpu,sched,calls
}

test_the_better_evidence_leads() {
	burst_capture 150
	tree late
	assert_json '.trees | map([.method, .evidence != null])' '[["measured",true],["sampled",false]]'
	burst_capture 1ms
	tree late
	assert_json '.trees | map(.method)' '["sampled","measured"]'
	run kanalyze stacktimes a.krec -f late
	assert_stdout '^This is the better evidence: its 300 samples'
}

test_a_tree_is_a_screenful_unless_asked() {
	local i
	{
		for i in $(seq 80); do echo "+1ms sample period_ns=10ms stack=main;work;large$i"; done
		echo '+1ms sample period_ns=1ms stack=main;work;small'
	} | calls_capture a.krec cpu,sched
	run kanalyze stacktimes a.krec -f work
	assert_between "$(grep -c large "$STDOUT")" 40 49 rows
	assert_stdout '^Folded: 3. rows'
	run kanalyze stacktimes a.krec -f work -n 10
	assert_between "$(grep -c large "$STDOUT")" 5 9 rows
	run kanalyze stacktimes a.krec -f work -n 0
	assert_stdout small
	refute_stdout Folded
	tree work
	assert_json '.trees[0].children | length' 81
}

test_functions_of_one_name_are_listed_by_object() {
	printf '+1ms sample period_ns=1ms stack=/bin/%s!_start\n' one two | calls_capture a.krec cpu
	run kanalyze stacktimes a.krec
	assert_eq "$(grep -cE '_start.*(one|two)' "$STDOUT")" 2 rows
}
