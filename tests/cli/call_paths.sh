# shellcheck shell=bash
# Who called whom: functions that were not timed, errors and callers.
source "$ROOT/tests/lib/call_scripts.sh"

test_a_function_without_a_probe_stands_in_its_place() {
	calls_capture a.krec <<-'END'
		0 call_path id=2 stack=outer;inner
		1us > root 0
		+100 > leaf 1 2
		+100 < leaf 1
		+100 > leaf 1 3
		+50 < leaf 1
		+100 > right 1 1
		+10 < right 1
		+40 < root 0
	END
	tree root
	assert_eq "$(nodes)" 'root:1:500:340 outer:null:100:0 inner:null:100:0 leaf:1:100:100 leaf:1:50:50 [unknown]:null:10:0 right:1:10:10'
	assert_json '.trees[0].callers_checked'
	run kanalyze stacktimes a.krec -f root
	assert_stdout 'outer +not timed +100 ns +20.0%$'
	run kanalyze folded a.krec -f root
	assert_stdout 'root;outer;inner;leaf '
	run kanalyze list a.krec -f leaf --json
	assert_jsonl 'map(.stack)' '[["leaf","inner","outer","root"],["leaf","root"]]'
}

test_a_capture_without_paths_says_that_parents_may_be_false() {
	printf '%s\n' '1us > root 0' '+1 > leaf 1' '+1 < leaf 1' '+1 < root 0' | calls_capture a.krec
	run kanalyze stacktimes a.krec -f root
	assert_stdout 'Functions without a probe may lie between'
}

test_trees_from_before_and_after_a_probe_came_have_one_shape() {
	calls_capture a.krec <<-'END'
		0 call_path id=2 stack=late
		1us > root 0
		+200 > leaf 1 2
		+100 < leaf 1
		+200 < root 0
		+1us function id=6 live=1 name=late
		+1us > root 0
		+100 > late 1 3
		+100 > leaf 2 4
		+100 < leaf 2
		+100 < late 1
		+100 < root 0
	END
	tree root
	assert_eq "$(nodes)" 'root:2:1000:600 late:1:400:200 leaf:2:200:200'
	assert_json '.trees[0].children[0] | [.share, .mean_ns, .untimed_ns, .live_calls]' '[0.4,300,100,1]'
}

test_a_root_keeps_its_tree_when_an_open_call_loses_its_probe() {
	calls_capture a.krec <<-'END'
		1us > root 0
		+100 > left 1 2
		+100 > leaf 2 3
		+100 < leaf 2
		+100 call_left function=2 level=4 ending=4
		+100 < root 0
	END
	tree root
	assert_json '.trees[0] | [.calls, .broken_calls, (.children[0] | .calls, .children[0].calls)]' '[1,0,null,1]'
}

test_a_scan_says_what_it_missed_and_how_to_get_it() {
	{
		echo '0 fact key=calls_search value=scan'
		echo '0 private_fact key=command_line value="krec -f root -- ./app 3"'
		printf '%s\n' '0 call_path id=9 stack=middle'
		one_call
	} | calls_capture a.krec
	run kanalyze stacktimes a.krec -f root
	assert_stdout 'not timed: middle\.'
	assert_stdout "krec -f root -- timeout 10 sh -c 'while :; do ./app 3; done'"
}

test_errors_are_followed_to_the_first_function_that_returned_them() {
	{
		one_call -22 -22
		one_call -22 -22
		one_call -22 -2
		one_call -11
		one_call 0 -22
	} | calls_capture a.krec
	tree root --errors
	assert_json '[.trees[] | [recurse(.children[]) | [.name, .calls, .ret, .origins]]]' \
		'[[["root",3,-22,1],["left",2,-22,2]],[["root",1,-11,1]]]'
	run kanalyze stacktimes a.krec -f root --errors
	assert_stdout '^root: 3 calls failed with -22 \(EINVAL\)'
	refute_stdout 'leaf|right'
	run kanalyze stacktimes a.krec -f root --errors --filter 'ret == 0'
	assert_stdout 'No error was returned by 1 call\.'
	assert_exit 2 kanalyze stacktimes a.krec -f root --errors --callers
}

test_callers_are_counted() {
	local caller
	for caller in load load save; do
		printf '%s\n' '+1us > root 0' "+0 root_stack stack=/bin/app!main;/bin/app!$caller;entry;root" \
			'+10 > leaf 1 2' '+10 < leaf 1' '+80 < root 0'
	done | calls_capture a.krec
	tree root --callers
	assert_json '[.trees[] | recurse(.children[]) | "\(.name):\(.calls)"] | join(" ")' \
		'root:3 entry:3 load:2 main:2 save:1 main:1'
	run kanalyze top a.krec -f leaf --by stack --json
	assert_json '.rows[0] | [.count, .stack]' '[2,["leaf","root","entry","load","main"]]'
	run kanalyze folded a.krec -f root
	assert_stdout 'main;save;entry;root;leaf '
}

test_callers_that_were_not_recorded_name_the_option() {
	one_call | calls_capture a.krec
	assert_exit 1 kanalyze stacktimes a.krec -f root --callers
	assert_stderr 'krec --stacks -f root'
}
