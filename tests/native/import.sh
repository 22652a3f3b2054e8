# shellcheck shell=bash
# What perf records of a command, in each of its ways of writing a file, against `perf script`.

assert_as_perf() { # FILE
	run kanalyze import "$1" -o "$1.krec"
	assert_same <(kanalyze list "$1.krec" -k cpu --json | jq -r '"\(.comm) \(.tid)"' | sort | uniq -c) \
		<(perf script -i - -G -F comm,tid <"$1" 2>/dev/null | awk '{ print $1, $2 }' | sort | uniq -c)
}

test_samples_of_several_programs() {
	perf record -q -N -e cpu-clock -F 499 -g -o - -- sh -c 'shapes chain 200 & shapes thread 200; wait' >piped.data
	assert_as_perf piped.data
	run kanalyze import - -o stdin.krec < <(cat piped.data)
	assert_same <(kanalyze folded stdin.krec) <(kanalyze folded piped.data.krec)
}

test_copies_of_stacks_are_unwound() {
	run perf record -q -N -z -e cpu-clock -F 499 --call-graph dwarf -o perf.data -- shapes chain 400
	run kanalyze import perf.data -o perf.krec
	run kanalyze top perf.krec --by name --json
	assert_json '.rows[0] | [.name, .count]' \
		"$(perf report -i perf.data --no-children -n -g none --sort sym -q --stdio | awk '{ printf "[\"%s\",%d]", $4, $2; exit }')"
	run kanalyze folded perf.krec --user
	assert_between "$(awk '{ all += $NF } /^shapes;_start;.*;main;.*outer;middle[; ]/ { whole += $NF } END { print int(100 * whole / all) }' "$STDOUT")" 90 100
}

test_another_build_gives_no_names() {
	cp "$(command -v shapes)" program
	run perf record -q -N -e cpu-clock -o perf.data -- ./program chain 200
	cp "$(command -v msgq)" program
	HOME=$PWD run kanalyze import perf.data -o perf.krec
	assert_stderr 'has no names, such as .*/program\. That build is neither'
	run kanalyze top perf.krec --by name --json
	assert_json '.rows[0].name | startswith("program+0x")'
	run kanalyze top perf.krec --by name --symbols "$(command -v shapes)" --json
	assert_match "$(json '.rows[0].name')" '^(leaf|burn)$'
}

test_other_events_are_kinds_and_one_programs_switches_are_no_waits() {
	run perf record -q -N -e page-faults/period=7,name=faults/ -e sched:sched_switch -o perf.data -- shapes nap 1 20
	run kanalyze import perf.data -o perf.krec
	assert_stderr 'Waits are not converted'
	run kanalyze list perf.krec -k faults --json
	assert_jsonl '[length, (map(.period) | unique)]' "[$(perf script -i perf.data -F event | grep -c faults),[7]]"
	run kanalyze list perf.krec -k sched:sched_switch --filter 'args.prev_comm == shapes && args.prev_state == 1' --json
	assert_jsonl length 40
}

test_sampled_tracepoints_say_so() {
	run perf record -q -N -e sched:sched_switch -c 7 -o perf.data -- shapes nap 1 20
	run kanalyze import perf.data -o perf.krec
	run kanalyze top perf.krec -k sched:sched_switch
	assert_stdout 'perf kept only some hits'
}

test_what_is_refused() {
	run perf record -q -N -e cpu-clock -o perf.data -- shapes chain 50
	cp perf.data kept
	assert_exit 2 kanalyze import perf.data -o perf.data
	assert_same perf.data kept
	assert_exit 2 kanalyze import perf.data kept -o out.krec
	assert_stderr 'import it alone'
	gzip kept
	assert_exit 1 kanalyze import kept.gz -o out.krec
	assert_stderr 'in no format that is known'
	assert_exit 1 kanalyze import absent -o out.krec
	assert_stderr 'cannot open absent: No such file'
	assert_exit 2 kanalyze import "$ROOT/tests/frozen/linux-6.1.krec" -o out.krec
	assert_stderr 'is a capture already'
	refute test -e out.krec
	assert_exit 1 kanalyze top perf.data
	assert_stderr 'kanalyze import'
}
