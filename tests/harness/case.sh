# Loads a test file and runs one of its functions, on the host or in a guest.

# shellcheck source=tests/harness/assert.sh
source "$ROOT/tests/harness/assert.sh"

declare -A GUEST_PROFILES=([plain]='' [counting]='--counting' [wide]='--cpus 16')
declare -A LIMITS_S=([default]=120)
WANTED_KERNELS=all
GUEST_OPTIONS=''
DEFERRED=()

# The settings that a test file may make at its top level.

kernels() {
	WANTED_KERNELS=$1
}

guest() {
	GUEST_OPTIONS=${GUEST_PROFILES[$1]}
	shift
	(($# == 0)) || GUEST_OPTIONS+=" ${*@Q}"
}

time_limit() {
	local name names=("${@:2}")
	for name in "${names[@]:-default}"; do
		LIMITS_S[$name]=$1
	done
}

# Prints the settings of file $1, then "test|record FUNCTION SECONDS" in the file's order.
case_describe() {
	local name
	# shellcheck source=/dev/null
	source "$1" >&2
	echo "kernels $WANTED_KERNELS"
	echo "guest $GUEST_OPTIONS"
	shopt -s extdebug
	for name in $(compgen -A function test_) $(compgen -A function record_); do
		declare -F "$name"
	done | sort -s -k2,2n | while read -r name _; do
		echo "${name%%_*} $name ${LIMITS_S[$name]:-${LIMITS_S[default]}}"
	done
}

case_finish() {
	local status=$? command output
	trap - ERR
	if ((status == 0)) && [[ $FUNCTION == test_* && ! -e $CASE/asserted ]]; then
		(fail "the test made no assertion") || true
	fi
	if ((status)) || [[ -e $CASE/failed ]]; then
		for output in "$STDOUT" "$STDERR"; do
			[[ ! -s $output ]] || echo "--- last ${output##*/}:"$'\n'"$(head -c 3000 "$output")"
		done
		((status)) || status=1
	fi >>"$CASE/log"
	for command in "${DEFERRED[@]}"; do
		eval "$command" || echo "clean-up failed: $command"
	done
	exit "$status"
}

# Runs function $2 of file $1 in this shell, which it ends. $CASE is an empty folder for its state.
case_run() {
	FUNCTION=$2 STDOUT=$CASE/stdout STDERR=$CASE/stderr
	set -eEuo pipefail
	trap 'echo "status $? from ${BASH_SOURCE[0]#"$ROOT"/}:$LINENO: $BASH_COMMAND" >>"$CASE/log"' ERR
	trap case_finish EXIT
	trap 'exit 124' TERM
	# shellcheck source=/dev/null
	source "$1"
	"$2"
	exit 0
}

# A test file that took one of these names would otherwise break the helpers without a word.
# shellcheck disable=SC2046
readonly -f $(compgen -A function)
