# shellcheck shell=bash
# A cause is planted in 1% of some noisy calls, and must come first. With none, none is found.
source "$ROOT/tests/lib/call_scripts.sh"

# planted CAUSE [SEED]: 2,000 calls on any of three threads and four CPUs. Their parts vary by
# chance, all together and each alone, and some have a harmless interrupt.
planted() {
	awk -v cause="$1" -v seed="${2:-1}" '
		function pass(ns) { return "+" int(ns * scale * (0.8 + 0.4 * rand())) }
		BEGIN {
			srand(seed)
			for (i = 1; i <= 2000; i++) {
				slow = cause != "none" && i % 100 == 37
				scale = exp(rand() * rand()) * (slow && cause ~ /task|cpu|size/ ? 8 : 1)
				task = cause == "task" ? (slow ? 3 : 1 + i % 2) : 1 + int(3 * rand())
				cpu = cause == "cpu" ? (slow ? 3 : i % 3) : int(4 * rand())
				print "+10us cpu=" cpu " task=" task " > root 0"
				print pass(300), "> left 1"
				print pass(300), "> leaf 2"
				if (rand() < 0.1)
					print "+1 interrupt_enter context=IRQ name=tick\n+5 interrupt_exit context=IRQ"
				print pass(slow && cause == "child" ? 20000 : 300), "< leaf 2"
				print pass(300), "< left 1"
				for (n = slow && cause == "loop" ? 40 : 1; n; n--)
					print pass(10), "> right 1\n" pass(600), "< right 1"
				if (slow && cause == "wait")
					print "+1 switch_out state=SLEEPING stack=root;nap;schedule\n+30us wakeup waker=2\n+100 switch_in"
				if (slow && cause == "waits" && i % 200 == 37)
					print "+1 > right 1\n+1 switch_out state=SLEEPING stack=root;nap;schedule\n+30us wakeup waker=2\n+100 switch_in\n+1 < right 1"
				if (slow && cause == "waits" && i % 200 != 37)
					print "+1 switch_out state=SLEEPING stack=root;nap;schedule\n+40us wakeup waker=3\n+100 switch_in"
				if (slow && cause == "runq")
					print "+1 switch_out state=RUNNABLE\n+30us switch_in"
				if (slow && cause == "interrupt")
					print "+1 interrupt_enter context=SOFTIRQ name=NET_RX\n+30us interrupt_exit context=SOFTIRQ"
				print pass(slow && cause == "self" ? 20000 : 300), "< root 0", slow && cause == "size" ? 70000 + i : 64
			}
		}' | calls_capture a.krec
	run kanalyze explain a.krec -f root --json
}

first_cause() {
	json '.causes[0] | "\(.type) \(.subject)"'
}

test_a_slow_function_is_named_and_not_its_caller() {
	planted child
	assert_eq "$(first_cause)" 'child leaf'
	assert_json '[(.causes | length), .causes[0].share > 0.9, .count]' '[1,true,2000]'
	run kanalyze explain - -f root < <(cat a.krec)
	assert_stdout '^1\. leaf, under left, runs longer'
}

test_a_function_that_is_called_more() {
	planted loop
	assert_eq "$(first_cause)" 'child right'
	assert_json '.causes[0].description | test("called more: 40 times against 1")'
}

test_the_functions_own_time() {
	planted self
	assert_eq "$(first_cause)" 'self root'
}

test_a_wait_with_its_waker() {
	planted wait
	assert_eq "$(first_cause)" 'blocked nap'
	assert_json '.causes[0] | [.waker, .typical_spans]' '["beta",0]'
}

test_unlike_waits_in_one_kernel_function_are_two_causes() {
	planted waits
	assert_json '.causes | map(select(.type == "blocked" or .type == "runq").description)' \
		'["blocked in nap, under root, woken by gamma","blocked in nap, under right, woken by beta"]'
}

test_threads_that_had_one_id_are_explained_apart() {
	capture a.krec sched <<-'END'
		1s task=4 task process=4 pid=77 tid=77 comm=first
		1s switch_in
		1100ms task_end
		2s task=5 task process=5 pid=77 tid=77 comm=second
		2s switch_in
		2200ms switch_out state=DISK stack=main;io_schedule;schedule
		2500ms wakeup waker=2
		2500ms switch_in
		2500ms task_end
		3s end
	END
	run kanalyze explain a.krec -t 77 --json
	assert_json '[.chain, .later_chains[]] | map([.total_ns, .running_ns])' '[[100000000,100000000],[500000000,200000000]]'
	run kanalyze explain a.krec -t 77
	assert_stdout '^This thread \(second, from 2.000 s\) took 500 ms'
}

test_the_run_queue() {
	planted runq
	assert_eq "$(first_cause)" 'runq null'
}

test_an_interrupt() {
	planted interrupt
	assert_eq "$(first_cause)" 'interrupt NET_RX'
	assert_json '.causes | length' 1
}

test_a_task_is_named_once() {
	planted task
	assert_json '.causes | map([.type, .subject])' '[["comm","gamma"]]'
}

test_a_cpu() {
	planted cpu
	assert_json '.causes | map([.type, .subject])' '[["cpu",3]]'
}

test_a_size() {
	planted size
	assert_json '.causes | map([.type, .subject])' '[["ret",65536]]'
}

test_noise_alone_gives_no_cause() {
	local seed
	for seed in $(seq 10); do
		planted none "$seed"
		assert_json '[.causes, .slow.mean_ns > 1.5 * .typical.mean_ns]' '[[],true]'
	done
	run kanalyze explain a.krec -f root
	assert_stdout '^Found no cause'
}

test_too_few_or_equal_calls_give_no_cause() {
	for _ in $(seq 30); do
		printf '%s\n' '+1us > root 0' '+1us < root 0'
	done | calls_capture a.krec
	run kanalyze explain a.krec -f root
	assert_stdout 'Found no cause: the slowest are hardly slower'
	run kanalyze explain a.krec -f root --time ,10us
	assert_stdout 'Found no cause: it takes 20 calls'
}

test_other_kinds_are_explained_by_their_fields_and_interrupts() {
	local i
	for i in $(seq 500); do
		echo '+1us switch_in'
		if ((i % 100 == 0)); then
			printf '%s\n' '+1 interrupt_enter context=IRQ name=storm' '+50us interrupt_exit context=IRQ'
		fi
		echo "+$((1000 + i % 7)) switch_out state=SLEEPING"
		echo "+$((i % 100 == 50 ? 90000 : 1000 + i % 5)) wakeup waker=$((i % 100 == 50 ? 3 : 2))"
	done | capture a.krec sched
	run kanalyze explain a.krec -k oncpu --json
	assert_eq "$(first_cause)" 'interrupt storm'
	run kanalyze explain a.krec -k offcpu --json
	assert_json '.causes | map([.type, .subject])' '[["waker","gamma"]]'
}

test_the_chain_is_of_the_slow_calls_however_much_the_probes_cost() {
	run kanalyze explain "$ROOT/tests/frozen/linux-6.12.krec" -f do_msgrcv --json
	assert_json '[.slow.count, .chain.spans]' '[5,5]'
}
