# shellcheck shell=bash
# Noisy workloads, with and without a planted regression.
source "$ROOT/tests/lib/call_scripts.sh"

# tree FILE SEED CALLS [PLANT]: root calls left, which calls leaf, and then right.
tree() {
	awk -v seed="$2" -v calls="$3" -v plant="${4-}" '
		function pass(ns) { return "+" int(ns * scale * (0.5 + rand())) }
		BEGIN {
			srand(seed)
			if (plant == "unprobed") print "0 function id=4 live=0 name=leaf"
			for (i = 0; i < calls; i++) {
				scale = exp(rand() * rand())
				print "+10us > root 0\n" pass(300), "> left 1"
				if (plant == "unprobed")
					print pass(1600), "< left 1"
				else
					print pass(300), "> leaf 2\n" pass(plant == "leaf" ? 1500 : 1000),
						"< leaf 2\n" pass(300), "< left 1"
				print pass(100), "> right 1"
				if (plant == "wait")
					print "+1 switch_out state=SLEEPING stack=root;nap;schedule\n+3us wakeup waker=2\n+1 switch_in"
				print pass(4000), "< right 1\n" pass(300), "< root 0"
			}
		}' | calls_capture "$1" calls,sched
}

# profile FILE SEED SECONDS [EXTRA]: samples of 60 functions; f20 has EXTRA more of a CPU.
profile() {
	awk -v seed="$2" -v ticks="$(($3 * 100))" -v extra="${4:-0}" 'BEGIN {
		srand(seed)
		for (i = 0; i < ticks; i++) {
			if (rand() < 0.8)
				print i * 10 "ms sample period_ns=10ms stack=main;f" int(60 * rand() ^ 3)
			if (rand() < extra)
				print i * 10 "ms sample period_ns=10ms stack=main;f20"
		}
		print ticks * 10 "ms end"
	}' | capture "$1" cpu
}

# disk FILE COUNT GAP READ WRITE: pairs of requests that take those times.
disk() {
	awk -v count="$2" -v gap="$3" -v read="$4" -v write="$5" 'BEGIN {
		print "0 device device=1 disk=1 name=sda logical_bytes=512 physical_bytes=512"
		for (i = 1; i <= 2 * count; i++)
			print "+" gap " io_issue device=1 bytes=4096 request=" i, "op=" (i % 2 ? "READ" : "WRITE") \
				"\n+" (i % 2 ? read : write) " io_done request=" i
	}' | capture "$1" block
}

test_the_same_workload_is_no_clear_change_at_any_length() {
	local seed
	tree tree.krec 100 1000
	profile cpu.krec 100 20
	for seed in 1 2 3 4 5 6 7 8; do
		tree other.krec "$seed" $((seed * 300))
		run kanalyze diff tree.krec other.krec -f root --json
		assert_json '[.changed, (.rows | length), .differences]' '[false,4,[]]'
		profile other.krec "$seed" $((seed * 5))
		run kanalyze diff cpu.krec other.krec --json
		assert_json '[.changed, (.rows | map(.verdict) | unique)]' '[false,["unclear"]]'
	done
	run kanalyze diff cpu.krec other.krec
	assert_stdout '^No clear change\.$'
}

test_a_planted_function_comes_first_and_its_callers_are_not_blamed() {
	tree before.krec 1 2000
	tree after.krec 2 3000 leaf
	run kanalyze diff before.krec after.krec -f root --json
	assert_json '.rows | map(select(.verdict != "unclear") | [.name, .verdict, .per])' \
		'[["root;left;leaf","slower","call"]]'
	# 500 ns times the mean of exp(UV), which is 1.318.
	assert_json '.rows[0] | .name == "root;left;leaf" and .low_ns < 659 and .high_ns > 659'
	assert_json '.totals[0] | [.name, .before_count, .after_count]' '["root",2000,3000]'
	assert_json '(.rows | map(.after_total_ns) | add) == .totals[0].after_total_ns'
	run kanalyze diff after.krec before.krec
	assert_stdout '^The largest decrease: root;left;leaf, from 1\... us to 1\... us for each call'
	run kanalyze diff before.krec after.krec -f root --threshold '80 %' --json
	assert_json .changed false
}

test_a_new_wait_has_its_own_row() {
	tree before.krec 1 500
	tree after.krec 2 500 wait
	run kanalyze diff before.krec after.krec -f root --json
	assert_json '.rows[0] | [.name, .verdict, .after_ns]' '["root;right;[blocked in nap]","new",3000]'
}

test_a_probe_on_one_side_is_no_change() {
	tree before.krec 1 2000
	tree after.krec 2 2000 unprobed
	run kanalyze diff before.krec after.krec -f root --json
	assert_json '[.changed, (.rows | map(.name) | sort)]' '[false,["root","root;left","root;right"]]'
	assert_json 'any(.notes[]; test("one side only.*leaf"))'
}

test_a_planted_hot_spot_comes_first() {
	profile before.krec 1 20
	profile after.krec 2 45 0.1
	run kanalyze diff before.krec after.krec --json
	assert_json '.rows[0] | [.kind, .name, .verdict, .low_ns < 1e8, .high_ns > 1e8]' \
		'["cpu","f20","more",true,true]'
	assert_json '.rows[1].verdict' unclear

	run kanalyze diff before.krec after.krec --flame
	assert_stdout '<title>f20 \+[0-9]+% [^<]*</title><rect [^>]*fill="#f06e64"'
	assert_stdout '<title>f0 [-+][0-9]% [^<]*</title><rect [^>]*fill="#(..)\1\1"'
	run kanalyze diff after.krec before.krec --flame
	assert_stdout '<title>f20 -[0-9]+% [^<]*</title><rect [^>]*fill="#69a0eb"'
}

test_a_graph_of_calls_is_call_for_call() {
	tree before.krec 1 1000
	tree after.krec 2 4000 leaf
	run kanalyze diff before.krec after.krec -f root --flame
	assert_stdout '<title>leaf \+[45][0-9]% '
	assert_stdout '<title>right [-+][0-4]% '
}

test_latency_and_load_are_told_apart() {
	disk before.krec 500 10ms 100us 200us
	disk slow.krec 1500 10ms 100us 600us
	disk busy.krec 1500 2ms 100us 200us
	run kanalyze diff before.krec slow.krec -k io --by device,op --json
	assert_json '.rows | map([.device, .op, .verdict, .before_ns, .after_ns])' \
		'[["sda","write","slower",200000,600000],["sda","read","unclear",100000,100000]]'
	run kanalyze diff before.krec busy.krec -k io --csv
	assert_stdout '^write,more,second,'
	run kanalyze diff before.krec slow.krec -k io --filter 'op == read' --json
	assert_json .changed false

	mkdir runs
	cp before.krec runs/1.krec
	CAPTURE_HOST=other disk runs/2.krec 500 10ms 100us 200us
	run kanalyze diff runs - --json <before.krec
	assert_json '[.changed, .rows[0].before_count, .before.duration_ns / .after.duration_ns]' '[false,1000,2]'
}

test_too_few_spans_give_no_interval() {
	disk before.krec 1 1ms 100us 200us
	disk after.krec 1 1ms 900us 900us
	run kanalyze diff before.krec after.krec --json
	assert_json .changed false
}

test_differences_of_kernel_and_settings_are_named() {
	profile before.krec 1 2
	capture after.krec cpu,sched <<-'END'
		0 fact key=kernel value=6.13.0
		0 coverage source=sched live=1 threshold_ns=1ms
		2s end
	END
	run kanalyze diff before.krec after.krec --json
	assert_json '.differences | map([.setting, .before, .after])' \
		'[["kernel","6.12.0-test","6.13.0"],["source sched","off","on, from 1.00 ms"]]'
	assert_json 'any(.notes[]; test("one side only.*offcpu"))'
	run kanalyze diff before.krec after.krec --flame
	assert_stdout 'differ in kernel: 6.12.0-test before, 6.13.0 after'
}

test_what_cannot_be_compared_is_refused() {
	profile cpu.krec 1 1
	disk io.krec 10 1ms 1ms 1ms
	tree tree.krec 1 10
	assert_exit 2 kanalyze diff cpu.krec
	assert_exit 2 kanalyze diff cpu.krec cpu.krec cpu.krec
	assert_exit 2 kanalyze diff cpu.krec cpu.krec --threshold nan
	assert_exit 2 kanalyze diff cpu.krec cpu.krec --flame --json
	assert_exit 1 kanalyze diff cpu.krec io.krec
	assert_stderr 'no source in common'
	assert_exit 1 kanalyze diff cpu.krec io.krec -k io
	assert_stderr 'no io spans in cpu.krec'
	assert_exit 1 kanalyze diff cpu.krec io.krec --flame
	assert_stderr 'krec -e \+cpu'
	assert_exit 1 kanalyze diff tree.krec cpu.krec -f root
	assert_stderr 'krec -f'
	assert_exit 1 kanalyze diff cpu.krec io.krec --time 500ms,
	assert_stderr 'io.krec: --time lies outside'
}

# service FILE SEED REQUESTS_IN_10MS PLANNING [ENTRY]: 20 s in which each request takes 1 ms to run
# and PLANNING ms to plan, both spread over 40 leaves.
service() {
	awk -v seed="$2" -v each="$3" -v planning="$4" -v entry="${5:-simple}" '
		function work(ms, path) {
			if (rand() < ms / 10)
				print "+1us sample period_ns=10ms stack=main;" entry ";" path int(40 * rand())
		}
		BEGIN {
			srand(seed)
			for (i = 0; i < 2000 * each; i++) {
				print int(i * 10000 / each) "us request role=SERVER service=db exchange=" i + 1
				work(planning, "plan_query;planner;step")
				work(1, "execute;node")
				print "+100us reply exchange=" i + 1
			}
			print "20s end"
		}' | capture "$1" cpu,net
}

test_a_call_path_whose_leaves_are_all_small_comes_first() {
	service before.krec 1 4 0.25
	service after.krec 2 4 0 prepared
	run kanalyze diff before.krec after.krec --json
	assert_json '.rows[0] | [.name, .verdict, .inclusive, .after_count]' '["plan_query;planner","gone",true,0]'
	assert_near "$(json '.rows[0].before_ns')" 100000000 20 'planning in each second'
	assert_json '.verdict[0] | test("^The largest decrease: cpu plan_query;planner with its callees")'
	assert_json '[.rows[] | select(.name == "execute" or .name == "main")]' '[]'
	run kanalyze diff after.krec before.krec
	assert_stdout '^cpu +plan_query;planner;\* +new'
}

test_per_request_more_load_is_no_change() {
	service before.krec 1 2 0.5
	service busier.krec 2 5 0.5
	service dearer.krec 3 1 3
	run kanalyze diff before.krec busier.krec --json
	assert_json '.totals[] | select(.kind == "cpu").verdict' more
	run kanalyze diff before.krec busier.krec --per response --json
	assert_json '[.changed, (.rows | map(.per) | unique)]' '[false,["response"]]'
	assert_json 'any(.notes[]; test("each response span: 4,000 before, and 10,000 after"))'
	run kanalyze diff before.krec dearer.krec -k cpu --per response --json
	assert_json '.rows[0] | [.name, .verdict, .low_ns < 2.5e6, .high_ns > 2.5e6]' '["plan_query;planner","more",true,true]'
	run kanalyze diff before.krec busier.krec --per response --flame
	assert_stdout '<title>execute [-+][0-9]% '

	assert_exit 1 kanalyze diff before.krec busier.krec --per syscall
	assert_stderr 'no syscall spans in before.krec'
	assert_exit 2 kanalyze diff before.krec busier.krec --per cpu,response
}

# waits FILE COUNT DURATION [ONE_IN LONG_DURATION]: 10 s with so many waits, evenly spread.
waits() {
	awk -v count="$2" -v usual="$3" -v one_in="${4:-0}" -v long="${5-}" 'BEGIN {
		for (i = 0; i < count; i++)
			print int(i * 1e7 / count) "us switch_out state=DISK stack=main;flush;schedule\n+" \
				(one_in && i % one_in == 0 ? long : usual) " wakeup waker=2\n+1 switch_in"
		print "10s end"
	}' | capture "$1" sched
}

test_longer_waits_that_add_up_to_less_are_a_decrease() {
	waits before.krec 1966 73us
	waits after.krec 28 214us
	run kanalyze diff before.krec after.krec -k offcpu --json
	assert_json '.rows[0] | [.verdict, .per, .impact_ns < 0]' '["less","second",true]'
	assert_json '.verdict | map(test("^The largest decrease"))' '[true]'
	run kanalyze diff after.krec before.krec -k offcpu --json
	assert_json '.rows[0] | [.verdict, .impact_ns > 0]' '["more",true]'

	waits closed.krec 970 146us
	run kanalyze diff before.krec closed.krec -k offcpu --json
	assert_json '.rows[0] | [.verdict, .impact_ns < 0]' '["slower",true]'
	assert_json '.verdict[0] | test("though the total stayed about the same")'
}

test_a_tail_that_the_mean_hides() {
	waits before.krec 4000 200us
	waits after.krec 4000 160us 25 1200us
	run kanalyze diff before.krec after.krec -k offcpu --json
	assert_json '.rows[0] | [.verdict, .per, .tail_verdict, .before_p99_ns, .after_p99_ns]' \
		'["slower","p99","slower",200000,1200000]'
	waits faster.krec 4000 50us 25 1200us
	run kanalyze diff before.krec faster.krec -k offcpu
	assert_stdout '^The largest decrease: .* its 99th percentile went from 200 us to 1.20 ms'
}
