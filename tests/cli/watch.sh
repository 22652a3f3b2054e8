# top and latency, printing each interval as it passes.
source "$ROOT/tests/lib/captures.sh"

# alpha runs throughout. beta's wait of 2.5 s outlasts two intervals; gamma makes a call every 100 ms.
story() {
	{
		printf '%s\n' '1ms task=1 switch_in' '+0 cpu=1 task=2 switch_in'
		awk 'BEGIN { for (ms = 100; ms < 6000; ms += 100) {
			if (ms == 700) print ms "ms cpu=1 task=2 switch_out state=DISK stack=main;io_schedule"
			if (ms == 3200) print ms "ms cpu=1 task=2 wakeup waker=1\n+0 switch_in"
			print ms "ms cpu=2 task=3 syscall_enter\n+" 1 + ms % 7 "ms syscall_exit\n+0 flush"
		} }'
		echo '6s end'
	} | capture story.krec sched,syscalls
}

test_totals_are_those_of_the_file_and_no_span_is_lost() {
	local words=(top story.krec -k 'oncpu,offcpu,syscall' --by 'kind,comm' --interval 1s --json)
	story
	run kanalyze "${words[@]}"
	json '[.rows[] | select(.total_ns > 0) | [.interval_ns, .kind, .comm, .total_ns]] | sort, length' >expected
	json '[.rows[].count] | add' >count
	run kanalyze "${words[@]}" --live
	assert_eq "$(jsonl '[.[].rows[] | select(.total_ns > 0) | [.interval_ns, .kind, .comm, .total_ns]] | sort, length')" "$(<expected)"
	assert_jsonl '[.[].rows[].count] | add' "$(<count)"
	assert_jsonl 'map(.interval_ns / 1e9)' '[0,1,2,3,4,5]'
	assert_jsonl '.[3].rows[] | select(.kind == "offcpu") | [.count, .max_ns]' '[1,2500000000]'
	run kanalyze top story.krec -k syscall --interval 1s --live --csv
	assert_eq "$(cut -d, -f1,3 "$STDOUT" | head -n 3 | paste -sd ' ') $(wc -l <"$STDOUT")" 'interval_ns,count 0,9 1000000000,10 7'
	assert_exit 2 kanalyze top story.krec --live
	assert_stderr 'needs --interval'
}

test_an_interval_is_printed_while_the_pipe_is_open() {
	local command
	story
	for command in 'top -k oncpu' 'latency -k syscall'; do
		rm -f pipe shown
		mkfifo pipe
		# shellcheck disable=SC2086 # a command and its option
		kanalyze $command - --interval 1s <pipe >shown &
		exec 3>pipe
		head -c $(($(stat -c %s story.krec) * 2 / 3)) story.krec >&3
		wait_until grep -qs '^From 1 s to 2 s' shown
		refute grep -q '^From 5 s' shown
		tail -c +$(($(stat -c %s story.krec) * 2 / 3 + 1)) story.krec >&3
		exec 3>&-
		wait $!
		assert_eq "$(grep -c '^From ' shown)" 6
	done
}

test_empty_intervals_are_printed_unless_they_are_very_many() {
	capture a.krec cpu <<-'END'
		1ms task=1 sample period_ns=1ms stack=main
		3500ms sample period_ns=1ms stack=main
		500500ms sample period_ns=1ms stack=main
		501s end
	END
	run kanalyze top a.krec --interval 1s --live --json
	assert_jsonl 'map([.interval_ns / 1e9, (.rows | length)]) | [.[:4], last, length < 10]' '[[[0,1],[1,0],[2,0],[3,1]],[500,1],true]'
}

test_a_terminal_is_redrawn_in_place() {
	mkbusy 20000 300 >busy.krec
	run env TERM=xterm script -qec 'stty rows 12 cols 100; cat busy.krec | kanalyze top - -k syscall --by comm --interval 10ms' /dev/null
	assert_eq "$(grep -o $'\e\[H\e\[J' "$STDOUT" | wc -l)" 6 screens
	assert_between "$(sed $'s/\e\\[H/\\n@\\n/g' "$STDOUT" | awk '/^@/ { if (NR - at > most) most = NR - at; at = NR } END { print most }')" 8 12 'lines of a screen'
	run env TERM=dumb script -qec 'cat busy.krec | kanalyze top - -k syscall --interval 10ms' /dev/null
	refute_stdout $'\e'
}

# As many intervals as an hour has seconds, in each of which there are programs that it has not seen.
test_memory_stays_flat() {
	local rounds
	for rounds in 120000 480000; do
		mkbusy $rounds $((rounds / 3)) | /usr/bin/time -f %M -o $rounds.kib \
			env ASAN_OPTIONS=quarantine_size_mb=1 kanalyze top - -k syscall --by pid --interval 400us -n 1 >shown
	done
	assert_between "$(grep -c '^From ' shown)" 3600 4000
	assert_between "$(<480000.kib)" 1 $(($(<120000.kib) * 12 / 10))
}
