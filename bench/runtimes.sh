# shellcheck shell=bash
# What the default sources cost a program in Python, Java or Go.

# The machine's speed drifts by more than the cost. So two copies of a program take turns on one
# CPU, of which one is recorded, and the result is the ratio of the CPU time that they need.
runtime_measure() { # NAME FRAME COMMAND...
	local round timed=(taskset -c 0 bash -c 'TIMEFORMAT="%U %S"; time "$@" >/dev/null' -)
	# shellcheck disable=SC2016
	local milliseconds='END { print (field[1] + field[2]) * 1000 } { split($0, field) }'
	rm -f product peer
	for ((round = 0; round < 3 * ROUNDS; round++)); do
		# The second copy starts when krec starts the first.
		mkfifo start
		{ read -r <start && "${timed[@]}" "${@:3}" 2>&1 | awk "$milliseconds" >>peer; } &
		krec -q -o "$1$round.krec" -c -- bash -c 'echo >start; "$@" 2>times' - "${timed[@]}" "${@:3}" 2>/dev/null
		wait $!
		awk "$milliseconds" times >>product
		rm start
	done
	expect "the samples in $2" "$(kanalyze folded "${1}0.krec" | awk -v frame="$2" 'index($0, frame) { sum += $NF } END { print sum + 0 }')" 20 1e9
	result "CPU time of $1, default sources (not recorded)" ms "$(median product)" "$(median peer)" 1.02
}

row_runtimes() {
	local library sources
	# shellcheck source=tests/lib/runtimes.sh
	source "$ROOT/tests/lib/runtimes.sh"
	library=$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')
	runtime_measure Python 'process_tokens (' /usr/bin/python3 -m tabnanny -q "$library"/{,asyncio/,email/}*.py
	java_source_generate 100 >Generated.java
	runtime_measure Java JavaCompiler.compile javac -J-Xbatch -proc:none -d classes Generated.java
	go_build go -o gofmt cmd/gofmt
	sources=$(realpath "$(go env GOROOT)/src")
	runtime_measure Go main.format ./gofmt -l "$sources"/{net,runtime,syscall,cmd/compile/internal/ssa}/*.go
}
