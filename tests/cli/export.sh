# shellcheck shell=bash
# export, read back with protoc, go tool pprof and sqlite3.
source "$ROOT/tests/lib/call_scripts.sh"
source "$ROOT/tests/lib/exports.sh"

mixed_capture() {
	calls_capture a.krec calls,cpu,sched,block,kwork <<-'END'
		0 device device=0x800000 disk=0x800000 name=sda logical_bytes=512 physical_bytes=512
		1ms task=1 switch_in
		2ms > root 0
		3ms > left 1
		4ms > leaf 2
		4100us sample period_ns=1ms stack=main;root;left;leaf
		4200us sample period_ns=1ms stack=main;root;left;leaf
		5ms < leaf 2 1
		6ms < left 1 0x10
		6100us interrupt_enter context=SOFTIRQ name=TIMER
		6200us interrupt_enter context=IRQ name=eth0
		6300us interrupt_exit context=IRQ
		6400us interrupt_exit context=SOFTIRQ
		7ms < root 0 -11
		8ms io_issue request=1 device=0x800000 op=WRITE sector=8 bytes=4096
		9ms io_issue request=2 device=0x800000 op=READ sector=64 bytes=512
		10ms io_done request=1
		11ms io_done request=2
		12ms switch_out state=SLEEPING stack=main;do_nanosleep;schedule
		13ms task=3 switch_in
		14ms sample period_ns=1ms stack=main;spin
		15ms switch_out state=RUNNABLE
		20ms end
	END
}

where() {
	assert_jsonl "map(select(.category == \"$1\") | [.track, .name, .depth] | join(\"|\")) | join(\", \")" "$2"
}

test_perfetto_has_threads_cpus_calls_interrupts_and_io() {
	mixed_capture
	assert_slices_are_the_spans a.krec
	where call 'alpha 100/100 > call|leaf|2, alpha 100/100 > call|left|1, alpha 100/100 > call|root|0'
	where oncpu 'alpha 100/100|Running|0, gamma 200/200|Running|0'
	where occupant 'CPU 0 > oncpu|alpha|0, CPU 0 > oncpu|gamma|0'
	where irq 'CPU 0 > irq|eth0|0'
	where io 'sda > io|write|0, sda > io|read|0'
	assert_jsonl 'map(select(.category == "io").uuid) | unique | length' 2
	assert_jsonl 'map(select(.category == "call").args.ret)' '[true,16,-11]'
	assert_jsonl '.[] | select(.category == "offcpu").args | [.stack, .state, .partial]' \
		'["main;do_nanosleep;schedule","S",true]'
}

test_perfetto_nests_calls_that_start_together() {
	{
		printf '%s\n' '1ms > root 0' '1ms > left 1' '1ms > leaf 2' '1ms < leaf 2' '3ms < left 1'
		for _ in {1..40}; do printf '%s\n' '+0 > right 1' '+0 < right 1' '+0 > leaf 1' '+1us < leaf 1'; done
		echo '+0 < root 0'
	} | calls_capture a.krec
	assert_slices_are_the_spans a.krec --time 2ms,
	assert_jsonl 'map(select(.name == "left" or .name == "root") | [.name, .depth, .time_ns])' \
		'[["left",1,2000000],["root",0,2000000]]'
	assert_slices_are_the_spans a.krec
	assert_jsonl 'all(.depth == .args.depth) and (map(.uuid) | unique | length) == 1'
}

test_perfetto_writes_words_in_full_once_its_tables_are_full() {
	seq -f '+1us sample period_ns=1ms stack=f%.0f' 66000 | capture a.krec cpu
	run kanalyze export a.krec --to perfetto -o out.pftrace
	protoc -I "$ROOT/tests/lib" --decode Trace perfetto.proto <out.pftrace >out.txt
	assert_eq "$(grep -cE '^    name: "f[0-9]+"' out.txt)" $((66000 - 65536))
}

test_pprof_has_the_stacks_and_weights_of_folded() {
	mixed_capture
	assert_profile_is_folded count a.krec
	assert_eq "$(<profile)" $'alpha;main;root;left;leaf 2\ngamma;main;spin 1'
	assert_profile_is_folded ns a.krec -k offcpu
	assert_profile_is_folded ns a.krec -f root
	assert_profile_is_folded B a.krec -k io --value bytes
	run kanalyze export a.krec --to pprof -o out.pb.gz
	TZ=UTC run go tool pprof -top out.pb.gz
	assert_stdout '^Time: .*2025'
	assert_stdout '^Duration: 20ms'
	assert_stdout '^ +2 66.67% .* leaf$'
	assert_eq "$(<"$STDERR")" ''
}

test_pprof_has_labels_a_period_and_lines() {
	capture a.krec cpu <<-'END'
		0 cpu=NONE task=0 fact key=sample_hz value=100
		1ms cpu=0 task=1 sample period_ns=10ms stack="main;/bin/python3!load (app.py:12)"
		2ms task=3 sample period_ns=10ms stack=main
	END
	run kanalyze export a.krec --to pprof -o out.pb.gz
	run go tool pprof -raw out.pb.gz
	assert_stdout '^PeriodType: cpu nanoseconds'
	assert_stdout '^Period: 10000000$'
	assert_stdout ' load app.py:12 '
	run go tool pprof -top -tagfocus comm=alpha -tagignore pid=200 out.pb.gz
	assert_stdout 'accounting for 1, 50.00% of 2 total'
}

test_parquet_holds_a_capture_once_and_wants_a_folder() {
	mixed_capture
	run kanalyze export a.krec --to parquet -o tables
	run kanalyze export a.krec --to parquet -o tables --filter 'comm == alpha'
	assert_eq "$(python3 "$ROOT/tests/lib/parquet_sum.py" tables/cpu | cut -d' ' -f1)" 2
	assert_eq "$(find tables/{cpu,captures,loss,coverage} -type f | wc -l)" 4
	assert_exit 2 kanalyze export a.krec --to parquet
	assert_stderr 'name it with -o DIR'
	echo kept >file
	assert_exit 2 kanalyze export a.krec --to parquet -o file
	assert_eq "$(<file)" kept
	chmod a-w tables/io
	defer chmod u+w tables/io
	assert_exit 1 kanalyze export a.krec --to parquet -o tables
	assert_stderr 'cannot write tables/io/.*Permission denied'
	assert_eq "$(find tables -name '*.draft')" ''
}

test_sqlite_has_a_table_for_each_kind_with_its_fields() {
	mixed_capture
	assert_tables_total_as_top a.krec
	run kanalyze list a.krec -k io --csv
	assert_eq "$(sqlite3 out.db "SELECT group_concat(name) FROM pragma_table_info('io')")" \
		"$(head -1 "$STDOUT"),counted_ns,in_burst"
	run sqlite3 out.db 'SELECT op, device, bytes, duration_ns FROM io' \
		'SELECT folded, count(*) FROM cpu JOIN stacks ON stack = stacks.id GROUP BY 1' \
		'SELECT DISTINCT frames.function FROM cpu JOIN frames USING (stack) WHERE position = 0' \
		'SELECT pid, tid, comm, cgroup FROM tasks WHERE pid = 200' 'SELECT * FROM captures' \
		"SELECT value FROM facts WHERE key = 'kernel'" \
		"SELECT count(*) FROM sqlite_master WHERE name = 'swapin'"
	assert_eq "$(paste -sd' ' "$STDOUT")" 'write|sda|4096|2000000 read|sda|512|2000000 main;root;left;leaf|2 main;spin|1 leaf spin 200|200|gamma|/b a.krec|testhost|0|20000000 6.12.0-test 0'
}

test_sqlite_takes_two_captures_whose_ids_are_equal() {
	CAPTURE_HOST=other mixed_capture
	mv a.krec b.krec
	mixed_capture
	assert_tables_total_as_top a.krec b.krec
	assert_eq "$(sqlite3 out.db 'SELECT count(*), count(DISTINCT capture) FROM io')" '4|2'
}

test_filters_and_time_apply_to_every_format() {
	local narrow
	mixed_capture
	for narrow in '--filter=comm == "gamma"' --time=4150us,9500us; do
		assert_slices_are_the_spans a.krec "$narrow"
		assert_tables_total_as_top a.krec "$narrow"
		assert_profile_is_folded count a.krec "$narrow"
		assert_eq "$(sqlite3 out.db 'SELECT count(*) FROM cpu') $(wc -l <profile)" '1 1'
	done
}

test_odd_names_stay_text() {
	capture a.krec cpu <<-'END'
		1ms task=9 task pid=9 tid=9 comm="');\xff\x1b"
		2ms sample period_ns=1ms stack=main
	END
	local escaped="');\\xff\\x1b"
	slices a.krec
	assert_jsonl '.[0].track' "$escaped 9/9 > cpu"
	run kanalyze export a.krec --to sqlite -o out.db
	assert_eq "$(sqlite3 out.db 'SELECT comm FROM tasks')" "$escaped"
	run kanalyze export a.krec --to pprof --by comm -o out.pb.gz
	assert_eq "$(pprof_folded)" "$escaped;main 1"
}

test_damage_is_stated_inside_each_export() {
	local format
	printf '%s\n' '1ms sample period_ns=1ms stack=main' '2ms flush' '3ms sample period_ns=1ms' | capture whole.krec cpu
	head -c -5 whole.krec >a.krec
	for format in perfetto pprof sqlite; do
		assert_exit 3 kanalyze export a.krec --to $format -o $format
	done
	local warning
	warning=$(sed -n 's/^kanalyze: warning: //p' "$STDERR")
	assert test -n "$warning"
	assert grep -qF "$warning" perfetto
	assert grep -qF "$warning" <(go tool pprof -comments pprof)
	assert grep -qF "$warning" <(sqlite3 sqlite 'SELECT note FROM notes')
}

test_pipes_work_at_both_ends() {
	local format
	mixed_capture
	for format in perfetto pprof; do
		run kanalyze export a.krec --to $format -o file
		kanalyze export <(cat a.krec) --to $format | cat >piped
		assert_same piped file
	done
	kanalyze export <(cat a.krec) --to sqlite | cat >out.db
	assert_eq "$(sqlite3 out.db 'SELECT count(*) FROM call')" 3
	assert_eq "$(find . -name 'kanalyze-*')" ''
}

test_mistakes_are_explained_and_cost_nothing() {
	local format
	mixed_capture
	assert_exit 2 kanalyze export a.krec
	assert_stderr 'perfetto\|pprof\|sqlite'
	assert_exit 2 kanalyze export a.krec --to sqlite3
	assert_stderr 'did you mean .?sqlite'
	assert_exit 2 kanalyze export a.krec a.krec --to perfetto
	assert_stderr 'one capture'
	assert_exit 2 kanalyze export a.krec --to sqlite --by comm
	assert_exit 2 script -qec 'kanalyze export a.krec --to pprof' /dev/null
	assert_stdout 'add -o out.pb.gz'
	echo older >kept
	for format in perfetto pprof sqlite; do
		assert_exit 1 kanalyze export a.krec --to $format -k swapin -o kept
		assert_exit 1 kanalyze export a.krec --to $format -o /dev/full
		assert_stderr 'No space left'
	done
	assert_exit 1 bash -c "trap '' XFSZ; ulimit -f 8; exec kanalyze export a.krec --to sqlite -o kept"
	assert_stderr 'TMPDIR'
	assert_eq "$(<kept)" older
}
