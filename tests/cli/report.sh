# shellcheck shell=bash
# The HTML page, on captures of known contents.
# shellcheck disable=SC2016
source "$ROOT/tests/lib/browser.sh"
source "$ROOT/tests/lib/call_scripts.sh"

# machine FILE SECTOR IO_TIME QUEUE_TIME [LINE]: 100 rounds of a call, a write and a wait for a CPU.
machine() {
	local i
	{
		echo '0 device device=1 disk=1 name=sda logical_bytes=512 physical_bytes=4096'
		echo '0 switch_in'
		for ((i = 1; i <= 100; i++)); do
			cat <<-END
				+1ms > root 0
				+1us > left 1
				+8us < left 1
				+1us < root 0
				+1ms sample period_ns=10ms stack=main;parse;lex
				+1ms sample period_ns=10ms stack="main;</svg><script>document.hacked=1</script>"
				+1ms sample period_ns=10ms stack=main;parse;lex
				+1ms io_issue request=$i device=1 op=WRITE sector=$2 bytes=4096
				+1 switch_out state=DISK stack=main;fsync;io_schedule;schedule
				+$3 io_done request=$i
				+1 wakeup waker=2
				+$4 switch_in
			END
		done
		echo "${5-}"
	} | calls_capture "$1" cpu,sched,block,calls
}

page_data() {
	sed -n 's/^<script type="text.plain" id="data">\([^<]*\).*/\1/p' |
		python3 -c 'import base64, sys, zlib; print(zlib.decompress(base64.b64decode(input() + "==")).decode())'
}

headlines() {
	grep -o "<b>$1</b> <a[^>]*>[^<]*" "$STDOUT" | sed 's/.*>//' | paste -sd '|'
}

test_findings_are_those_that_were_planted() {
	machine well.krec 8 100us 10us
	run kanalyze report well.krec
	assert_stdout 'No problem stands out'
	assert_eq "$(headlines Fine)" 'Block I/O is aligned|No disk is slow'

	machine 'it is $ill.krec' 9 150ms 20ms '+1 loss source=cpu cause=RING count=7 total=7'
	run kanalyze report 'it is $ill.krec'
	assert_eq "$(headlines Problem)" \
		'alpha (100) waited for I/O|Events were lost|Misaligned writes|Slow disk: sda'
	assert_stdout 'The largest sender is alpha, with 100 to sda'
	assert_stdout 'sda, 100 requests: half took up to 150 ms'
	assert_stdout 'it has 66.7% of 300 samples'
}

test_long_waits_by_design_do_not_hide_a_stall() {
	{
		for _ in {1..12}; do
			printf '%s\n' '+1 switch_in' '+1 switch_out state=SLEEPING stack=main;do_nanosleep' '+5s wakeup waker=2'
		done
		printf '%s\n' '+1 switch_in' '+1 switch_out state=DISK stack=main;fsync;io_schedule;schedule' \
			'+200ms wakeup waker=2'
	} | capture waits.krec sched
	run kanalyze report waits.krec --idle
	assert_eq "$(headlines Problem)" 'alpha (100) waited for I/O'
	assert_stdout 'took 200 ms'
}

test_every_command_on_the_page_runs() {
	local command count=0
	machine "it's \$ill.krec" 9 150ms 20ms
	run kanalyze report "it's \$ill.krec" --time 1s, --filter 'comm != "x y"' -o page.html
	while read -r command; do
		run bash -c "$command"
		count=$((count + 1))
	done < <(grep -o '<code class="command">[^<]*' page.html | sed 's/.*>//; s/&#34;/"/g')
	assert_between "$count" 12 30
}

test_sections_without_data_say_how_to_record_them() {
	echo '1s end' | capture empty.krec cpu
	run kanalyze report - <empty.krec
	assert_stdout 'No CPU samples: the source cpu was recorded'
	assert_stdout 'krec -e \+sched'
	assert_stdout 'krec -e \+block'
	assert_stdout 'krec -f FUNCTION'
	refute_stdout '\<-?(nan|inf)\>'
}

test_a_cut_capture_says_so_first() {
	machine whole.krec 8 100us 10us "+1 flush"
	head -c -20 whole.krec >cut.krec
	assert_exit 3 kanalyze report cut.krec
	assert_eq "$(headlines Problem)" 'Part of the capture is missing'
}

test_two_minutes_of_distinct_stacks_stay_under_5_mb() {
	awk 'function stack(depth, text) {
			for (text = "main"; depth--;) text = text ";a_rather_long_function_name_" int(rand() * 900)
			return text
		}
		BEGIN {
			for (disk = 1; disk <= 6; disk++)
				print "0 device device=" disk, "disk=" disk, "name=sd" disk, "physical_bytes=4096"
			for (i = 1; i <= 12000; i++) {
				print i * 10 "ms sample period_ns=10ms stack=__x64_sys_" i % 9 ";" stack(10)
				print "+1 io_issue op=READ bytes=512 request=" i, "device=" i % 6 + 1
				print "+" int(2 ^ (21 * rand())), "io_done request=" i
				print "+1 switch_out state=DISK stack=" stack(10)
				print "+" int(2 ^ (21 * rand())), "wakeup waker=2\n+" int(2 ^ (21 * rand())), "switch_in"
			}
		}' | capture big.krec cpu,sched,block
	run kanalyze report big.krec
	assert_between "$(stat -c %s "$STDOUT")" 1000000 5000000
	assert_eq "$(page_data <"$STDOUT" | jq -c '[.parts[].omitted | numbers > 0]')" '[true,true]'
	assert_stdout 'the 4 busiest of 6 disks'
}

test_in_a_browser_by_keyboard() {
	machine ill.krec 9 150ms 20ms
	run kanalyze report ill.krec -o page.html --title '<img src=x>'
	browser_start
	browser_open page.html
	wait_until browser_shows "document.body.matches('.scripted')"
	assert_eq "$(select_text h1)" '<img src=x>'
	assert_eq "$(browser_eval '[document.hacked, performance.getEntriesByType("resource").length]')" '[null,0]'
	assert_eq "$(browser_eval 'document.documentElement.scrollWidth <= innerWidth')" true
	assert_eq "$(select_text '#latency .count')" '100|100|100|100'
	assert_eq "$(select_text '.tree summary span')" 'root|100|1.00 ms|200 us|10.0 us|10.0 us|100.0%'

	# Tab passes the eight links and reaches the switch, and Space turns it.
	local paper='getComputedStyle(document.body).backgroundColor'
	assert_eq "$(browser_eval "$paper")" 'rgb(255, 255, 255)'
	browser_type '"\ue004\ue004\ue004\ue004\ue004\ue004\ue004\ue004\ue004 "'
	assert_eq "$(browser_eval "$paper")" 'rgb(20, 23, 28)'

	# Enter follows the link to the CPU section, Tab passes search and reset to its graph, and Down zooms.
	browser_eval 'document.querySelector("nav [href=\"#cpu\"]").focus()' >/dev/null
	browser_type '"\ue007\ue004\ue004\ue004\ue015\ue015\ue015"'
	assert_eq "$(select_text '#cpu .status')" 'parse (200 samples, 66.67% of all)'
	assert_match "$(select_text '#waits .status')" '^Click'
	browser_type '"\ue012"'
	assert_match "$(select_text '#cpu .status')" '^</svg><script>'

	browser_eval 'document.querySelector("summary").focus()' >/dev/null
	browser_type '"\ue007"'
	assert_eq "$(browser_eval 'document.querySelector("details").open')" false
}
