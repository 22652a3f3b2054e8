# shellcheck shell=bash
# Reads exports back with other people's programs, and compares them with kanalyze's own reports.

# slices CAPTURE [OPTIONS]: an object for each slice of the Perfetto trace, in $STDOUT.
slices() {
	run kanalyze export --to perfetto -o out.pftrace "$@"
	protoc -I "$ROOT/tests/lib" --decode Trace perfetto.proto <out.pftrace >out.txt
	run python3 "$ROOT/tests/lib/perfetto_slices.py" <out.txt
}

# Samples are instants on a timeline, and a thread's states are named for the state.
assert_slices_are_the_spans() {
	run kanalyze list -k all --json "$@"
	jq -c '[.kind, .id, .time_ns, if .kind == "cpu" then 0 else .duration_ns end]' "$STDOUT" | sort >spans
	slices "$@"
	jq -c 'select(.args.id) | [.category, .args.id, .time_ns, .duration_ns]' "$STDOUT" | sort >slices
	assert test -s spans
	assert_same slices spans
}

assert_tables_total_as_top() {
	local kind
	run kanalyze export --to sqlite -o out.db "$@"
	assert_eq "$(sqlite3 out.db 'PRAGMA integrity_check; PRAGMA foreign_key_check')" ok
	run kanalyze top -k all --by kind --idle --json "$@"
	assert_json '.rows | length > 0'
	for kind in $(json '.rows[].kind'); do
		assert_json ".rows[] | select(.kind == \"$kind\") | [.count, .total_ns]" \
			"$(sqlite3 out.db "SELECT json_array(count(*), sum(counted_ns)) FROM $kind")"
	done
}

# The profile in out.pb.gz, as folded stacks.
pprof_folded() {
	go tool pprof -traces -unit "${1:-count}" out.pb.gz | awk '
		/^-+\+-+$/ { if (stack != "") sums[stack] += weight; stack = ""; started = 1; next }
		!started || stack == "" && /^ *(comm|pid|cgroup):  / { next }
		stack == "" { weight = $1 + 0; sub(/^ *[^ ]+ +/, ""); stack = $0; next }
		{ sub(/^ +/, ""); stack = $0 ";" stack }
		END { for (stack in sums) printf "%s %.0f\n", stack, sums[stack] }' | sort
}

# assert_profile_is_folded UNIT CAPTURE [OPTIONS]
assert_profile_is_folded() {
	run kanalyze export --to pprof --by comm -o out.pb.gz "${@:2}"
	pprof_folded "$1" >profile
	run kanalyze folded "${@:2}"
	sort "$STDOUT" >folded
	assert test -s folded
	assert_same profile folded
}
