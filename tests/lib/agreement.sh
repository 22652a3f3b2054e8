# shellcheck shell=bash
# Every way of asking how many spans there are, and how long they took, must give one answer.
#
# The kinds come from `kanalyze fields`, and the commands and exports from `kanalyze --help`. One
# that takes -k needs a function answer_NAME here. It gets a capture and options, and prints
# "COUNT TOTAL_NS", with - for what that command cannot know about a kind with $PROPERTIES.
source "$ROOT/tests/lib/exports.sh"

has() { [[ ,$PROPERTIES, == *,$1,* ]]; }
last_sum() { awk '{ sum += $NF } END { printf "%.0f\n", sum }'; }
summed() { jq -rs "[$1] | [(map(.[0]) | add // 0), (map(.[1]) | add // 0)] | join(\" \")"; }

answer_top() {
	kanalyze top "$@" --json | summed '.[0].rows[] | [.count, .total_ns]'
}

answer_latency() {
	kanalyze latency "$@" --json | summed '.[0].groups[] | [.count + .partial_count + .burst_count, .total_ns]'
}

answer_list() {
	kanalyze list "$@" --json | summed '.[] | [1, .counted_ns // .duration_ns]'
}

# A call brings all that is beneath it, so only the outermost ones add up to what the others say.
answer_by_stack() { # COMMAND...: it prints a sum for the --value that is added
	if ! has nests; then
		echo "$("$@" --value count) $("$@" --value duration)"
	elif has outermost; then
		echo "- $("$@" --value duration)"
	else
		echo - -
	fi
}

folded_sum() { kanalyze folded "$@" | last_sum; }
answer_folded() { answer_by_stack folded_sum "$@"; }

flame_sum() { kanalyze flame "$@" | sed -n 's/^<desc class="list">0 0 \([0-9]*\).*/\1/p' | last_sum; }
answer_flame() { answer_by_stack flame_sum "$@"; }

pprof_sum() {
	kanalyze export --to pprof --by comm -o out.pb.gz "$@"
	pprof_folded "$([[ ${*: -1} == count ]] && echo count || echo ns)" | last_sum
}
answer_pprof() { answer_by_stack pprof_sum "$@"; }

answer_explain() {
	if has sample; then
		echo - -
	else
		kanalyze explain "$@" --json | summed '.[0] | [.all_count, .all_total_ns]'
	fi
}

# It compares only whole calls.
answer_diff() {
	if has nests && ! has outermost; then
		echo - -
	else
		kanalyze diff "$1" "$@" --json | summed '.[0].totals[] | [.after_count, .after_total_ns]'
	fi
}

answer_report() { # CAPTURE -k KIND OPTIONS...
	kanalyze report "$1" "${@:4}" | sed -n "s/^<span data-kind=\"$3\" data-count=\"\([0-9]*\)\" data-total-ns=\"\([0-9]*\)\".*/\1 \2/p"
}

answer_parquet() {
	rm -rf tables
	kanalyze export --to parquet -o tables "$@"
	/usr/bin/python3 -S "$ROOT/tests/lib/parquet_sum.py" "tables/${3//[^[:alnum:]]/_}"
}

answer_sqlite() {
	kanalyze export --to sqlite -o out.db "$@"
	sqlite3 -separator ' ' out.db "SELECT count(*), coalesce(sum(counted_ns), 0) FROM \"$3\""
}

answer_perfetto() {
	kanalyze export --to perfetto "$@" | protoc -I "$ROOT/tests/lib" --decode Trace perfetto.proto |
		python3 "$ROOT/tests/lib/perfetto_slices.py" |
		summed '.[] | select(.args.id) | [1, .args.counted_ns // .duration_ns]' |
		if has instant; then sed 's/ .*/ -/'; else cat; fi
}

answerers() {
	local command
	for command in $(kanalyze --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
		if [[ $command == export ]]; then
			kanalyze export --help | sed -n 's/.*--to \([a-z|]*\) .*/\1/p' | head -1 | tr '|' '\n'
		elif declare -F "answer_$command" >/dev/null ||
			[[ $(kanalyze "$command" --help) == *--kind*--filter* ]]; then
			echo "$command"
		fi
	done
}

assert_answer() { # GOT EXPECTED WHAT
	local count total_ns
	read -r count total_ns <<<"$1"
	assert_eq "${count/#-/${2% *}} ${total_ns/#-/${2#* }}" "$2" "$3"
}

assert_commands_agree() { # CAPTURE -k KIND OPTIONS...
	local command expected
	expected=$(answer_top "$@")
	for command in $ANSWERERS; do
		declare -F "answer_$command" >/dev/null || fail "tests/lib/agreement.sh has no answer_$command"
		assert_answer "$("answer_$command" "$@")" "$expected" "$command $*"
	done
}

assert_ways_of_reading_agree() { # CAPTURE -k KIND OPTIONS...
	local expected
	expected=$(answer_top "$@")
	assert_answer "$(answer_top - "${@:2}" < <(cat "$1"))" "$expected" "a pipe of $*"
	assert_answer "$(answer_top "$@" -j 0)" "$expected" "-j 0 $*"
	assert_answer "$(answer_top "$@" -j 5)" "$expected" "-j 5 $*"
	assert_answer "$(answer_top "$@" --filter 'duration >= 0 && !(comm == nobody)')" "$expected" "a filter on $*"
	assert_answer "$(answer_top whole.krec "${@:2}")" "$expected" "cut, then $*"
}

# A span across an edge is in both windows, with its id, and each has its own part of the time.
assert_windows_add_up() { # CAPTURE -k KIND OPTIONS...
	local i answer total_ns=0 expected
	expected=$(answer_top "$@")
	for i in "${!WINDOWS[@]}"; do
		answer=$(answer_top "$@" --time "${WINDOWS[i]}")
		assert_answer "$(answer_top "part$i.krec" "${@:2}")" "$answer" "cut --time ${WINDOWS[i]}, then $*"
		assert_answer "$(answer_top - "${@:2}" --time "${WINDOWS[i]}" < <(cat "$1"))" "$answer" \
			"a pipe of $* --time ${WINDOWS[i]}"
		total_ns=$((total_ns + ${answer#* }))
	done
	assert_eq "$total_ns" "${expected#* }" "the windows ${WINDOWS[*]} of $*"
	assert_same <(kanalyze list "$@" --fields id --csv | sort -u) \
		<(for i in "${WINDOWS[@]}"; do kanalyze list "$@" --fields id --csv --time "$i"; done | sort -u)
}

# assert_one_answer CAPTURE [TIMES at which windows meet; by default, three that cut it unevenly]
assert_one_answer() {
	local capture=$1 edges=("${@:2}") edge from='' kind length_ns
	local ANSWERERS PROPERTIES WINDOWS=()
	ANSWERERS=$(answerers)
	length_ns=$(kanalyze info "$capture" --json | jq .duration_ns)
	((${#edges[@]})) || edges=("$((length_ns / 7))ns" "$((length_ns * 5 / 9))ns" "$((length_ns * 19 / 20))ns")
	for edge in "${edges[@]}" ''; do
		kanalyze cut "$capture" --time "$from,$edge" >"part${#WINDOWS[@]}.krec"
		WINDOWS+=("$from,$edge")
		from=$edge
	done
	kanalyze cut "$capture" >whole.krec
	run kanalyze fields "$capture" --json
	json '.kinds[] | select(.recorded) | "\(.kind) \(.properties)"' >kinds
	assert test -s kinds
	while read -r -u 3 kind PROPERTIES; do
		assert_commands_agree "$capture" -k "$kind" --idle
		assert_ways_of_reading_agree "$capture" -k "$kind"
		assert_windows_add_up "$capture" -k "$kind"
		! has nests || PROPERTIES+=,outermost assert_commands_agree "$capture" -k "$kind" \
			--filter 'depth == 0 && !partial && self >= 0'
	done 3<kinds
}
