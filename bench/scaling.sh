# shellcheck shell=bash
# How much of krec's work must pass through one thread, on a machine with many CPUs.

MIXED_LOAD_S=20

# Switches, wake-ups, system calls with and without paths, TCP, faults, forks and disk reads.
mixed_load() {
	local mode limited=(timeout "$MIXED_LOAD_S")
	"${limited[@]}" perf bench sched messaging -g 2 -l 100000000 &
	"${limited[@]}" perf bench sched pipe -l 100000000 &
	"${limited[@]}" bash -c 'while dd if=/dev/vda of=/dev/null bs=64k iflag=direct status=none; do :; done' &
	for mode in ppid open send fault fork; do
		callers $mode --for $((MIXED_LOAD_S * 1000)) &
	done
	wait
}

# threads_times PID...: prints the name and the CPU nanoseconds of each of their threads.
threads_times() {
	local pid thread
	for pid; do
		for thread in "/proc/$pid"/task/*; do
			echo "$(<"$thread/comm") $(<"$thread/schedstat")"
		done
	done | cut -d ' ' -f 1,2
}

# The first third of the load is left out: krec learns the programs' code then.
ordering_measure() {
	local recorder pids load
	perf bench sched pipe -l 1 >/dev/null
	krec -q -o mixed.krec -e +syscalls -e -calls &
	recorder=$!
	until [[ -s mixed.krec ]]; do sleep 0.2; done
	mixed_load >/dev/null 2>&1 &
	load=$!
	sleep $((MIXED_LOAD_S / 3))
	mapfile -t pids < <(echo $recorder && pgrep -P $recorder)
	threads_times "${pids[@]}" >before
	sleep $((MIXED_LOAD_S / 2))
	threads_times "${pids[@]}" >after
	wait $load
	kill -INT $recorder
	wait $recorder
}

# ms_of PATTERN: the CPU time of the threads whose names match.
ms_of() {
	awk -v pattern="$1" '$1 ~ pattern { sum += FILENAME == "after" ? $2 : -$2 } END { print sum / 1e6 }' before after
}

row_ordering() {
	in_guest ordering_measure --cpus 16
	expect 'the count of getppid' "$(count_of mixed.krec syscall getppid)" 10000 1e9
	result "CPU time of the thread that orders, 16 CPUs (all of krec's)" ms "$(ms_of ^krec-order$)" "$(ms_of .)" 0.1
}
