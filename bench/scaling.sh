# shellcheck shell=bash
# How much of krec's work must pass through one thread, on a machine with many CPUs.

MIXED_LOAD_S=20

# mixed_load FILE: switches, system calls with and without paths, TCP, faults, forks and direct reads of FILE.
mixed_load() {
	local mode limited=(timeout "$MIXED_LOAD_S")
	"${limited[@]}" perf bench sched messaging -g 2 -l 100000000 &
	"${limited[@]}" perf bench sched pipe -l 100000000 &
	"${limited[@]}" bash -c "while dd if=$1 of=/dev/null bs=64k iflag=direct status=none; do :; done" &
	for mode in ppid open send fault fork; do
		callers $mode --for $((MIXED_LOAD_S * 1000)) &
	done
	wait
}

# threads_times RECORDER: prints the name and the CPU nanoseconds of its threads, and of its unwinder's.
# It starts no program, which can take seconds in a loaded guest.
threads_times() {
	local thread name cpu_ns child children
	for thread in "/proc/$1"/task/*; do
		read -r name <"$thread/comm"
		read -r cpu_ns _ <"$thread/schedstat"
		echo "$name $cpu_ns"
		read -ra children <"$thread/children" || true
		for child in "${children[@]}"; do
			read -r name <"/proc/$child/comm"
			[[ $name != krec-names ]] || threads_times "$child"
		done
	done
}

# times_take RECORDER: leaves out the first third of the load, when krec learns the programs' code.
# It gets ahead of that load, or a guest's second reading would come after its end.
times_take() (
	chrt -f -p 1 $BASHPID
	sleep $((MIXED_LOAD_S / 3))
	threads_times "$1" >before
	sleep $((MIXED_LOAD_S / 2))
	threads_times "$1" >after
)

# ordering_measure OPTION...
ordering_measure() {
	local recorder load
	perf bench sched pipe -l 1 >/dev/null
	krec -q -o mixed.krec -e +syscalls -e -calls "$@" &
	recorder=$!
	until [[ -s mixed.krec ]]; do sleep 0.2; done
	mixed_load /dev/vda >/dev/null 2>&1 &
	load=$!
	times_take $recorder
	wait $load
	kill -TERM $recorder
	wait $recorder
}

# ms_of PATTERN: the CPU time of the threads whose names match.
ms_of() {
	awk -v pattern="$1" '$1 ~ pattern { sum += FILENAME == "after" ? $2 : -$2 } END { print sum / 1e6 }' before after
}

# ordering_result WHERE
ordering_result() {
	expect 'the count of getppid' "$(count_of mixed.krec syscall getppid)" 10000 1e9
	result "CPU time of the thread that orders, $1 (all of krec's)" ms "$(ms_of ^krec-order$)" "$(ms_of .)" 0.1
	result '  of the process that unwinds stacks' ms "$(ms_of ^krec-names$)" "$(ms_of .)"
}

row_ordering() {
	export MIXED_LOAD_S
	export -f mixed_load
	head -c 256M /dev/zero >file
	sync file
	krec -q -o mixed.krec -e +syscalls -c -- bash -c 'mixed_load file' >/dev/null 2>&1 &
	times_take $!
	wait $!
	ordering_result "$(nproc) CPUs"
	rm file mixed.krec
	in_guest ordering_measure --cpus 16
	ordering_result '16 emulated CPUs'
	# They are over a hundred times slower than real ones, but are sampled as often.
	in_guest 'ordering_measure -e -cpu' --cpus 16
	ordering_result 'those without samples'
}
