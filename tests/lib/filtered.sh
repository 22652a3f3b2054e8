# Recording with a filter must give the spans that filtering afterwards gives.

# nested_record OPTIONS FILTER... -- COMMAND...
# Records one run of COMMAND whole, as all.krec, and under the Nth filter as N.krec. Each recorder
# is the command of the one before. COMMAND prints the pid that is to be compared.
nested_record() {
	local options number=0 chain
	read -ra options <<<"-q -c -F 199 $1"
	chain=(krec "${options[@]}" -o all.krec --)
	shift
	while [[ $1 != -- ]]; do
		((++number))
		echo "$1" >"$number.filter"
		chain+=(krec "${options[@]}" -o "$number.krec" --filter "@$number.filter" --)
		shift
	done
	"${chain[@]}" "${@:2}" >pid
}

# Each recorder reads the clock for itself, so spans are compared by all but their times. Waits in
# state D are left out: a wake-up from another CPU can fall between two recorders' turns at one
# switch, so that only the first sees a wait, with or without a filter.
spans_of() {
	run kanalyze list "$1" -k "$2" --json --sort time --filter "pid == $(<pid)" "${@:3}"
	json 'select(.state != "D") | {kind, comm, tid, cpu, cgroup, partial, state, waker, status,
		path, depth, ret, device, partition, op, sector, bytes} | map_values(values)' | sort
}

# assert_same_spans N KINDS: the Nth filter keeps some of those spans, but not all, both ways.
assert_same_spans() {
	spans_of all.krec "$2" >everything
	spans_of all.krec "$2" --filter "@$1.filter" >afterwards
	spans_of "$1.krec" "$2" >recorded
	assert_between "$(wc -l <afterwards)" 1 "$(($(wc -l <everything) - 1))" "spans that match"
	assert_same afterwards recorded
}

# assert_only_matches N KINDS: for samples, which each recorder takes at moments of its own, and for
# the tasks that are not compared.
assert_only_matches() {
	run kanalyze list "$1.krec" -k "$2" --json
	cp "$STDOUT" recorded
	assert test -s recorded
	run kanalyze list "$1.krec" -k "$2" --json --filter "@$1.filter"
	assert_same "$STDOUT" recorded
}
