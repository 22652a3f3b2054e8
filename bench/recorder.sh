# shellcheck shell=bash
# What recording costs. On this machine, krec records only the commands that the rows start.

QUEUE_FUNCTIONS=(do_msgsnd load_msg security_msg_msg_alloc ipc_obtain_object_check ipcperms security_msg_queue_msgsnd
	do_msgrcv security_msg_queue_msgrcv ss_wakeup do_msg_fill store_msg free_msg security_msg_msg_free wake_up_q)
COPIES=1000000

row_startup() {
	local round start
	for ((round = 0; round < 3 * ROUNDS; round++)); do
		start=$EPOCHREALTIME
		calculate "($(krec -q -o "$round.krec" -c -- date +%s.%N 2>/dev/null) - $start) * 1000" >>product
		start=$EPOCHREALTIME
		calculate "($(perf record -q -o perf.data -- date +%s.%N) - $start) * 1000" >>peer
	done
	result 'start to COMMAND running (perf record)' ms "$(median product)" "$(median peer)" 1
}

row_syscall_cost() {
	local round calls loop=(callers ppid --for 1000)
	for ((round = 0; round < ROUNDS; round++)); do
		calculate "1e9 / $("${loop[@]}") / 2" >>bare
		calls=$(krec -q -o "$round.krec" -e syscalls -c -- "${loop[@]}")
		expect 'the count of getppid' "$(count_of "$round.krec" syscall getppid)" "$calls" "$calls"
		calculate "1e9 / $calls / 2" >>product
		calculate "$(stat -c %s "$round.krec") / $calls / 2" >>product_bytes
		calls=$(perf record -q -o perf.data -e 'raw_syscalls:*' -- "${loop[@]}")
		expect "perf's count of events" "$(perf_samples perf.data)" $((2 * calls * 9 / 10)) $((2 * calls * 101 / 100))
		calculate "1e9 / $calls / 2" >>peer
		calls=$(perf record -q -z -m 16M -o perf.data -e 'raw_syscalls:*' -- "${loop[@]}")
		calculate "$(stat -c %s perf.data) / $calls / 2" >>peer_bytes
	done
	result 'added to a syscall event (perf record)' ns "$(calculate "$(median product) - $(median bare)")" \
		"$(calculate "$(median peer) - $(median bare)")" 0.3
	result 'size of a syscall event (perf record -z)' B "$(median product_bytes)" "$(median peer_bytes)" 0.5
}

# Prints the nanoseconds of one read or write, as dd itself times them.
copy_bytes() {
	"$@" dd if=/dev/zero of=/dev/null bs=1 count=$COPIES 2>&1 | awk -v calls=$((2 * COPIES)) '/copied/ { print $(NF - 3) * 1e9 / calls }'
}

# perf does not say what the descriptors are.
row_descriptor_cost() {
	local round
	for ((round = 0; round < ROUNDS; round++)); do
		copy_bytes >>bare
		copy_bytes krec -q -o "$round.krec" -e syscalls -c -- >>product
		expect 'the count of writes' "$(count_of "$round.krec" syscall write)" $COPIES $((COPIES + 10))
		copy_bytes perf record -q -m 16M -o perf.data -e 'raw_syscalls:*' -- >>peer
	done
	result 'added to a read or write, with its path (perf record)' ns "$(calculate "$(median product) - $(median bare)")" \
		"$(calculate "$(median peer) - $(median bare)")"
}

# A tracepoint with seven numbers. perf is timed without compression, and sized with it.
row_tracepoint_cost() {
	local round calls loop=(callers ppid --for 1000) event=raw_syscalls:sys_enter
	for ((round = 0; round < ROUNDS; round++)); do
		calculate "1e9 / $("${loop[@]}")" >>bare
		calls=$(krec -q -o "$round.krec" -e $event -c -- "${loop[@]}")
		expect 'the count of hits' "$(count_of "$round.krec" $event $event)" "$calls" $((calls + 1000))
		calculate "1e9 / $calls" >>product
		calculate "$(stat -c %s "$round.krec") / $calls" >>product_bytes
		calls=$(perf record -q -m 16M -o perf.data -e $event -- "${loop[@]}")
		expect "perf's count of hits" "$(perf_samples perf.data)" $((calls * 9 / 10)) $((calls + 1000))
		calculate "1e9 / $calls" >>peer
		calls=$(perf record -q -z -m 16M -o perf.data -e $event -- "${loop[@]}")
		calculate "$(stat -c %s perf.data) / $calls" >>peer_bytes
	done
	result 'added to a named tracepoint (perf record)' ns "$(calculate "$(median product) - $(median bare)")" \
		"$(calculate "$(median peer) - $(median bare)")" 0.4
	result 'size of a named tracepoint (perf record -z)' B "$(median product_bytes)" "$(median peer_bytes)" 0.5
	event=kmem:kmem_cache_alloc
	find /usr -size +1 >/dev/null
	krec -q -o find.krec -e $event -c -- find /usr -size +1 >/dev/null
	perf record -q -z -m 16M -o perf.data -e $event -- find /usr -size +1 >/dev/null
	result 'the same for allocations, with addresses (perf record -z)' B \
		"$(calculate "$(stat -c %s find.krec) / $(count_of find.krec $event $event)")" \
		"$(calculate "$(stat -c %s perf.data) / $(perf_samples perf.data)")" 0.5
}

# On one CPU, so that each operation is exactly two switches.
row_switch_cost() {
	# shellcheck disable=SC2016
	local round loops=50000 per_switch='/usecs\/op/ { print $1 * 500 }'
	local pipe=(taskset -c 0 perf bench sched pipe -l "$loops")
	for ((round = 0; round < 5 * ROUNDS; round++)); do
		"${pipe[@]}" | awk "$per_switch" >>bare
		krec -q -o "$round.krec" -c -- "${pipe[@]}" 2>/dev/null | awk "$per_switch" >>product
		expect 'the count of switches' "$(count_of "$round.krec" oncpu sched-pipe)" $((2 * loops - 10)) $((3 * loops))
		perf record -q -m 16M -o perf.data -g -e sched:sched_switch -- "${pipe[@]}" | awk "$per_switch" >>peer
	done
	expect "perf's count of switches" "$(perf_samples perf.data)" $((2 * loops - 10)) $((3 * loops))
	expect_same "the stack of a wait" "$(kanalyze folded 0.krec -k offcpu --kernel --idle --by stack | heaviest pipe_read)" \
		"$(perf script -i perf.data -F comm,ip,sym | perf_fold | heaviest pipe_read)"
	result 'added to a context switch (perf record -g)' ns "$(calculate "$(median product) - $(median bare)")" \
		"$(calculate "$(median peer) - $(median bare)")" 0.3
}

# cpu_ms COMMAND...: its CPU time, with that of the processes that it waits for.
cpu_ms() {
	local TIMEFORMAT='%3U %3S'
	{ time "$@" >/dev/null 2>&1; } 2>&1 | awk '{ print ($1 + $2) * 1000 }'
}

# change_ns MODE COUNT [RECORDER...]: the CPU time of one change. A run with none gives that of start-up.
change_ns() {
	calculate "(-$(cpu_ms "${@:3}" callers "$1" 1) + $(cpu_ms "${@:3}" callers "$1" "$2")) * 1e6 / $2"
}

# change_compare WORK MODE COUNT: the recorders' own CPU time counts too.
change_compare() {
	local round
	rm -f bare product peer
	for ((round = 0; round < ROUNDS; round++)); do
		change_ns "$2" "$3" >>bare
		change_ns "$2" "$3" krec -q -o "$2.krec" -c -- >>product
		change_ns "$2" "$3" perf record -q -g -m 16M -o perf.data -- >>peer
	done
	expect "the losses in $2.krec" "$(kanalyze info "$2.krec" --json | jq '.loss.events - .loss.unmatched')" 0 0
	result "added to $1 (perf record -g)" ns "$(calculate "$(median product) - $(median bare)")" \
		"$(calculate "$(median peer) - $(median bare)")" 1
}

row_change_cost() {
	change_compare "a thread's rename" rename 1000000
	expect 'the count of names' "$(kanalyze dump rename.krec | grep -c 'comm=.*name[0-9]')" 1000000 1000000
	change_compare 'an executable mapping' map 300000
	change_compare 'the same, with 30,000 at a time' maps 300000
}

# Prints its own milliseconds, so that the recorder's start and end do not count.
compile_job() {
	local start=$EPOCHREALTIME file
	for file in "$ROOT"/format/*.c "$ROOT"/base/*.c; do
		gcc -O2 -g -D_GNU_SOURCE -I"$ROOT" -c "$file" -o object.o
	done
	calculate "($EPOCHREALTIME - $start) * 1000"
}

row_compile() {
	local round
	export -f compile_job calculate
	compile_job >/dev/null
	for ((round = 0; round < ROUNDS; round++)); do
		bash -c compile_job >>peer
		krec -q -o "$round.krec" -c -- bash -c compile_job >>product 2>/dev/null
		expect 'the count of compilers' "$(count_of "$round.krec" exec cc1)" 20 200
	done
	result 'a compile job, default sources (the job alone)' ms "$(median product)" "$(median peer)" 1.02
}

row_sustained() {
	local calls events lost
	calls=$(krec -q -o long.krec -e syscalls -c -- callers ppid --for 30000)
	read -r events lost < <(kanalyze info long.krec --json | jq -r '"\(.events) \(.loss.events)"')
	expect 'recorded plus lost' $((events + lost)) $((2 * calls)) $((2 * calls + 1000))
	result 'events made in 30 s of getppid (events recorded)' M "$(calculate "($events + $lost) / 1e6")" "$(calculate "$events / 1e6")" 1
}

# With one CPU, the loop also pays for the recorder's threads.
function_cost_measure() {
	local loop=(msgq --for 1500) round
	"${loop[@]}" >/dev/null
	for ((round = 0; round < ROUNDS; round++)); do
		"${loop[@]}" >>bare
		krec -q -o "$round.krec" -e calls -c --depth 0 "${QUEUE_FUNCTIONS[@]/#/-f}" -- "${loop[@]}" >>product
		trace-cmd record -q --compression none -o trace.dat -p function_graph "${QUEUE_FUNCTIONS[@]/#/-l}" "${loop[@]}" 2>/dev/null |
			grep -Ex '[0-9]+' >>peer
	done
}

row_function_cost() {
	local loops events bare
	in_guest function_cost_measure --counting
	loops=$(head -n 1 product)
	expect 'the count of do_msgrcv' "$(count_of 0.krec call do_msgrcv)" "$loops" "$loops"
	expect_same_calls 0.krec trace.dat "$loops"
	expect "trace-cmd's count of do_msgrcv" "$(trace-cmd report -i trace.dat | grep -c 'do_msgrcv()')" \
		$(($(tail -n 1 peer) * 9 / 10)) "$(tail -n 1 peer)"
	events=$(kanalyze top 0.krec -k call --json | jq "2 * ([.rows[].count] | add) / $loops")
	bare=$(calculate "1.5e9 / $(median bare)")
	result 'added to a function event, in instructions (trace-cmd)' '' "$(calculate "(1.5e9 / $(median product) - $bare) / $events")" \
		"$(calculate "(1.5e9 / $(median peer) - $bare) / $events")" 0.55
}

# The clock counts instructions, so one round is enough.
burst_cost_measure() {
	msgq --for 100 >/dev/null
	msgq --for 2000 >bare
	krec -q -o without.krec -e -calls -- msgq --for 10000 >without
	krec -q -o with.krec -- msgq --for 10000 >with
}

row_burst_cost() {
	in_guest burst_cost_measure --counting
	expect 'the count of measured calls' "$(count_of with.krec call do_msgrcv)" 100 1e6
	result 'a busy loop with bursts (the same without them)' ns "$(calculate "10e9 / $(<with)")" "$(calculate "10e9 / $(<without)")" 1.01
	result 'that loop, whole machine, default sources (the loop alone)' ns "$(calculate "10e9 / $(<with)")" "$(calculate "2e9 / $(<bare)")"
}

# Copies programs and their libraries into root/. Each wait for the host's files would stop the
# guest's CPU, and its clock would then jump.
programs_copy() {
	mkdir -p root/tmp
	{
		printf '%s\n' "$@"
		ldd "$@" | grep -o '[[:space:]]/[^ ]*'
	} | sort -u | xargs cp -L --parents -t root
}

# Prints the microseconds of one compile: the mean of as many as take $1 seconds.
compile_for() {
	local start=${EPOCHREALTIME/./} count=0
	for (( ; ${EPOCHREALTIME/./} - start < $1 * 1000000; count++)); do
		/usr/bin/gcc -O2 -g -fno-use-linker-plugin -c source.i -o object.o || exit
	done
	echo $(((${EPOCHREALTIME/./} - start) / count))
}

guest_compile_measure() {
	export -f compile_for
	programs_copy /usr/bin/{bash,gcc,as} "$(gcc -print-prog-name=cc1)"
	gcc -E -D_GNU_SOURCE -I"$ROOT" "$ROOT/format/writer.c" >root/source.i
	chroot root /usr/bin/bash -c 'compile_for 1; compile_for 2' | tail -n 1 >peer
	krec -q -o compile.krec -- chroot root /usr/bin/bash -c "compile_for 30" >product
	krec -q -o brief.krec -- chroot root /usr/bin/bash -c "compile_for 5" >brief
	rm -r root
}

row_guest_compile() {
	in_guest guest_compile_measure --counting
	expect 'the count of compilers' "$(count_of compile.krec exec cc1)" "$(calculate "30e6 / $(<product)")" 1000
	expect 'the count of measured calls' "$(kanalyze top compile.krec -k call --json | jq '[.rows[].count] | add')" 1 1e9
	result 'a compile job, whole machine, with bursts (the job alone)' ms "$(calculate "$(<product) / 1000")" \
		"$(calculate "$(<peer) / 1000")" 1.01
	result 'the same for 5 s' ms "$(calculate "$(<brief) / 1000")" "$(calculate "$(<peer) / 1000")" 1.02
}
