# shellcheck shell=bash
# `top -k exec --tree`, on a build whose times are known.
source "$ROOT/tests/lib/captures.sh"

# make runs cc through a subshell that never execs; later, another program gets the id of cc.
build() {
	capture a.krec "${1:-sched}" <<-'END'
		1s task=4 task process=4 pid=10 tid=10 ppid=1 comm=make
		1s exec process=4 path=/bin/make args="make\x00all\x00"
		1s switch_in
		1100ms switch_out state=SLEEPING stack=main;do_wait
		1100ms task=5 task process=5 pid=11 tid=11 ppid=10 comm=make
		1100ms switch_in
		1120ms switch_out state=SLEEPING stack=main;do_wait
		1120ms task=6 task process=6 pid=12 tid=12 ppid=11 comm=cc
		1120ms exec process=6 path=/bin/cc args="cc\x00a.c\x00"
		1120ms switch_in
		1500ms sample period_ns=500ms stack=main
		1720ms process_exit process=6 status=0x100
		1720ms task_end
		1730ms task=5 task_end
		2s task=7 task process=7 pid=12 tid=12 ppid=10 comm=ld
		2s exec process=7 path=/bin/ld args="ld\x00"
		2s switch_in
		2200ms process_exit process=7 status=0
		2200ms task_end
		3s task=4 process_exit process=4 status=0
		3s task_end
		4s end
	END
}

test_each_process_is_beneath_its_parent_with_its_times() {
	build
	run kanalyze top a.krec -k exec --tree --json
	assert_json '[.rows[] | recurse(.children[]?) | [.name, .pid, .wall_ns / 1e6, .cpu_ns / 1e6, .inclusive_cpu_ns / 1e6, .status]]' \
		'[["make",10,2000,100,920,0],["make",11,630,20,620,null],["cc",12,600,600,600,1],["ld",12,200,200,200,0]]'
	run kanalyze top a.krec -k exec --tree
	assert_stdout 'make \[no exec\]$'
	assert_stdout '-cc a\.c$'
}

test_a_filter_or_a_limit_keeps_the_ancestors() {
	build
	run kanalyze top a.krec -k exec --tree --filter 'name == ld' --json
	assert_json '[.rows[] | recurse(.children[]?) | .name]' '["make","ld"]'
	run kanalyze top a.krec -k exec --tree -n 3 --json
	assert_json '[[.rows[] | recurse(.children[]?) | .pid], .omitted_rows]' '[[10,11,12],1]'
}

test_without_switches_cpu_time_is_said_to_be_an_estimate() {
	build cpu
	run kanalyze top a.krec -k exec --tree --json
	assert_json '[.rows[] | recurse(.children[]?) | select(.name == "cc").cpu_ns]' '[500000000]'
	assert_json 'any(.notes[]; test("estimates from samples"))'
}

test_what_a_tree_cannot_show_is_refused() {
	build
	assert_exit 2 kanalyze top a.krec --tree
	assert_exit 2 kanalyze top a.krec -k exec --tree --by comm
}
