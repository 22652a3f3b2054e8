# Servers that we did not write, on loopback, and what `kanalyze findings` says of them.

RECORDED_S=6

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

stop_server() {
	kill "$1" 2>/dev/null || true
	timeout 5 tail -s 0.05 --pid "$1" -f /dev/null || true
}

# Runs a command beside the test, until the test ends.
background() {
	"$@" >>background.log 2>&1 &
	defer stop_server $!
}

# Runs a command after $1 seconds, and then again $2 - 1 times with that pause in between.
repeatedly() {
	local round
	for ((round = 0; round < $2; round++)); do
		sleep "$1"
		"${@:3}"
	done
}

# Records into capture.krec with the given options, which name the scope, and runs `findings`.
investigate() {
	run krec -o capture.krec -d "${RECORDED_S}s" "$@"
	[[ -z ${KEEP_CAPTURES:-} ]] || cp capture.krec "$KEEP_CAPTURES/${FUNCTION#test_}.krec"
	chmod a+r capture.krec
	run as_user kanalyze findings capture.krec --json
}

# The first finding is a problem of type $1, and its title or text matches each further argument.
assert_cause() {
	local pattern words command
	assert_json '.findings[0] | "\(.severity) \(.type)"' "problem $1"
	words=$(json '.findings[0] | "\(.title) \(.text)"')
	for pattern in "${@:2}"; do
		assert_match "$words" "$pattern"
	done
	command=$(json '.findings[0].command')
	assert bash -c "$command >/dev/null"
}

assert_healthy() {
	assert_json '[.findings[] | select(.severity == "problem") | .title]' '[]'
}

# The percentile $2 of the responses of the role $1 in capture.krec is within 15% of $3 ms.
assert_response() {
	run kanalyze top capture.krec -k response --by role --filter "role == $1" --json
	assert_near "$(json ".rows[0].$2_ns / 1e6")" "$3" 15 "$2 at the $1"
}
