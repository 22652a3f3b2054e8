# What a test file can call. docs/testing.md describes each helper.
# Outcomes are files under $CASE, so that an assertion counts from a subshell or a pipeline too.

fail() {
	local frame
	echo "FAILED: $*"
	for ((frame = 1; frame < ${#BASH_SOURCE[@]}; frame++)); do
		[[ ${BASH_SOURCE[frame]} == */harness/* ]] ||
			echo "  at ${BASH_SOURCE[frame]#"$ROOT"/}:${BASH_LINENO[frame - 1]}"
	done
	: >"$CASE/failed"
	exit 1
} >>"$CASE/log"

asserted() {
	: >"$CASE/asserted"
}

# Runs a command with its output in $STDOUT and $STDERR. Any status but $1 fails the test.
run_expecting() {
	local expected=$1 status=0
	shift
	echo "\$ ${*@Q}" >>"$CASE/log"
	"$@" >"$STDOUT" 2>"$STDERR" || status=$?
	((status == expected)) || fail "$1 exited with $status, not $expected"
}

run() {
	run_expecting 0 "$@"
}

assert_exit() {
	asserted
	run_expecting "$@"
}

assert() {
	asserted
	"$@" || fail "not true: $*"
}

# Only status 1 means false: 2 and above are errors, such as a missing file or command.
refute() {
	local status=0
	asserted
	"$@" || status=$?
	((status == 1)) || fail "not false (status $status): $*"
}

assert_eq() {
	asserted
	[[ $1 == "$2" ]] || fail "${3:+$3: }got '$1', expected '$2'"
}

assert_match() {
	asserted
	[[ $1 =~ $2 ]] || fail "${3:+$3: }'$1' does not match /$2/"
}

number_holds() {
	jq -en --argjson x "$1" "(\$x | type) == \"number\" and ($2)" >/dev/null
}

assert_between() {
	asserted
	number_holds "$1" "\$x >= ($2) and \$x <= ($3)" || fail "${4:+$4: }'$1' is not in $2..$3"
}

assert_near() {
	asserted
	number_holds "$1" "(\$x - ($2) | fabs) <= (($2) * $3 / 100 | fabs)" ||
		fail "${4:+$4: }'$1' is not within $3% of $2"
}

assert_same() {
	asserted
	diff -u "$1" "$2" >"$CASE/diff" || fail "$1 and $2 differ:"$'\n'"$(head -n 40 "$CASE/diff")"
}

assert_stdout() { assert grep -aqE -e "$1" "$STDOUT"; }
assert_stderr() { assert grep -aqE -e "$1" "$STDERR"; }
refute_stdout() { refute grep -aqE -e "$1" "$STDOUT"; }
refute_stderr() { refute grep -aqE -e "$1" "$STDERR"; }

json() { jq -cr "$@" "$STDOUT" || fail "jq failed: $*"; }
jsonl() { json --slurp "$@"; }
assert_json() { assert_eq "$(json "$1")" "${2-true}" "$1"; }
assert_jsonl() { assert_eq "$(jsonl "$1")" "${2-true}" "$1"; }

# Runs a command when the test or step ends, however it ends; the latest first.
defer() {
	DEFERRED=("${*@Q}" "${DEFERRED[@]}")
}

# Retries a command until it succeeds. The time limit of the test bounds the wait.
wait_until() {
	until "$@"; do
		sleep 0.05
	done
}

as_user() {
	if ((EUID == 0)); then
		setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
	else
		"$@"
	fi
}

kernel_at_least() {
	printf '%s\n' "$1" "$KERNEL" | sort -CV
}
