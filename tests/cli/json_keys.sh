# docs/json.md must list the keys that each command prints, and no others.
source "$ROOT/tests/lib/captures.sh"
source "$ROOT/tests/lib/call_scripts.sh"

REAL=$ROOT/tests/frozen/linux-6.12-stalls.krec
CALLS=$ROOT/tests/frozen/linux-6.12-paths.krec
EVENTS=$ROOT/tests/frozen/linux-6.12-events.krec
COMMON='.warnings, .notes, .loss, .coverage, .idle, .without_lock, .lower_layers, .in_bursts'

keys_note() { # [JQ-FILTER]: of the last output
	jsonl ".[] | ${1:-del($COMMON)} | paths | .[-1] | strings" >>printed
}

ask() {
	run kanalyze "$@" --json
	keys_note
}

assert_listed() { # SECTION
	sed -n "/^## $1\$/,/^## /p" "$ROOT/docs/json.md" | grep '^|' | cut -d'|' -f3 |
		grep -oP '\x60\K\w+(?=\x60)' | sort -u >listed
	assert_eq "$(sort -u printed | comm -23 - listed | xargs)" '' 'printed, but not in the manual'
	assert_eq "$(sort -u printed | comm -13 - listed | xargs)" '' 'in the manual, but never printed'
}

# One call in a hundred waits, and then fails.
waiting_calls() {
	awk 'BEGIN { for (i = 1; i <= 1000; i++) {
		print "+10us task=1 > root 0\n+300 > leaf 1"
		if (i % 100 == 0) print "+1 switch_out state=SLEEPING stack=root;nap;schedule\n+30us wakeup waker=2\n+100 switch_in"
		print "+300 < leaf 1\n+300 < root 0"
	} }' | calls_capture calls.krec
}

test_every_command_with_json_has_a_section() {
	local command
	for command in $(kanalyze --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
		run kanalyze "$command" --help
		if grep -q -e '^ *--json' "$STDOUT"; then
			assert grep -qx "## $command" "$ROOT/docs/json.md"
		fi
	done
}

test_every_report() {
	local question
	for question in '-k cpu' '-k offcpu --by lock' '-k io'; do
		# shellcheck disable=SC2086 # It is several words.
		run kanalyze top "$REAL" $question --json
		keys_note 'del(.rows, .omitted_rows) | .coverage.sources |= map(.)'
	done
	assert_listed 'Every report'
}

test_top() {
	ask top "$REAL" -k cpu --interval 1s
	ask top "$REAL" -k io --value bytes
	ask top "$REAL" -k io
	ask top "$REAL" -k all
	ask top "$REAL" -k exec --tree
	ask top "$CALLS" -f do_msgrcv
	assert_listed top
}

test_latency() {
	ask latency "$REAL" -k io --value bytes --interval 1s
	ask latency "$CALLS" -f do_msgrcv
	assert_listed latency
}

test_list() {
	run kanalyze fields --json
	json '.fields[].key' >printed
	assert_listed list
	run kanalyze list "$REAL" -k all --json
	keys_note 'del(.period) | with_entries(select(.key | startswith("args.") | not))'
	assert_listed list
}

test_stacktimes() {
	waiting_calls
	ask stacktimes calls.krec -f root -s 1 --slowest
	ask stacktimes "$CALLS"
	ask stacktimes "$CALLS" -f do_msgrcv --callers
	ask stacktimes "$CALLS" -f do_msgrcv --errors
	ask stacktimes "$CALLS" -f do_msgrcv --sampled
	ask stacktimes "$EVENTS" -f do_msgrcv -s 1
	assert_listed stacktimes
}

test_explain() {
	waiting_calls
	ask explain calls.krec -f root
	ask explain "$REAL" -k runq
	capture reused.krec sched <<-'END'
		1s task=4 task process=4 pid=77 tid=77 comm=first
		1s switch_in
		1100ms task_end
		2s task=5 task process=5 pid=77 tid=77 comm=second
		2s switch_in
		3s end
	END
	ask explain reused.krec -t 77
	assert_listed explain
}

test_findings() {
	ask findings "$REAL"
	assert_listed findings
}

test_diff() {
	ask diff "$CALLS" "$REAL"
	ask diff "$CALLS" "$REAL" -f do_msgrcv
	cp "$EVENTS" again.krec
	ask diff "$EVENTS" again.krec -k '*:*'
	assert_listed diff
}

test_ioalign() {
	capture raid.krec block <<-'END'
		0 device device=1 disk=1 name=sda logical_bytes=512 physical_bytes=4096
		0 device device=2 disk=2 name=md0 logical_bytes=512 physical_bytes=4096 minimum_bytes=65536 optimal_bytes=131072
		0 device_layer device=2 lower=1
		1ms task=1 io_issue request=1 device=2 op=WRITE bytes=4096 sector=8
		+1us io_issue request=2 device=1 op=WRITE bytes=4096 sector=8 upper=2 above=1
		+1ms io_done request=2
		+1us io_done request=1
		+1us io_issue request=3 device=1 op=WRITE bytes=4096 sector=17
		+1ms io_done request=3
		+1ms end
	END
	ask ioalign raid.krec
	assert_listed ioalign
}

test_counters() {
	ask counters "$REAL" --interval 1s
	capture prog.krec counters <<-'END'
		0 fact key=counters value=page-faults
		1s program_counts elapsed_ns=1s program=7 name=filter runs=10 run_ns=1ms
		1s end
	END
	ask counters prog.krec --by prog
	assert_listed counters
}

test_info() {
	run kanalyze info "$REAL" --json
	keys_note "del($COMMON) | .facts = {}"
	assert_listed info
}

test_fields() {
	ask fields "$REAL"
	assert_listed fields
}

test_verify() {
	head -c 50000 "$REAL" >short.krec
	assert_exit 3 kanalyze verify short.krec --json
	keys_note
	assert_listed verify
}

test_dump() {
	run kanalyze dump "$REAL" --json --nested
	keys_note '.fields |= [.[][] | objects]'
	assert_listed dump
}
