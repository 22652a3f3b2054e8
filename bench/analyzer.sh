# shellcheck shell=bash
# How fast reports are. EVENTS sets the size of the large captures.

EVENTS=${EVENTS:-20000000}
# The last commit whose reports replayed on one thread.
EARLIER=${EARLIER:-7913f60}

row_top() {
	local round calls=$((EVENTS / 2)) end_ns
	krec -q -o big.krec -e syscalls -c -- callers ppid $calls
	perf record -q -m 128M -o perf.data -e 'raw_syscalls:*' -- callers ppid $calls
	expect 'the count of getppid' "$(count_of big.krec syscall getppid)" $calls $calls
	end_ns=$(kanalyze info big.krec --json | jq .duration_ns)
	for ((round = 0; round < ROUNDS; round++)); do
		timed product kanalyze top big.krec -k syscall
		timed peer perf trace -i perf.data -s
		timed part kanalyze top big.krec -k syscall --time "$((end_ns / 2))ns,$((end_ns / 2 + end_ns / 100))ns"
		timed info kanalyze info big.krec
	done
	expect "perf's count of getppid" "$(awk '$1 == "getppid" { print $2 }' peer.out peer.err)" $((calls * 9 / 10)) $((calls * 101 / 100))
	result "top -k syscall, $((EVENTS / 1000000)) M events (perf trace -s)" ms "$(median product)" "$(median peer)" 0.0667
	result '--time for 1% of that (the full pass)' ms "$(median part)" "$(median product)" 0.05
	result 'info on that (the full pass)' ms "$(median info)" "$(median product)" 0.05
}

# serial_share WORDS...: the part of kanalyze's CPU time that its first thread takes.
serial_share() {
	perf record -q -F 10000 -e cpu-clock -o serial.data -- kanalyze "$@" -j 1 >/dev/null
	perf script -i serial.data -F pid,tid | awk -F / '{ first += $1 + 0 == $2 + 0 } END { print first / NR }'
}

# cores_compare WORK WORDS...
cores_compare() {
	local round
	rm -f one two
	for ((round = 0; round < ROUNDS; round++)); do
		timed one taskset -c 0 kanalyze "${@:2}"
		timed two taskset -c 0,1 kanalyze "${@:2}"
		cmp -s one.out two.out || die 'a second core changes the output'
	done
	result "$1, two cores (one)" ms "$(median two)" "$(median one)" 0.556
	result '  the CPU time of its serial part (all)' % "$(calculate "100 * $(serial_share "${@:2}")")" 100 0.05
}

row_threads() {
	local number
	krec -q -o big.krec -e syscalls -c -- callers ppid $((EVENTS / 2))
	cores_compare "top -k syscall, $((EVENTS / 1000000)) M events" top big.krec -k syscall
	mkbusy $((EVENTS / 12)) 1000 >busy.krec
	cores_compare 'top of eight kinds' top busy.krec -k cpu,oncpu,offcpu,runq,io,call,syscall,exec --by kind
	cores_compare stacktimes stacktimes busy.krec -f vfs_read
	mkdir many
	for number in {1..100}; do
		mkbusy $((EVENTS / 1200 + number)) 100 >"many/$number.krec"
	done
	cores_compare 'folded -k offcpu, 100 captures' folded many -k offcpu
}

# earlier_compare WORK WORDS...
earlier_compare() {
	local round
	rm -f product peer
	for ((round = 0; round < ROUNDS; round++)); do
		timed product kanalyze "${@:2}"
		timed peer earlier/build/kanalyze "${@:2}"
	done
	result "$1 (commit $EARLIER)" ms "$(median product)" "$(median peer)" 0.5
}

row_earlier() {
	mkdir earlier
	git -C "$ROOT" archive "$EARLIER" | tar -x -C earlier
	make -s -C earlier -j"$(nproc)" BUILD=build kanalyze
	mkbusy $((EVENTS / 12)) 1000 >busy.krec
	earlier_compare 'top of eight kinds' top busy.krec -k cpu,oncpu,offcpu,runq,io,call,syscall,exec --by kind
	earlier_compare stacktimes stacktimes busy.krec -f vfs_read
	earlier_compare report report busy.krec
}

row_folded() {
	local round share busy=(callers open --for 10000)
	krec -q -o samples.krec -e cpu -F 10000 -c -- "${busy[@]}" >/dev/null
	perf record -q -g -e cpu-clock -F 10000 -o perf.data -- "${busy[@]}" >/dev/null
	for ((round = 0; round < ROUNDS; round++)); do
		timed product kanalyze folded samples.krec
		timed peer perf script -i perf.data
	done
	expect 'the count of samples' "$(awk '{ sum += $NF } END { print sum }' product.out)" 80000 110000
	expect "perf's count of samples" "$(grep -c cpu-clock peer.out)" 80000 110000
	# Two runs of 100,000 samples agree within a point or two.
	share=$(perf_fold <peer.out | share_of ';path_openat;')
	expect "the share of path_openat, of which perf has $share" \
		"$(kanalyze folded samples.krec --kernel | grep -v ';\[user\] ' | share_of ';path_openat;')" "$share - 5" "$share + 5"
	result 'folded, 100,000 samples (perf script)' ms "$(median product)" "$(median peer)" 0.1
}

# Not in the counting guest, whose times are too regular to show what compresses.
stacktimes_record() {
	krec -q -o calls.krec -e calls -c --depth 0 "${QUEUE_FUNCTIONS[@]/#/-f}" -- msgq "$1"
	trace-cmd record -q -b 50000 --compression zstd -o trace.dat -p function_graph "${QUEUE_FUNCTIONS[@]/#/-l}" msgq "$1"
}

row_stacktimes() {
	local round loops=$((EVENTS / 34)) events
	in_guest "stacktimes_record $loops"
	expect 'the count of do_msgrcv' "$(count_of calls.krec call do_msgrcv)" $loops $loops
	events=$(kanalyze info calls.krec --json | jq .events)
	for ((round = 0; round < ROUNDS; round++)); do
		timed product kanalyze stacktimes calls.krec -f do_msgrcv -f do_msgsnd
		timed peer trace-cmd report --profile -i trace.dat
	done
	expect "trace-cmd's count of do_msgrcv" "$(sed -n 's/.*func: do_msgrcv() (\([0-9]*\)).*/\1/p' peer.out | head -n 1)" $((loops * 9 / 10)) $loops
	expect_same_calls calls.krec trace.dat $loops
	result 'size of a function event (trace-cmd with zstd)' B "$(calculate "$(stat -c %s calls.krec) / $events")" \
		"$(calculate "$(stat -c %s trace.dat) / $events")" 0.333
	result "stacktimes, $((EVENTS / 1000000)) M events (trace-cmd report --profile)" ms "$(median product)" "$(median peer)" 0.1
}
