# Real captures from released recorders: they must open, whole, for ever.

source "$ROOT/tests/lib/frozen.sh"

test_the_reports_are_those_that_were_frozen() {
	local capture
	cp "$ROOT"/tests/frozen/*.krec .
	for capture in *.krec; do
		assert_exit 0 kanalyze verify "$capture"
		frozen_reports "$capture" >reports
		assert_same reports "$ROOT/tests/frozen/${capture%.krec}.expected"
	done
}

test_the_reports_hold_what_the_workload_did() {
	local capture
	for capture in "$ROOT"/tests/frozen/*.krec; do
		assert frozen_truths "$capture"
	done
}

# dump adds the fields that came after a capture was frozen, as 0 or null.
test_a_reader_written_from_the_spec_agrees_with_dump() {
	local capture
	for capture in "$ROOT"/tests/frozen/*.krec; do
		kanalyze dump "$capture" --json >dumped 2>/dev/null
		assert python3 "$ROOT/tests/frozen/reader.py" "$capture" dumped
	done
}

test_a_redacted_capture_keeps_its_times() {
	local capture fields='[.rows[] | [.kind, .count, .total_ns]] | sort' expected
	for capture in "$ROOT"/tests/frozen/*.krec; do
		run kanalyze top "$capture" -k cpu,oncpu,runq,io,call,syscall,file,tcp --by kind --json
		expected=$(json "$fields")
		run kanalyze cut "$capture" --redact -o redacted.krec
		run kanalyze top redacted.krec -k cpu,oncpu,runq,io,call,syscall,file,tcp --by kind --json
		assert_json "$fields" "$expected"
		run kanalyze list redacted.krec -k syscall --json
		assert_jsonl 'all(.args == null and (.ret // -1) < 0) and any(.errno == 2)'
		run kanalyze dump redacted.krec --json
		refute_stdout '\bscratch|/lib|/dev/|"guest"|127\.0\.0\.1'
	done
}

test_one_process_keeps_the_names_of_its_calls() {
	local capture
	for capture in "$ROOT"/tests/frozen/*.krec; do
		run kanalyze list "$capture" -k exec --filter 'name == "msgq"' --json
		run kanalyze cut "$capture" --pid "$(json .pid)" -o msgq.krec
		run kanalyze list msgq.krec -k syscall,call --json
		assert_jsonl 'map(select(.name == "msgsnd" or .name == "do_msgrcv")) | length' 40
	done
}

test_the_page_is_the_same_when_its_causes_are_found_on_another_thread() {
	local capture threads
	for capture in "$ROOT"/tests/frozen/*-{services,paths}.krec; do
		for threads in 0 1; do
			run kanalyze report "$capture" --filter 'pid > 0' -j $threads -o "$threads.html"
		done
		assert_same 1.html 0.html
		assert grep -q 'class="finding' 1.html
	done
}
