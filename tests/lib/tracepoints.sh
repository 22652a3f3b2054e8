# shellcheck shell=bash
# Compares krec's lines with the kernel's own, from a run that both have recorded.

TRACEFS=/sys/kernel/tracing

# Runs the rest of the arguments with the kernel's own tracing of the events $1, into kernel.txt.
with_kernel_trace() {
	local event
	mountpoint -q $TRACEFS || mount -t tracefs none $TRACEFS
	echo 20000 >$TRACEFS/buffer_size_kb
	echo >$TRACEFS/trace
	for event in ${1//,/ }; do
		echo '!(comm ~ "krec*")' >"$TRACEFS/events/${event/://}/filter"
		echo "$event" >>$TRACEFS/set_event
	done
	"${@:2}"
	echo >$TRACEFS/set_event
	cp $TRACEFS/trace kernel.txt
}

# The kernel hashes the addresses that it prints.
lines_normalize() {
	sed -E 's/\(nil\)|\b(0x[0-9a-f]{9,16}|[0-9a-f]{16})\b/ADDRESS/g; s/ +$//' | sort -u
}

# Prints the lines of capture $1 that the kernel's trace $2 lacks.
lines_not_in_trace() {
	comm -23 <(kanalyze list "$1" -k '*:*' --fields kind,args --json | jq -r '"\(.kind | sub(".*:"; "")): \(.args)"' | lines_normalize) \
		<(sed -E 's/.* [0-9]+\.[0-9]{6}: //' "$2" | lines_normalize)
}
