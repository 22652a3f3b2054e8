# shellcheck shell=bash
# Taking and printing figures. Each series is a file of numbers in the row's folder.

LINE='%-62s %12s %12s %7s  %-8s %s\n'

die() {
	echo "bench: $*" >&2
	exit 1
}

calculate() {
	awk "BEGIN { printf \"%.6g\n\", $1 }"
}

median() {
	sort -g "$1" | awk '{ all[NR] = $1 } END { print NR % 2 ? all[(NR + 1) / 2] : (all[NR / 2] + all[NR / 2 + 1]) / 2 }'
}

# timed SERIES COMMAND...: adds the command's milliseconds to SERIES, and keeps its output in SERIES.out.
timed() {
	local start=$EPOCHREALTIME
	"${@:2}" >"$1.out" 2>"$1.err" || die "${*:2} failed: $(tail -n 3 "$1.err")"
	calculate "($EPOCHREALTIME - $start) * 1000" >>"$1"
}

# result WORK UNIT PRODUCT PEER [LIMIT]: the ratio meets its target if it is at most LIMIT.
result() {
	local ratio verdict=''
	ratio=$(calculate "$3 / $4")
	[[ -z ${5:-} ]] || verdict=$(awk "BEGIN { print $ratio <= $5 ? \"met\" : \"MISSED\" }")
	# shellcheck disable=SC2059
	printf "$LINE" "$1" "$(printf '%.4g %s' "$3" "$2")" "$(printf '%.4g %s' "$4" "$2")" \
		"$(printf %.3f "$ratio")" "${5:+<= $5}" "$verdict"
}

# in_guest FUNCTION [OPTION...]: runs a function of these files in the newest guest, in this folder.
in_guest() {
	local folder=$PWD
	(cd / && "$ROOT/tests/harness/guest" -t 3600 -o "$folder" "${@:2}" -- \
		"$(declare -p ROOT BUILD ROUNDS PATH); for file in \"\$ROOT\"/bench/*.sh; do source \"\$file\"; done; set -e; cd /scratch; $1; cp -r . /out") \
		>guest.log 2>&1 || die "$1 failed in the guest: $(tail -n 5 guest.log)"
}
