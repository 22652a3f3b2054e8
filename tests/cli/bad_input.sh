# shellcheck shell=bash
# What kanalyze says to files and options that it cannot use.
source "$ROOT/tests/lib/captures.sh"

sample_capture() {
	for _ in $(seq 40); do
		echo '+1ms sample period_ns=1ms stack=main;work'
	done | capture a.krec cpu --chunk-events 10
}

# refuses STATUS REGEX ARGUMENT...
refuses() {
	assert_exit "$1" kanalyze "${@:3}"
	assert_stderr "$2"
	assert_eq "$(<"$STDOUT")" ''
}

test_files_that_are_no_captures_fail_with_the_cause() {
	touch empty.krec
	echo 'some text that is long enough to be taken for a header of some kind' >text.krec
	mkdir folder
	refuses 1 'absent.krec: No such file.*krec -o' info absent.krec
	refuses 1 'empty.krec: .*empty' info empty.krec
	refuses 1 'text.krec: .*not a capture' top text.krec
	refuses 1 'folder holds no' top folder
	sample_capture
	chmod 0 a.krec
	refuses 1 'Permission denied.*owner' top a.krec
}

test_a_cut_file_gives_its_whole_chunks_and_status_3() {
	sample_capture
	head -c -200 a.krec >cut.krec
	assert_exit 3 kanalyze top cut.krec --json
	assert_json '[.loss.complete, .rows[0].count > 20, .rows[0].count < 40]' '[false,true,true]'
	assert_stderr 'cut.krec is cut short'
	head -c 40 a.krec >stub.krec
	refuses 3 'not one chunk is whole' info stub.krec
	assert_exit 3 kanalyze top a.krec stub.krec --json
	assert_json '.rows[0].count' 40
}

test_a_question_without_an_answer_names_the_krec_command() {
	sample_capture
	refuses 1 'krec -e \+sched' latency a.krec -k runq
	refuses 1 'krec -e \+block' list a.krec -k io
	refuses 1 'krec -f work' latency a.krec -f work
	refuses 1 'did you mean work' stacktimes a.krec -f wrok
	refuses 1 'krec -f work' stacktimes a.krec -f work -s 1
	refuses 1 'outside a.krec.*lasts 40.0 ms' top a.krec --time 1s,2s
}

test_mistakes_in_options_are_status_2_with_a_hint() {
	sample_capture
	refuses 2 'did you mean stacktimes' stacktime a.krec
	refuses 2 'kanalyze info a.krec' a.krec
	refuses 2 'name a capture' top
	refuses 2 'did you mean --json' top a.krec --jsno
	refuses 2 'did you mean offcpu' top a.krec -k ofcpu
	refuses 2 'oncpu,offcpu,runq' top a.krec -k sched
	refuses 2 'did you mean comm' top a.krec --by comn
	refuses 2 'belongs to -k io' top a.krec --by device
	refuses 2 "no column 'speed'" top a.krec --sort speed
	refuses 2 'needs a unit' top a.krec --interval 5
	refuses 2 'no comma' top a.krec --time 5s
	refuses 2 'one of --json and --csv' top a.krec --json --csv
	refuses 2 'say which spans' latency a.krec
	refuses 2 'a time or a size' latency a.krec -k cpu --value comm
	refuses 2 'does not go with -k io' list a.krec -f read -k io
	refuses 2 'only once' top - -
}

test_output_never_replaces_a_capture() {
	sample_capture
	cp a.krec b.krec
	ln -s a.krec link
	refuses 2 'would overwrite a capture' top a.krec -o link
	refuses 2 'would overwrite a capture' top a.krec -o b.krec
	assert_same a.krec b.krec
}

test_a_failure_leaves_an_older_report_alone() {
	sample_capture
	run kanalyze top a.krec -o report
	refuses 1 'no io spans' top a.krec -k io -o report
	assert grep -q '^work ' report
	refuses 1 'cannot write /dev/full: No space' top a.krec -o /dev/full
	refuses 1 'cannot write absent/report' top a.krec -o absent/report
}

test_an_interval_that_makes_endless_rows_is_refused() {
	printf '%s\n' '0 thread_found state=SLEEPING' '1000h end' | capture a.krec sched
	refuses 1 'lengthen it' top a.krec -k offcpu --idle --interval 1ms
}

test_every_command_has_help_with_an_example() {
	run kanalyze --version
	assert_stdout '^kanalyze [0-9]+\.[0-9]+\.[0-9]+$'
	local command commands
	commands=$(kanalyze --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
	assert_match "$commands" stacktimes
	for command in $commands; do
		run kanalyze "$command" --help
		assert_stdout "^  .*kanalyze $command"
	done
}
