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
