# shellcheck shell=bash
source "$ROOT/tests/lib/captures.sh"

time_limit 400

# fleet COUNT: each machine runs the same code at addresses of its own. host17 runs it slowly.
fleet() {
	local number
	mkdir fleet
	for number in $(seq "$1"); do
		awk -v number="$number" 'BEGIN {
			for (i = 0; i < 200; i++) {
				print "+1ms switch_in"
				printf "+1 sample period_ns=1ms stack=/bin/p!main@%d;f%d@%d\n", number, i, number * 4096 + i
				printf "+%dus switch_out state=SLEEPING stack=f%d@%d\n", number == 17 ? 900 : 100, i, number
			}
		}' | CAPTURE_HOST=host$number capture "fleet/$number.krec" cpu,sched --id "$number"
	done
}

peak_kib() {
	# Freed memory that a sanitizer keeps back is not the program's.
	ASAN_OPTIONS+=:quarantine_size_mb=0 run /usr/bin/time -f %M -o peak kanalyze "$@"
	cat peak
}

test_hundreds_of_captures_merge_in_bounded_memory() {
	local report field
	fleet 300
	ulimit -n 32
	run kanalyze top fleet --by stack --json
	assert_json '[(.rows | length), (.rows | map(.count) | unique)]' '[200,[300]]'
	for field in host capture; do
		run kanalyze top fleet -k oncpu --by $field --sort p99 -n 1 --json
		assert_json ".rows[0] | [(.$field | scan(\"[0-9]+\")), .p99_ns]" '["17",900001]'
	done
	for report in 'top --by stack' 'latency -k oncpu' 'folded -k offcpu' 'list -k cpu' 'stacktimes -f main' \
		'export --to pprof' 'export --to sqlite' flame info; do
		# shellcheck disable=SC2086 # a command and its options
		assert_between $(($(peak_kib $report fleet) - $(peak_kib $report fleet/?.krec))) -8192 8192 \
			"the KiB that 291 more captures cost $report"
	done
}

test_a_ruined_capture_does_not_cost_the_others() {
	fleet 3
	echo 'ssh: connection refused' >fleet/2.krec
	touch fleet/4.krec
	assert_exit 3 kanalyze top fleet --by host --json
	assert_json '[.rows[].host]' '["host1","host3"]'
	assert_json '.warnings + .notes | map(scan("fleet/[0-9].krec")) | unique' '["fleet/2.krec","fleet/4.krec"]'
}
