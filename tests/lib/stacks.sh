# Reads the folded stacks in $STDOUT.

# Samples a command, and leaves its user stacks in $STDOUT.
sample() {
	run krec -o s.krec -e cpu -F "${RATE_HZ:-999}" -c -- "$@"
	cp "$STDOUT" printed
	run kanalyze folded s.krec --user
}

# Prints the weight of the stacks that match the extended regular expressions $1 and any $2.
weight_of() {
	PATTERN=$1 AMONG=${2-.} awk '{ weight = $NF; sub(/ [^ ]*$/, "") }
		$0 ~ ENVIRON["PATTERN"] && $0 ~ ENVIRON["AMONG"] { sum += weight }
		END { printf "%.0f\n", sum }' "$STDOUT"
}

# assert_share PATTERN LOW HIGH [AMONG]: as a percentage of the stacks that match AMONG, or of all.
assert_share() {
	local whole
	whole=$(weight_of "${4:-.}")
	assert_between "$whole" 20 1e30 "the weight of /${4:-.}/"
	assert_between "$(jq -n "100 * $(weight_of "$1" "${4:-.}") / $whole")" "$2" "$3" "the share of /$1/"
}

# Compiles tests/workloads/shapes.c into $1, with the remaining arguments as further flags.
build_shapes() {
	cc -O2 -g -fomit-frame-pointer -D_GNU_SOURCE -pthread -Wl,--build-id -o "$1" \
		"$ROOT/tests/workloads/shapes.c" "${@:2}"
}

build_id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# The capture $1 of `handoff` gives each wait the kernel frames of its own kind of descriptor.
assert_handoffs() {
	local way
	run kanalyze folded "$1" -k offcpu --idle
	for way in 'pipe;.*pipe_read' 'socket;.*unix_stream' 'event;.*eventfd_read'; do
		assert_share ";side_run;via_$way.*;__schedule$" 100 100 ";via_${way%%;*};.*;vfs_read;"
	done
}

# One place in a thread wakes four others in turn, each through another kind of descriptor. krec
# recognizes those stacks after a while, and they must be the ones that the kernel walks.
wakers_record() {
	local option
	cat >wake.py <<'EOF'
import os, socket, time
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
inbox, outbox = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
inbox.bind(("127.0.0.1", 0))
outbox.connect(inbox.getsockname())
ways = {"tcp": (listener.accept()[0], client), "udp": (inbox, outbox), "unix": socket.socketpair()}
ends = {way: (pair[0].fileno(), pair[1].fileno()) for way, pair in ways.items()} | {"pipe": os.pipe()}
for way, (end, _) in ends.items():
    if not os.fork():
        with open("/proc/self/comm", "w") as name:
            name.write("by_" + way)
        while not os.read(end, 999).endswith(b"."):
            pass
        os._exit(0)
for byte in b"x" * 400 + b".":
    for _, end in ends.values():
        os.write(end, bytes([byte]))
        time.sleep(0.0002)
for _ in ends:
    os.wait()
EOF
	for option in --quiet --walk-stacks; do
		krec -o "wake$option.krec" -e sched $option -c -- /usr/bin/python3 -S wake.py
	done
}

assert_wakers_are_recognized() {
	local way option
	for option in --quiet --walk-stacks; do
		run kanalyze dump "wake$option.krec"
		# Each waker's kernel frames, after the name of the thread that it woke.
		awk '$4 == "task" { name[$3] = $0; sub(/.*comm="/, "", name[$3]); sub(/".*/, "", name[$3]) }
			$4 == "wakeup" && name[$3] ~ /^by_/ && match($0, /(do_syscall_64|[a-z_]*softirqs?);[^"]*/) {
				print name[$3], substr($0, RSTART, RLENGTH) }' "$STDOUT" | sort | uniq -c >"counts$option"
		awk '$1 >= 100 { print $2, $3 }' "counts$option" >"usual$option"
	done
	assert_same usual--quiet usual--walk-stacks
	for way in tcp:tcp_v4_rcv udp:udp_ unix:unix_stream_sendmsg pipe:pipe_write; do
		assert grep -q "^by_${way%:*} .*${way#*:}" usual--quiet
		assert_eq "$(grep "${way#*:}" counts--quiet | grep -cv " by_${way%:*} ")" 0
	done
}
