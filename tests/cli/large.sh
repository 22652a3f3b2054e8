# Large captures: threads, skimming, seeking and progress. tests/tools/mkbusy.c says what they hold.

# shellcheck source=tests/lib/captures.sh
source "$ROOT/tests/lib/captures.sh"

test_any_number_of_threads_gives_the_same_output() {
	local words threads
	mkbusy 25000 300 >busy.krec
	while read -ra words; do
		kanalyze "${words[@]}" busy.krec -j 0 >alone
		for threads in 1 7; do
			run kanalyze "${words[@]}" busy.krec -j $threads
			assert_same "$STDOUT" alone
		done
	done <<-'END'
		top -k syscall,io,offcpu --by kind,comm --json
		stacktimes -f vfs_read --json
		folded
		list -k exec
	END
	assert_eq "$(wc -l <alone)" 301 'lines of programs'
}

test_a_seek_finds_what_reading_from_the_start_does() {
	mkbusy 60000 30 >busy.krec
	run kanalyze info busy.krec --json
	assert_json '[.events, .captures[0].segments]' '[720130,3]'
	# shellcheck disable=SC2002
	cat busy.krec | kanalyze top - -k syscall,offcpu --by kind,comm --time 150ms,160ms --csv >streamed
	run kanalyze top busy.krec -k syscall,offcpu --by kind,comm --time 150ms,160ms --csv
	assert_same "$STDOUT" streamed
	assert_stdout '^syscall,job'
}

# Most of its chunks hold nothing that `info` wants.
capture_with_needles() {
	awk 'BEGIN {
		for (i = 1; i <= 30000; i++) {
			print "+" i % 97 "us task=1 syscall_exit ret=" i
			if (i == 7000) print "+0 sample period_ns=1ms stack=/bin/app!main;/bin/app!@0x10"
			if (i == 17000) print "+0 loss source=syscalls count=5 total=5"
			if (i == 23000) print "+0 task=0 fact key=late value=yes"
		}
	}' | capture needles.krec cpu,syscalls --chunk-events 2000
}

test_info_finds_what_is_in_the_middle() {
	capture_with_needles
	run kanalyze info needles.krec --json
	assert_json '[.events, .loss.events, .facts.late, .unnamed_binaries[].path]' '[30013,5,"yes","/bin/app"]'
}

test_info_notices_damage_in_a_chunk_that_it_skims() {
	capture_with_needles
	printf 'damage' | dd of=needles.krec bs=1 seek=$(($(stat -c %s needles.krec) * 2 / 5)) conv=notrunc status=none
	assert_exit 3 kanalyze info needles.krec --json
	assert_json '.loss.damaged_chunks > 0'
}

# The reader of its results keeps it waiting for over a second.
slow_report() {
	mkfifo slow
	(exec <slow && sleep 1.2 && cat >listed) &
	run "$@"
	wait $!
	rm slow
}

test_slow_work_shows_progress_on_a_terminal_only() {
	mkbusy 20000 16 >busy.krec
	slow_report env TERM=xterm script -qec 'kanalyze list busy.krec -k syscall -o slow' typescript
	assert_stdout $'^\r\033\\[Kkanalyze: reading: [0-9]+%\r.*\033\\[K$'
	assert_eq "$(wc -l <listed)" 20001 'lines of results'
	slow_report env TERM=xterm kanalyze list busy.krec -k syscall -o slow
	assert_eq "$(<"$STDERR")" '' 'stderr that is a file'
}

test_progress_keeps_out_of_results_on_the_same_terminal() {
	mkbusy 20000 16 >busy.krec
	run env TERM=xterm script -qec 'kanalyze list busy.krec -k syscall | (read -r; sleep 1.2; tail -n 1)' typescript
	assert_stdout ' read\('
	refute_stdout reading
}

test_the_first_of_very_many_rows() {
	mkbusy 30000 15000 >many.krec
	run kanalyze top many.krec -k offcpu --by tid --json
	cp "$STDOUT" all
	run kanalyze top many.krec -k offcpu --by tid --json -n 7
	assert_json '[.rows, .omitted_rows]' "$(jq -c '[.rows[:7], (.rows | length) - 7]' all)"
	assert_json '.omitted_rows > 10000'
}
