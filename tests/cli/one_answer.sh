# shellcheck shell=bash
# shellcheck disable=SC2016
# Cases in which the answer could depend on who asks, or on how the captures are named.
source "$ROOT/tests/lib/call_scripts.sh"
source "$ROOT/tests/lib/agreement.sh"

layered_writes() { # FILE [MKCAPTURE OPTIONS]
	local i
	{
		echo 0 device device=0x800000 disk=0x800000 name=sda physical_bytes=512
		echo 0 device device=0x900000 disk=0x900000 name=md0 physical_bytes=512
		echo 0 device device=0xfd00000 disk=0xfd00000 name=dm-0 physical_bytes=512
		echo 0 device_layer device=0xfd00000 lower=0x900000
		echo 0 device_layer device=0x900000 lower=0x800000
		for ((i = 1; i <= 300; i += 3)); do
			echo "+1ms io_issue request=$i device=0xfd00000 op=WRITE bytes=4096"
			echo "+1us io_issue request=$((i + 1)) device=0x900000 op=WRITE bytes=4096 flags=STACKED"
			echo "+1us io_issue request=$((i + 2)) device=0x800000 op=WRITE bytes=4096 flags=STACKED"
			printf '+10us io_done request=%d\n' $((i + 2)) $((i + 1)) $i
		done
	} | capture "$1" block "${@:2}"
}

assert_requests() { # "DEVICE COUNT..." OPTIONS...
	run kanalyze list a.krec -k io --json "${@:2}"
	assert_jsonl 'group_by(.device) | map("\(.[0].device) \(length)") | join(" ")' "$1"
}

test_layers_are_counted_once_and_can_be_asked_for() {
	local PROPERTIES='' ANSWERERS
	ANSWERERS=$(answerers)
	layered_writes a.krec
	assert_eq "$(answer_top a.krec -k io)" '100 3200000'
	assert_commands_agree a.krec -k io
	assert_commands_agree a.krec -k io --filter 'device != x'
	assert_requests 'dm-0 100' --filter 'device != x'
	assert_stderr 'Top layer only.*: 200'
	assert_requests 'sda 100' --filter 'device == sda'
	assert_requests 'md0 100' --filter 'device != dm-0'
	assert_requests 'dm-0 100' --filter 'device in (dm-0, sda)'
	assert_requests 'sda 100' --filter 'layer == 2'
	assert_requests 'dm-0 100 md0 100 sda 100' --all-layers
	run kanalyze top a.krec -k io --by device,layer --json
	assert_json '.rows | map([.device, .layer, .count])' '[["dm-0",0,100],["md0",1,100],["sda",2,100]]'
	run kanalyze top a.krec -k io --json
	assert_json '.lower_layers | [.keeps, .count]' '["layer == 0",200]'
}

test_a_thread_that_sleeps_throughout_is_idle_in_a_pipe_too() {
	capture a.krec sched --chunk-events 2 <<-'END'
		0 task=1 thread_found state=SLEEPING stack=main;do_nanosleep;schedule
		0 task=3 thread_found state=SLEEPING stack=main;do_nanosleep;schedule
		0 task=2 thread_found state=SLEEPING stack=main;do_nanosleep;schedule
		1s task=3 wakeup waker=1
		9500ms task=2 wakeup waker=3
		9600ms switch_in
		10s end
	END
	for input in a.krec <(cat a.krec); do
		run kanalyze top "$input" -k offcpu --by comm --json
		assert_json '[(.rows[] | .comm, .total_ns), .idle.count, .idle.total_ns]' '["gamma",1000000000,2,19500000000]'
	done
	run kanalyze list <(cat a.krec) -k offcpu --fields comm,idle,reason,waker --sort comm --csv
	assert_eq "$(tr '\n' ' ' <"$STDOUT")" 'comm,idle,reason,waker alpha,true,idle, beta,true,idle,gamma gamma,false,sleep,alpha '
}

test_captures_that_were_joined_are_all_read() {
	layered_writes a.krec --id 1
	CAPTURE_HOST=other layered_writes b.krec --id 2
	cat a.krec b.krec >both.krec
	for input in both.krec <(cat both.krec); do
		run kanalyze top "$input" -k io --by host --json
		assert_json '[(.rows[] | .host, .count), .loss.complete]' '["other",100,"testhost",100,true]'
	done
	run kanalyze top both.krec -k io --by capture --time ,50ms --json
	assert_json '.rows | map(.capture)' '["both.krec","both.krec#2"]'
	assert_exit 2 kanalyze cut both.krec -o c.krec
	assert_stderr 'holds 2 captures'
	cat <(head -c -90 a.krec) b.krec >torn.krec
	assert_exit 3 kanalyze top torn.krec -k io --filter 'host == other' --json
	assert_json '.rows[0].count' 100
}

test_a_capture_that_is_named_twice_counts_once() {
	layered_writes a.krec
	mkdir folder && cp a.krec folder/copy.krec
	cat a.krec a.krec >doubled.krec
	for inputs in 'a.krec a.krec' 'a.krec folder' doubled.krec 'a.krec -'; do
		# shellcheck disable=SC2086
		run kanalyze top $inputs -k io --json < <(cat a.krec)
		assert_json '.rows[0].count' 100
		assert_json '.notes | any(test("counted once"))'
	done
}

test_a_file_that_has_left_its_folder_is_named() {
	mkdir folder
	layered_writes folder/a.krec
	ln -s nowhere folder/b.krec
	assert_exit 3 kanalyze top folder -k io --json
	assert_json '[.rows[0].count, .loss.complete]' '[100,false]'
	assert_stderr 'Left out: cannot open folder/b.krec'
	for command in info verify 'flame -k io' report 'export --to sqlite'; do
		# shellcheck disable=SC2086
		assert_exit 3 kanalyze $command folder
	done
	rm folder/a.krec
	assert_exit 1 kanalyze top folder -k io
	assert_stderr 'folder/b.krec'
}

test_a_pointer_is_signed_for_programs_and_hexadecimal_for_people() {
	calls_capture a.krec calls <<-'END'
		0 function id=9 live=1 flags=ROOT return_type=POINTER name=alloc
		1ms task=1 root_enter function=9
		2ms root_exit function=9 ret=0xffff888000000001
	END
	local signed=-131391639519231
	run kanalyze list a.krec -k call --fields ret --json --filter "ret == $signed"
	assert_eq "$(<"$STDOUT")" "{\"ret\":$signed}"
	run kanalyze top a.krec -k call --by ret --csv
	assert_stdout "^$signed,"
	run kanalyze stacktimes a.krec -f alloc -s 1 --json
	assert_stdout "\"ret\":$signed,"
	run kanalyze export a.krec --to sqlite -o out.db
	assert_eq "$(sqlite3 out.db 'SELECT ret FROM call')" $signed
	run kanalyze list a.krec -k call
	assert_stdout ' 0xffff888000000001$'
}

# That is what pyarrow and DuckDB ask of JSON lines.
test_each_key_of_a_nested_dump_has_one_type() {
	local types='[.[] | paths as $path | [($path | map(strings)), (getpath($path) | type)] | select(.[1] != "null" and ($path[-1] | type) == "string")] | unique | group_by(.[0]) | map(length) | max'
	run kanalyze dump "$ROOT/tests/frozen/linux-6.12.krec" --json
	assert_jsonl "$types > 1"
	run kanalyze dump "$ROOT/tests/frozen/linux-6.12.krec" --json --nested
	assert_jsonl "$types" 1
	assert_jsonl 'all(.fields[.event] != null)'
}

test_a_figure_never_hides_a_key_of_the_same_name() {
	layered_writes a.krec
	run kanalyze top a.krec -k io --by bytes --json
	assert_json '.rows | map([.bytes, .sum_bytes])' '[[4096,409600]]'
}

test_every_document_can_be_a_page() {
	local command capture=$ROOT/tests/frozen/linux-6.12.krec
	for command in info verify fields top ioalign counters 'latency -k io' 'list -k io' 'dump -n 5' \
		'stacktimes -f do_msgrcv' 'explain -k syscall' "diff $capture"; do
		# shellcheck disable=SC2086
		run kanalyze $command "$capture" --html
		assert_eq "$(head -n 1 "$STDOUT") $(tail -n 1 "$STDOUT" | grep -o '</html>')" '<!DOCTYPE html> </html>' "$command"
		assert_stdout '<t[dh]|<pre|<summary'
	done
	printf '1ms task=1 task process=1 pid=1 tid=1 comm="<b>&"\n2ms sample period_ns=1ms stack=<i>\n' | capture a.krec cpu
	for command in 'top --by comm,stack' 'list -k cpu' dump; do
		# shellcheck disable=SC2086
		run kanalyze $command a.krec --html
		assert_stdout '&#60;b&#62;&#38;'
		refute_stdout '<[bi]>'
	done
}
