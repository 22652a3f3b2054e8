# shellcheck shell=bash
# Tracepoints, USDT probes, --span and --sample, on commands that the tests start.

source "$ROOT/tests/lib/probed.sh"

test_a_tracepoint_has_the_fields_that_perf_reads() {
	run krec -o both.krec -c -e syscalls:sys_enter_pread64 -- \
		perf record -q -o perf.data -e syscalls:sys_enter_pread64 -- ls
	perf script -i perf.data -F trace | sed 's/^ *//' >expected
	run kanalyze list both.krec -k syscalls:sys_enter_pread64 --filter 'comm == ls' --json
	json .args >actual
	assert test -s actual
	assert_same actual expected
}

test_fields_work_in_filters_groups_values_and_exports() {
	run krec -o some.krec -c -e 'syscalls:sys_enter_write,syscalls:sys_enter_openat' -- \
		sh -c 'dd if=/dev/zero of=a bs=100 count=7 status=none; dd if=/dev/zero of=b bs=33 count=2 status=none'
	run kanalyze top some.krec -k syscalls:sys_enter_write --by args.count --value args.count --filter 'args.fd == 1' --json
	assert_json '.rows | map([.["args.count"], .count, .total])' '[[100,7,700],[33,2,66]]'
	run kanalyze list some.krec -k syscalls:sys_enter_openat --filter 'args.filename == "b"' --fields args.dfd,args.filename --csv
	assert_stdout '^-100,b$'
	run kanalyze export some.krec --to sqlite -o some.db
	assert_eq "$(sqlite3 some.db 'select sum("args.count") from "syscalls:sys_enter_write"')" 766
	run kanalyze cut some.krec --redact -o redacted.krec
	run kanalyze list redacted.krec -k 'syscalls:*' --json
	assert_jsonl 'length > 9 and all(.args == null and .["args.count"] == null and .["args.filename"] == null)'
}

test_names_are_listed_and_mistakes_explained() {
	probed_build
	run krec --list 'sched:sched_process_ex*'
	assert_stdout '^sched:sched_process_exec$'
	assert_stdout '^  args.filename +text'
	run krec --list 'usdt:./probed:*'
	assert_eq "$(grep ^usdt "$STDOUT" | sort | xargs)" "$(echo "usdt:$PWD/probed:shop:"{begin,end,odd})"
	local options message
	while IFS='|' read -r options message; do
		# shellcheck disable=SC2086 # several options
		assert_exit 125 krec -c $options -- true
		assert_stderr "$message"
	done <<-'END'
		-e sched:sched_swich|did you mean sched:sched_switch
		-e block:sched_switch|did you mean sched:sched_switch
		-e tracepoint:sched:sched_switch|did you mean sched:sched_switch
		-e ftrace:print|ftrace's own records
		-e events|no event is named
		-e usdt:./probed:shop:begn|did you mean shop:begin
		-e usdt:./absent:shop:begin|absent
		-e usdt:./probed|names no USDT probe
		-e usdt:./probed:shop:end --arg x=arg0|no parameter is called 'arg0'
		--span x=usdt:./probed:shop:*,usdt:./probed:shop:end|matches 3 events
		-e sched:sched_switch --filter args~"*a*"|test one of its fields
	END
}

test_usdt_arguments_and_strings() {
	local flags
	for flags in -O2 -O0 '-fno-pic -no-pie'; do
		# shellcheck disable=SC2086 # several options
		probed_build $flags
		run krec -o usdt.krec -c -e 'usdt:./probed:shop:*,-usdt:./probed:shop:end' --arg 'bad=str(arg3)' -- ./probed 2
		run kanalyze list usdt.krec -k 'usdt:*' --json
		assert_jsonl 'map(select(.kind == "usdt:shop:begin") | [.["args.arg0"], .["args.arg1"], .["args.arg2"]])' \
			'[["order 0",0,0],["order 1",1,1]]'
		assert_jsonl '.[0] | [.["args.arg0"], (.["args.arg1"] | test("^x{2000,4096}\\[cut\\]$")), .["args.arg2"], .["args.arg3"], .["args.bad"]]' \
			'["cold",true,-7,8,"[unreadable]"]'
		assert_jsonl length 3
	done
}

test_a_running_process_and_its_children() {
	probed_build
	mkfifo requests
	sh -c './probed wait <requests; ./probed 1; :' &
	local parent=$!
	exec 3>requests
	wait_until pgrep -P "$parent" -x probed
	krec -o late.krec -p "$parent" --children -e usdt:./probed:shop:begin -- \
		sh -c "echo >requests; touch started; while kill -0 $parent 2>/dev/null && ! grep -q zombie /proc/$parent/status; do sleep 0.05; done" 3>&- &
	wait_until test -e started
	exec 3>&-
	wait
	run kanalyze list late.krec -k usdt:shop:begin --json
	assert_jsonl '[map(.["args.arg0"]), (map(.pid) | unique | length)]' '[["order 0","order 0"],2]'
}

# The fourth request fails, and never reaches its END.
test_a_span_has_the_arguments_of_its_beginning() {
	probed_build
	run krec -o spans.krec -c --span order=usdt:./probed:shop:begin,usdt:./probed:shop:end --stacks -- ./probed 30
	run kanalyze list spans.krec -k order --json
	assert_jsonl '[length, map(select(.partial)["args.arg1"]), map(select(.duration_ns > 140e6)["args.arg0"])]' '[30,[3],["order 2"]]'
	run kanalyze latency spans.krec -k order
	assert_stdout '(1[5-9]|[23][0-9])[0-9] ms'
	run kanalyze explain spans.krec -k order
	assert_stdout 'blocked.*nanosleep'
	run kanalyze top spans.krec -k offcpu --during 'kind == order && args.arg1 == 2' --idle --json
	assert_between "$(json '.rows[0].total_ns')" 149e6 400e6
	run kanalyze folded spans.krec -k order
	assert_stdout ';main;serve'
}

test_two_tracepoints_make_a_span_as_long_as_the_call() {
	run krec -o pair.krec -c -e syscalls --span nap=syscalls:sys_enter_clock_nanosleep,syscalls:sys_exit_clock_nanosleep -- sleep 0.2
	run kanalyze list pair.krec -k nap,syscall --filter 'kind == nap || name == clock_nanosleep' --json
	assert_jsonl length 2
	assert_near "$(jsonl '.[0].duration_ns')" "$(jsonl '.[1].duration_ns')" 10
}

test_samples_of_page_faults_add_up_to_their_count() {
	local period
	cc -O1 -o touches -xc - <<-'END'
		#include <sys/mman.h>
		__attribute__((noinline)) void touch(volatile char *pages) { for (long i = 0; i < 5000; i++) pages[i * 4096] = 1; }
		int main(void)
		{
			char *pages = mmap((void *)0x10000000000, 5000 * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			madvise(pages, 5000 * 4096, MADV_NOHUGEPAGE);
			touch(pages);
		}
	END
	for period in 1 10; do
		run krec -o faults.krec -c -e tasks --sample "page-faults:$period" -- ./touches
		run kanalyze top faults.krec -k page-faults --filter 'args.address >= 0x10000000000 && args.address < 0x10002000000' --json
		assert_json '.rows | map(.name)' '["touch"]'
		assert_near "$(json '.rows[0].total')" 5000 "$((period == 1 ? 0 : 5))"
		run kanalyze folded faults.krec -k page-faults
		assert_near "$(awk '/;main;touch / { sum += $NF } END { print sum }' "$STDOUT")" 5000 5
	done
	run kanalyze cut faults.krec --redact -o redacted.krec
	run kanalyze top redacted.krec -k page-faults --json
	assert_near "$(json '.rows[0].total')" 5000 5
}

test_a_long_column_of_offsets_is_stored_as_differences() {
	run krec -o long.krec -c -e syscalls:sys_enter_pwrite64 -- /usr/bin/python3 -Sc \
		'import os; fd = os.open("/dev/null", os.O_WRONLY); [os.pwrite(fd, b"x", 2**40 + 4099 * i) for i in range(50000)]'
	run kanalyze list long.krec -k syscalls:sys_enter_pwrite64 --fields args.pos --json
	assert_jsonl 'map(.["args.pos"]) == [range(50000) | 1099511627776 + 4099 * .]'
	assert_between "$(stat -c %s long.krec)" 1 150000
	kanalyze dump long.krec --json >dumped
	assert python3 "$ROOT/tests/frozen/reader.py" long.krec dumped
}

test_reports_count_the_events_that_have_no_duration() {
	local count kind=syscalls:sys_enter_write
	for count in 100 900; do
		run krec -o "$count.krec" -c -e $kind -- sh -c "echo; dd if=/dev/zero of=/dev/null count=$count status=none"
	done
	run kanalyze diff 100.krec 900.krec -k $kind --by comm
	assert_eq "$(head -n 3 "$STDOUT" | xargs)" 'COMM BEFORE AFTER CHANGE VERDICT dd 100 900 800 more sh 1 1 0 unclear'
	run kanalyze latency 900.krec -k $kind
	assert_stdout 'have no duration'
	run kanalyze report 900.krec -o page.html
	assert_match "$(tr -d '\n' <page.html | grep -o 'most frequent first.*' | grep -oE '>(dd|sh)<' | head -n 2 | xargs)" '^>dd< >sh<$'
}

test_completion_offers_this_kernels_tracepoints() {
	# shellcheck source=/dev/null
	source <(krec --generate bash)
	COMP_WORDS=(krec -e sched : sched_wakeup_n) COMP_CWORD=4
	_krec
	assert_eq "${COMPREPLY[*]}" sched_wakeup_new
	COMP_WORDS=(krec -e 'cpu,sche') COMP_CWORD=2
	_krec
	assert_match "${COMPREPLY[*]}" '^cpu,sched cpu,sched:( |$)'
}
