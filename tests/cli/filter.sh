# --filter and --during in kanalyze, and what krec refuses before it records.

source "$ROOT/tests/lib/captures.sh"

# alpha waits for 20 ms in fsync and for 1 ms in a read, inside the program `db`; beta waits for
# 5 ms meanwhile; gamma only runs.
waits_capture() {
	capture "${1:-waits.krec}" cpu,sched "${@:2}" <<-END
		1ms cpu=0 task=1 switch_in
		2ms sample period_ns=1ms stack=main;early
		3ms exec process=1 path=/bin/db
		4ms sample period_ns=1ms stack=main;compute
		5ms switch_out state=DISK stack=main;ext4_sync_file;schedule
		6ms task=2 switch_in
		7ms sample period_ns=1ms stack=worker;compute
		8ms switch_out state=SLEEPING stack=worker;do_nanosleep;schedule
		9ms cpu=1 task=3 switch_in
		13ms task=2 wakeup waker=3 target_cpu=0
		25ms task=1 wakeup waker=3 target_cpu=0
		26ms cpu=0 switch_in
		27ms sample period_ns=1ms stack=main;compute
		28ms process_exit process=1 status=0
		29ms switch_out state=DISK stack=main;xfs_read;schedule
		30ms cpu=1 wakeup waker=3 target_cpu=0
		40ms end
	END
}

# assert_starts EXPECTED_MS OPTIONS...: the spans that are listed start at these times.
assert_starts() {
	run kanalyze list waits.krec --json "${@:2}"
	assert_jsonl 'map(.time_ns / 1e6) | sort' "[$1]"
}

test_each_type_of_field() {
	waits_capture
	assert_starts 5,8,29 -k offcpu
	assert_starts 5 -k offcpu --filter 'duration > 10ms'
	assert_starts 8 -k offcpu --filter 'tid == 101 && waker == gamma'
	assert_starts 5,29 -k offcpu --filter 'state == D && cgroup ~ "/a*"'
	assert_starts 5 -k offcpu --filter 'stack has "ext4_*"'
	assert_starts 29 -k offcpu --filter 'name =~ "^xfs" && time >= 29ms'
	assert_starts 9 -k oncpu --filter 'partial'
	assert_starts 5,8 -k offcpu --filter 'duration > 1ms' --filter 'pid == 100'
}

test_a_field_of_one_kind_is_absent_in_the_others() {
	waits_capture
	assert_starts 8 -k offcpu,cpu --filter 'state != D'
	assert_starts 2,4,7,8,27 -k offcpu,cpu --filter '!(state == D)'
	assert_exit 2 kanalyze list waits.krec -k cpu --filter 'state == D'
	assert_stderr 'spans of kind cpu have no state; it is a field of offcpu'
}

test_reports_count_only_what_matches() {
	waits_capture
	run kanalyze top waits.krec -k offcpu --by comm --filter 'state == D' --json
	assert_json '.rows | map([.comm, .count, .total_ns])' '[["alpha",2,21000000]]'
	run kanalyze latency waits.krec -k offcpu --filter 'duration < 10ms' --json
	assert_json '.groups[0] | [.count, .max_ns]' '[2,5000000]'
	run kanalyze folded waits.krec --filter 'comm == beta'
	assert_stdout 'worker;compute'
	refute_stdout main
}

test_every_command_that_reads_spans_checks_the_filter() {
	local command checked=0
	waits_capture
	run kanalyze --help
	for command in $(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' "$STDOUT" | xargs); do
		case $command in info | fields | dump | verify | cut | counters | import) continue ;; esac
		run kanalyze "$command" --help
		assert_stdout '^ *--filter EXPR'
		assert_stdout '^ *--during EXPR'
		((++checked))
	done
	assert_between "$checked" 4 100
}

test_during_keeps_what_lies_inside_on_the_same_thread() {
	waits_capture
	assert_starts 4,27 -k cpu --during 'name == db'
	assert_starts 5 -k offcpu --during 'kind == exec && duration > 10ms'
	assert_starts 25 -k runq,oncpu --during 'name == db'
	assert_starts 27 -k cpu --during 'name == db' --filter 'time > 5ms'
	assert_starts 4 -k cpu --during 'name == db' --during 'kind == oncpu && time < 5ms'
	assert_starts '' -k cpu --during 'name == fsync'
	assert_stderr 'No span matches --during'
}

test_during_reads_a_pipe_and_keeps_captures_apart() {
	waits_capture waits.krec --id 1
	capture other.krec cpu,sched --id 2 <<<'4ms task=1 sample period_ns=1ms stack=main'
	run kanalyze list - other.krec -k cpu --during 'name == db' --json < <(cat waits.krec)
	assert_jsonl 'map(.time_ns / 1e6)' '[4,27]'
}

test_a_saved_filter_is_read_however_it_was_saved() {
	local saved
	waits_capture
	printf '# Slow waits\nduration > 10ms  # or more\n\n  and comm == "alpha"\n' >plain
	sed 's/$/\r/' plain >crlf
	tr '\n' '\r' <plain >cr
	printf '\xef\xbb\xbf' | cat - crlf >bom
	iconv -t UTF-16 crlf >utf16
	iconv -t UTF-16BE plain >utf16be
	sed 's/ /\xc2\xa0/g' plain >pasted
	printf '# caf\xe9\n' | cat - plain >latin1
	for saved in plain crlf cr bom utf16 utf16be pasted latin1; do
		assert_starts 5 -k offcpu --filter "@$saved"
	done
}

test_a_mistake_is_shown_in_place() {
	waits_capture
	assert_exit 2 kanalyze top waits.krec --filter 'pid == 1 && duration > 10'
	assert_eq "$(sed -n 1,3p "$STDERR")" \
		"kanalyze: --filter: 10 needs a unit: 10ns, 10us, 10ms or 10s?
    pid == 1 && duration > 10
                           ^~"
	printf '# mine\r\npid == 1 &&\r\n  comm = "a\\.b"\r\n' >saved
	assert_exit 2 kanalyze top waits.krec --during @saved
	assert_eq "$(sed -n 1,3p "$STDERR")" \
		"kanalyze: --during: saved:3: unexpected '='; write == to compare
      comm = \"a\\.b\"
           ^"
	assert_exit 2 kanalyze top waits.krec --filter @absent
	assert_stderr "cannot read the filter file 'absent'"
}

test_the_manual_has_only_valid_filters() {
	local example count=0
	capture all.krec cpu,sched,block,calls,syscalls <<<'1ms end'
	while IFS= read -r example; do
		run kanalyze list all.krec -k cpu --during "$example"
		((++count))
	done < <(sed -nE '/^.{3}filter$/,/^.{3}$/{/^.{3}(filter)?$/!p}' "$ROOT/docs/filters.md")
	assert_between "$count" 5 100
}

test_krec_refuses_by_name_before_it_starts() {
	local filter message
	while IFS='|' read -r filter message; do
		assert_exit 125 krec -c -e cpu,sched --filter "$filter" -- touch started
		assert_stderr "$message"
		refute test -e started -o -e capture.krec
	done <<-'END'
		duration > 1ms && !idle|idle is known only in the finished capture
		args.sector > 0|args.sector
		device == vda|it is a field of io
		syscall == read|add -e \+syscalls
		kind == io|no span of the chosen sources can match
		comm =~ "a.{14}$"|too intricate for the kernel
		pid = 1|write == to compare
	END
}

test_krec_refuses_a_trigger_that_cannot_work() {
	local options message
	while IFS='|' read -r options message; do
		# shellcheck disable=SC2086 # several options
		assert_exit 125 krec -c -e cpu $options -- touch started
		assert_stderr "$message"
		refute test -e started -o -e capture.krec
	done <<-'END'
		--trigger duration>1s|needs --keep-time or --keep-size
		--keep-time 1s --trigger kind==io|no span of the chosen sources can match
		--keep-time 1s --trigger duraton>1s|did you mean duration
		--keep-time 1s --trigger duration>1s -o -|give -o the name of one
		--keep-time 1s --trigger-after 1s|need --trigger
		--span cpu=a:b,a:c|name of a built-in kind
		--span x=a:b|is not NAME=BEGIN,END
		--sample page-fault|did you mean page-faults
		--sample page-faults:0|above zero
		--arg file->f_inode|is not NAME=EXPR
		--arg a=b --arg a=c|have the same name
		--args|needs -f FUNC
		--children|needs -p
	END
}
