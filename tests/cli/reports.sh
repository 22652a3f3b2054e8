# shellcheck shell=bash
# info, fields, dump, top, latency and list, and the forms of their output.
source "$ROOT/tests/lib/captures.sh"

# runs TASK DURATION...: the thread runs for each of these in turn.
runs() {
	local duration
	for duration in "${@:2}"; do
		echo "+1 task=$1 switch_in"
		echo "+$duration switch_out state=RUNNABLE"
	done
}

simple_capture() {
	{
		runs 1 1ms 2ms 3ms
		runs 3 10ms
	} | capture a.krec sched
}

# on_terminal COLUMNS COMMAND
on_terminal() {
	run env -u COLUMNS TERM=xterm script -qec "stty cols $1; $2" /dev/null
}

test_info_describes_the_capture() {
	simple_capture
	run kanalyze info a.krec --json
	assert_json '[.kernel, .arch, .host, .duration_ns, .events]' '["6.12.0-test","x86_64","testhost",16000004,17]'
	assert_json '[.coverage.sources.sched.share, .loss.complete]' '[1,true]'
	TZ=UTC run kanalyze info a.krec
	assert_stdout '^Started +2025-03-01T12:00:00'
}

test_fields_says_what_can_be_asked() {
	simple_capture
	run kanalyze fields -k io
	assert_stdout '^sector +integer +io '
	refute_stdout '^waker'
	run kanalyze fields a.krec --json
	assert_json '[.kinds[] | select(.recorded).kind]' '["oncpu","offcpu","runq","exec"]'
}

test_dump_shows_every_event() {
	simple_capture
	run kanalyze dump a.krec --json
	assert_jsonl length 17
	run kanalyze dump a.krec -e switch_out --time 2ms, -n 1
	assert_stdout '^0.003000002 cpu=0 task=1 switch_out state=1'
	assert_eq "$(wc -l <"$STDOUT")" 1
}

test_top_groups_sorts_and_limits() {
	simple_capture
	run kanalyze top a.krec -k oncpu --json
	assert_json '.rows | map([.name, .count, .total_ns, .p50_ns, .p99_ns, .max_ns])' \
		'[["gamma",1,10000000,10000000,10000000,10000000],["alpha",3,6000000,2000000,3000000,3000000]]'
	run kanalyze top a.krec -k oncpu --by pid,cgroup --sort count -n 1 --csv
	assert_stdout '^100,/a,3,'
	assert_eq "$(wc -l <"$STDOUT")" 2
	run kanalyze top a.krec -k oncpu --sort total_ns:asc -n 1
	assert_stdout '^alpha +3 +6.00 ms'
	assert_stdout '1 more row'
}

test_list_sorts_by_any_field() {
	simple_capture
	run kanalyze list a.krec -k oncpu --sort duration -n 2 --fields comm,time --csv
	assert_eq "$(<"$STDOUT")" $'comm,time_ns\ngamma,6000004\nalpha,3000003'
}

test_every_duration_lies_between_its_printed_bounds() {
	local power durations=(0)
	for power in $(seq 0 34); do
		durations+=($(((1 << power) - 1)) $((1 << power)) $(((1 << power) + 1)))
	done
	runs 1 "${durations[@]}" | capture a.krec sched
	run kanalyze latency a.krec -k oncpu --json
	assert_json '.groups[0] | [.count, ([.buckets[].count] | add)]' '[106,106]'
	run kanalyze latency a.krec -k oncpu
	assert_stdout '^ +512 ns +1.024 us +3 '
	assert_eq "$(awk -v all="${durations[*]}" '
		function ns(number, unit) { sub(/\./, "", number); return number + 0 }
		$2 ~ /^[num]?s$/ && $6 ~ /%/ {
			inside = 0
			for (i = split(all, d); i; i--) inside += d[i] >= ns($1) && d[i] < ns($3)
			right += inside == $5
		}
		END { print right }' "$STDOUT")" 36 'buckets whose count is right'
}

test_latency_has_a_histogram_for_each_group() {
	simple_capture
	run kanalyze latency a.krec -k oncpu --by comm --json
	assert_json '.groups | map([.comm, .count, .min_ns, .mean_ns, .p999_ns])' \
		'[["alpha",3,1000000,2000000,3000000],["gamma",1,10000000,10000000,10000000]]'
	run kanalyze latency a.krec -k oncpu --by comm
	assert_stdout '^comm = gamma$'
	assert_stdout '^count +min +mean +p50 +p90 +p99 +p99.9 +max$'
}

test_several_captures_merge_by_name_and_not_by_address() {
	mkdir all
	CAPTURE_HOST=one capture all/1.krec cpu <<<'1ms sample period_ns=1ms stack=/bin/p!main@0x10;read.isra.0@0x20'
	CAPTURE_HOST=two capture all/2.krec.1 cpu --id 2 <<<'1ms sample period_ns=1ms stack=/bin/p!main@0x90;read@0x80'
	touch all/notes.txt
	run kanalyze top all --by stack --json
	assert_json '.rows | map([.stack, .count])' '[[["read","main"],2]]'
	run kanalyze top all/1.krec - --by host --json <all/2.krec.1
	assert_json '[.rows[].host]' '["one","two"]'
	run kanalyze info all
	assert_stdout '^all/2.krec.1 +two '
}

odd_names_capture() {
	local name task=10
	for name in 'a;b' 'worker 12' 'new\x0aline' '\x1b[31mred' '<&\"' '\xff' 'half\xe2\x82' '=1+1' 'a,b'; do
		echo "+1ms task=$((++task)) task pid=$task tid=$task comm=\"$name\""
		echo '+1ms sample period_ns=1ms'
	done | capture a.krec cpu
}

test_odd_names_stay_text_in_every_format() {
	odd_names_capture
	run kanalyze list a.krec -k cpu --json
	assert_jsonl 'map(.comm) == ["a;b", "worker 12", "new\nline", "\u001b[31mred", "<&\"", "\\xff", "half\\xe2\\x82", "=1+1", "a,b"]'
	run kanalyze list a.krec -k cpu --fields comm --csv
	assert_eq "$(paste -sd'|' "$STDOUT")" \
		"comm|\"a;b\"|worker 12|new\\x0aline|\\x1b[31mred|\"<&\"\"\"|\\xff|half\\xe2\\x82|'=1+1|\"a,b\""
	run kanalyze folded a.krec
	assert_eq "$(grep -cE '^[^;]+;\[no stack\] 1$' "$STDOUT")" 9
	local command
	for command in dump folded 'top --by comm' 'list -k cpu' 'latency -k cpu --by comm'; do
		# shellcheck disable=SC2086 # a command and its options
		run kanalyze $command a.krec
		refute env LC_ALL=C grep -q '[^ -~]' "$STDOUT"
	done
}

test_colour_is_for_terminals_that_want_it() {
	simple_capture
	NO_COLOR='' on_terminal 100 'kanalyze top a.krec -k oncpu'
	assert_stdout $'\e\\[1m'
	NO_COLOR=1 on_terminal 100 'kanalyze top a.krec -k oncpu'
	refute_stdout $'\e'
	NO_COLOR='' on_terminal 100 'kanalyze top a.krec -k oncpu | cat'
	refute_stdout $'\e'
}

test_tables_fit_the_terminal_and_are_whole_elsewhere() {
	local long command
	long=$(printf 'name%.0s' {1..50})
	capture a.krec cpu <<<"1ms sample period_ns=1ms stack=outer;$long"
	for command in top 'top --by stack' 'list -k cpu' 'latency -k cpu' 'stacktimes -f outer' fields info; do
		NO_COLOR=1 on_terminal 60 "kanalyze $command a.krec"
		assert_between "$(tr -d '\r' <"$STDOUT" | wc -L)" 20 60 "the width of $command"
	done
	run kanalyze top a.krec
	assert_stdout "$long"
}

test_a_closed_pipe_is_quiet() {
	# shellcheck disable=SC2046 # one word for each run
	runs 1 $(seq 5000) | capture a.krec sched
	run bash -c 'set -o pipefail; kanalyze list a.krec -k oncpu,runq --json | head -1'
	assert_eq "$(<"$STDERR")" ''
}

test_a_live_stream_is_listed_as_it_arrives() {
	mkfifo script
	mkcapture <script | kanalyze list - -k oncpu >lines &
	exec 3>script
	{
		capture_script sched
		runs 1 1ms
		echo '+1ms flush'
	} >&3
	wait_until grep -q alpha lines
	exec 3>&-
	assert wait $!
}
