# Checks that each version of a runtime must pass. They need tests/lib/stacks.sh.

PROGRAMS=$ROOT/tests/lib/programs

line_with() {
	grep -n "# the $1" "$PROGRAMS/busy.py" | cut -d: -f1
}

check_python() { # INTERPRETER
	run krec -o s.krec -F 299 -c -- "$1" "$PROGRAMS/busy.py"
	run kanalyze folded s.krec --user --lines
	assert_share ';(<module>|(Thread.)?_bootstrap) .*;work \(busy.py:' 90 100
	# The sort is native, and calls back.
	assert_share ";work \\(busy.py:$(line_with sort)\\);[^(]+;_PyEval_EvalFrameDefault;größe \\(busy.py:$(line_with key)\\);" 95 100 fibonacci
	# Python fixes the end of a sleep first, so a preemption just after that is part of it.
	run kanalyze folded s.krec -k offcpu,runq --user --lines
	assert_between "$(weight_of ";main \\(busy.py:[0-9]+\\);nap \\(busy.py:$(line_with nap)\\);")" 0.4e9 2e9
	assert_stdout ';fibonacci [^;]+;.*;\[GIL\];'
	run kanalyze top s.krec -k offcpu --by lock --json
	assert_json '.rows[0] | (.lock | test("^GIL in pid [0-9]+$")) and .total_ns > 1e9'
	run kanalyze top s.krec -k offcpu --by site --filter 'reason == sleep' --json
	assert_json '.rows[0].site | test("^nap \\(busy.py:[0-9]+\\)$")'
}

# assert_points NAME OURS THEIRS MARGIN: two percentages differ by no more than so many points.
assert_points() {
	echo "$1: $2% against $3%"
	assert_between "$(jq -n "$2 - $3 | fabs")" 0 "$4" "the difference in the share of $1"
}

share_of() { # PATTERN AMONG
	jq -n "100 * $(weight_of "$1" "$2") / $(weight_of "$2")"
}

assert_reaches() { # ENTRY PERCENT AMONG
	echo "$(share_of "$1" "$3")% of $(weight_of "$3") samples reach the entry"
	assert_share "$1" "$2" 100 "$3"
}

# The standard library's tabnanny checks the standard library, under both profilers at once.
check_python_shares() { # INTERPRETER
	local library name
	library=$("$1" -c 'import os; print(os.path.dirname(os.__file__))')
	RATE_HZ=499 sample "$1" -m cProfile -o profile -m tabnanny -q "$library"/{,asyncio/,email/}*.py
	assert_reaches '<module> \(cProfile|_run_module_as_main' 90 .
	for name in process_tokens:tabnanny.py _tokenize:tokenize.py; do
		assert_points "$name" "$(share_of ";${name%:*} \\(${name#*:}" ';check \(tabnanny')" "$("$1" -c '
import pstats, sys
times = {key[2]: row[3] for key, row in pstats.Stats("profile").stats.items()}
print(100 * times[sys.argv[1]] / times["check"])' "${name%:*}")" 8
	done
}

check_java() { # JAVA
	local mode
	javac -d . "$PROGRAMS/Busy.java"
	for mode in -Xmixed -Xint; do
		run krec -o s.krec -F 299 -c -- "$1" $mode Busy
		run kanalyze folded s.krec --user
		assert_share '^java;[^;[]+;.*;Busy.main(;|$)' 80 100 '^java;'
		assert_share ';Busy.main;Busy.count;java.util.HashMap.merge' 99 100 'HashMap.merge'
		assert_share ';Busy.main(;Busy.fibonacci)+' 99 100 'Busy.fibonacci'
		run kanalyze top s.krec -k offcpu --by site --filter 'duration > 400ms && duration < 2s' --json
		assert_json '[.rows[].site | select(. == "Busy.nap" or . == "Busy.post")] | sort' '["Busy.nap","Busy.post"]'
	done
}

java_source_generate() { # CLASSES
	awk -v classes="$1" 'BEGIN {
		for (c = 0; c < classes; c++) {
			print "class C" c " {"
			for (m = 0; m < 40; m++)
				print "int m" m "(java.util.List<String> l) { int n = " m "; for (String s : l) n += s.length() * " c \
					"; return (int) l.stream().filter(s -> s.isEmpty()).count() + n; }"
			print "}"
		}
	}'
}

# javac compiles a generated source, under both profilers at once. Flight Recorder sees Java code only.
check_java_shares() { # FOLDER OF THE JDK'S PROGRAMS
	local phase
	java_source_generate 250 >Generated.java
	RATE_HZ=199 sample "$1/javac" -J-XX:StartFlightRecording=filename=flight.jfr,settings=profile \
		-J-XX:FlightRecorderOptions=stackdepth=512 -d classes Generated.java
	assert_reaches 'com.sun.tools.javac.Main.main' 80 '^javac;.*(;call_stub|\[truncated\])'
	"$1/jfr" print --events ExecutionSample --stack-depth 512 flight.jfr >flight.txt
	for phase in attribute generate; do
		assert_points $phase "$(share_of "JavaCompiler.$phase;" 'JavaCompiler.compile;.*;(com|java)\.[^;]*$')" \
			"$(awk -v RS= -v phase="JavaCompiler.$phase" '/JavaCompiler.compile/ { all++; found += index($0, phase) > 0 }
				END { print 100 * found / all }' flight.txt)" 12
	done
}

go_build() { # GO ARGUMENTS...
	GOCACHE=$PWD/cache GOFLAGS=-buildvcs=false CGO_ENABLED=0 "$1" build -ldflags='-s -w' "${@:2}"
}

check_go() { # GO
	local mode
	for mode in exe pie; do
		go_build "$1" -buildmode=$mode -o program "$PROGRAMS/busy.go"
		sample ./program
		assert_share '^program;runtime.goexit;runtime.main;main.main(;|$)' 95 100
		run kanalyze folded s.krec --user --annotate
		assert_share ';main.crunch;main.inlined_\[i\];crypto/sha256.Sum256;.*sha256.block' 85 100
	done
}

check_gofmt() { # GO
	local name sources
	go_build "$1" -o gofmt cmd/gofmt
	sources=$(realpath "$("$1" env GOROOT)/src")
	# Five times over, since pprof takes only 100 samples a second: 250 of them would err by 3 points.
	RATE_HZ=499 sample ./gofmt -l -cpuprofile profile "$sources"/{net,runtime,syscall,crypto,go/types,cmd/compile/internal/ssa}/*.go{,,,,}
	assert_reaches '^gofmt;runtime\.(goexit|mstart|mcall|morestack|rt0_go)' 95 .
	GOCACHE=$PWD/cache "$1" tool pprof -top -cum -nodecount 200 profile >top.txt
	for name in main.format main.parse; do
		assert_points $name "$(share_of ";$name;" .)" "$(awk -v name=$name '$6 == name { print $5 + 0 }' top.txt)" 10
	done
}
