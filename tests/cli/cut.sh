# verify and cut, and captures that are hostile behind their checksums.

source "$ROOT/tests/lib/captures.sh"

# Ten rounds of a second, with a chunk for each and a loss in the third and the eighth.
rounds() {
	local second
	for second in {0..9}; do
		cat <<-END
			${second}.1s task=1 switch_in
			+100ms switch_out state=SLEEPING stack=main;nap;schedule
			+100ms task=3 switch_in
			+100ms task=1 wakeup waker=3
			+100ms task=3 switch_out state=DISK stack=main;read;io_schedule
		END
		((second != 2)) || echo '+1ms task=0 loss source=cpu cause=0 count=5 duration_ns=1ms total=5'
		((second != 7)) || echo '+1ms task=0 loss source=cpu cause=0 count=7 duration_ns=1ms total=12'
		echo "$((second + 1))s flush"
	done | capture "$@"
}

# chunk_spoil FILE N: changes a byte of the Nth chunk's payload.
chunk_spoil() {
	local offset
	offset=$(LC_ALL=C grep -abo KREC "$1" | sed -n "$2s/:.*//p")
	printf '\x55\xaa' | dd of="$1" bs=1 seek=$((offset + 80)) conv=notrunc status=none
}

test_verify_says_what_was_lost_and_when() {
	rounds a.krec sched,cpu
	assert_exit 0 kanalyze verify a.krec
	assert_stdout 'a.krec: intact'
	assert_stdout 'at 2.501 s, for 1.* ms: 5 events found their ring full \(cpu\)'
	chunk_spoil a.krec 6
	truncate -s -5 a.krec
	assert_exit 3 kanalyze verify a.krec --json
	assert_json '.captures[0] | [.verdict, (.missing[] | [.cause, .time_ns / 1e6, .duration_ns / 1e6])]' \
		'["damaged",["ring_full",2501,1],["damage",4000,1000],["ring_full",7501,1],["cut",10000,0]]'
}

test_a_range_gives_what_time_gives() {
	local fields='map([.kind, .comm, .duration_ns, .partial, .stack, .waker]) | sort' expected
	rounds a.krec sched,cpu --segment-events 12
	run kanalyze list a.krec -k oncpu,offcpu,runq --time 4.25s,8.35s --json
	expected=$(jsonl "$fields")
	run kanalyze cut a.krec --time 4.25s,8.35s -o b.krec
	assert_eq "$(stat -c %a b.krec)" 600
	run kanalyze list b.krec -k oncpu,offcpu,runq --json
	assert_jsonl "$fields" "$expected"
	run kanalyze info b.krec --json
	assert_json '[.duration_ns, .loss.events, .loss.complete]' '[4100000000,7,true]'
	run kanalyze dump b.krec -e fact,loss --json
	assert_jsonl 'map(select(.key == "wall_clock_ns").value // .total // empty)' \
		"[\"$((CAPTURE_WALL_CLOCK_NS + 4250000000))\",7]"
}

test_cutting_nothing_changes_nothing() {
	rounds a.krec sched,cpu --segment-events 12
	kanalyze cut - <a.krec >b.krec
	assert_same <(kanalyze dump a.krec) <(kanalyze dump b.krec)
}

test_a_process_keeps_its_spans_and_its_wakers_name() {
	rounds a.krec sched
	run kanalyze cut a.krec --pid 100 -o b.krec
	assert_same <(kanalyze list a.krec -k oncpu,offcpu,runq --filter 'pid == 100' --json | jq -c 'del(.capture, .id)') \
		<(kanalyze list b.krec -k oncpu,offcpu,runq --json | jq -c 'del(.capture, .id)')
	run kanalyze top b.krec -k offcpu --by waker --json
	assert_json '.rows | map([.waker, .count])' '[["gamma",10]]'
	run kanalyze dump b.krec
	assert_stdout gamma
	refute_stdout 'io_schedule|"/b"'
	assert_exit 1 kanalyze cut a.krec --pid 7 -o c.krec
	assert_stderr 'no process 7'
	refute test -e c.krec
}

test_a_request_keeps_its_completion_in_another_task() {
	capture a.krec block <<-'END'
		0 task=0 device device=1 disk=1 name=vda logical_bytes=512
		1ms task=1 io_issue request=1 device=1 bytes=512
		2ms task=3 io_issue request=2 device=1 bytes=1024
		3ms task=3 io_done request=1
		4ms task=1 io_done request=2
	END
	run kanalyze cut a.krec -p 100 -o b.krec
	run kanalyze list b.krec -k io --json
	assert_jsonl 'map([.device, .bytes, .duration_ns, .partial])' '[["vda",512,2000000,false]]'
}

test_a_repair_verifies_and_keeps_the_gap() {
	local fields='map([.kind, .comm, .time_ns, .duration_ns, .partial]) | sort' expected
	rounds a.krec sched,cpu
	chunk_spoil a.krec 6
	truncate -s -5 a.krec
	assert_exit 3 kanalyze list a.krec -k oncpu,offcpu,runq --json
	expected=$(jsonl "$fields")
	assert_exit 3 kanalyze cut a.krec -o b.krec
	assert_exit 0 kanalyze verify b.krec --json
	assert_json '[.captures[0].missing[] | select(.cause != "ring_full") | [.cause, .time_ns / 1e9]]' \
		'[["earlier_damage",4],["earlier_damage",10]]'
	run kanalyze list b.krec -k oncpu,offcpu,runq --json
	assert_stderr 'chunks of the file that it was cut from'
	assert_jsonl "$fields" "$expected"
}

test_redaction_leaves_no_secret() {
	CAPTURE_HOST=secret capture a.krec cpu,calls,files <<-'END'
		0 task=0 coverage source=calls live=1 note="cannot read /my secret/x"
		0 function id=1 live=1 flags=ROOT return_type=5 name=f object=/secret/app alias=./secret/app:f
		0 task=1 task process=1 pid=100 tid=100 comm=alpha cgroup=/secret
		1ms exec process=1 path=/secret/app args="app\x00secret\x00"
		2ms sample period_ns=1ms stack=/secret/app!main;/secret/lib.so!@0x1234;schedule
		3ms root_enter function=1
		4ms root_exit function=1 ret=3735928559
		5ms file_begin op=0 fs=ext4 path=/secret/data
		6ms file_end result=1
		7ms lock_wait elapsed_ns=1us lock="mutex at 0xffff8881deadbeef"
	END
	run kanalyze cut a.krec --redact -o b.krec
	run kanalyze dump b.krec --json
	refute_stdout 'secret|3735928559|deadbeef'
	assert_jsonl 'map(select(.event == "sample").stack.frames[1] | [.object, .offset])' '[["lib.so",4660]]'
	run kanalyze list b.krec -k call --json
	assert_jsonl 'map([.name, .duration_ns, .ret])' '[["f",1000000,null]]'
}

test_cut_never_replaces_its_source() {
	rounds a.krec sched
	assert_exit 2 kanalyze cut a.krec -o a.krec
	assert_exit 1 kanalyze cut a.krec -o /dev/full
	assert_stderr 'No space left'
}

test_no_capture_or_filter_is_overwritten() {
	capture a.krec sched </dev/null
	CAPTURE_HOST=other capture b.krec sched </dev/null
	cp b.krec unnamed
	run kanalyze cut a.krec -o b.krec
	assert_stderr 'Moved the earlier b.krec to b.krec.1'
	assert_same b.krec.1 unnamed
	assert_exit 2 kanalyze info a.krec -o unnamed
	ln -s unnamed link
	assert_exit 2 kanalyze cut a.krec -o link
	assert_same b.krec.1 unnamed
	echo 'comm == alpha' >f
	assert_exit 2 kanalyze list a.krec -k oncpu --filter @f -o ./f
	assert_exit 2 kanalyze list a.krec -k oncpu --during @f -o f
	assert_eq "$(<f)" 'comm == alpha'
}
