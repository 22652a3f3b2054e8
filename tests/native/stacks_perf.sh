# Debian's programs have no frame pointers. Their stacks must be whole, and agree with perf's.

# shellcheck source=tests/lib/stacks.sh
source "$ROOT/tests/lib/stacks.sh"

# Both tools sample one run of the command, whose threads are called $1.
sample_with_both() {
	run krec -o s.krec -e cpu -F 997 -c -- perf record -q -N -m 2048 -e cpu-clock -F 991 \
		--call-graph dwarf,32768 -o perf.data -- "${@:2}"
	run kanalyze folded s.krec --user
	assert_share "^$1;(_start|$1\\+0x[0-9a-f]+;__libc_start_main|ld-linux[^;]*|_dl_start_user)(;|\$)" \
		95 100 "^$1;"
}

# Prints "SHARE DEPTH" for the depths of the user stacks of thread $1, by each tool. perf does
# not see Python's own frames.
our_depths() {
	grep "^$1;" "$STDOUT" | sed -E 's/;[^;]* \([^;]*:[0-9]+\)//g' | awk '{ weight = $NF; depth[gsub(/;/, "")] += weight; all += weight }
		END { for (d in depth) print depth[d] / all, d }'
}

perf_depths() {
	DEBUGINFOD_URLS='' perf script -i perf.data --no-inline --max-stack 1000 -F ip --comms "$1" |
		awk -v RS= '{ user = 0; for (i = 1; i <= NF; i++) user += length($i) < 16
			depth[user]++ } END { for (d in depth) print -depth[d] / NR, d }'
}

# The timers differ, so the samples do. What both saw must be spread alike over the depths: this is
# the largest gap between the two cumulative distributions.
assert_depths_agree() {
	assert_between "$({ our_depths "$1" && perf_depths "$1"; } | sort -k2n | awk '
		function note() { gap = sum < 0 ? -sum : sum; if (gap > most) most = gap }
		$2 != depth { note(); depth = $2 }
		{ sum += $1 }
		END { note(); printf "%.3f\n", most }')" 0 0.08 "the gap from perf"
}

# Both must find the function $2 in the same share of the stacks of thread $1.
assert_function_agrees() {
	local share
	share=$(DEBUGINFOD_URLS='' perf script -i perf.data --no-inline --max-stack 1000 -F ip,sym \
		--comms "$1" | awk -v RS= -v name=" $2(\n|$)" '$0 ~ name { found++ }
		END { print 100 * found / NR }')
	assert_between "$share" 5 100 "perf's share of $2"
	assert_share ";$2(;|\$)" "$share - 6" "$share + 6" "^$1;"
}

test_xz() {
	seq 400000 >numbers
	sample_with_both xz xz -T1 -k numbers
	assert_depths_agree xz
	assert_function_agrees xz lzma_code
}

test_python() {
	sample_with_both python3 /usr/bin/python3 -c 'if True:
		import argparse, asyncio, decimal, email.parser, json, re, time, unittest
		while time.process_time() < 1.5:
			json.loads(json.dumps([{"a": re.sub("a+", "b", "caat" * i)} for i in range(300)]))'
	assert_depths_agree python3
	assert_function_agrees python3 _PyEval_EvalFrameDefault
	assert_function_agrees python3 PyObject_Vectorcall
}

test_a_program_without_frame_pointers() {
	sample_with_both shapes shapes chain 1500
	assert_depths_agree shapes
	assert_function_agrees shapes leaf
}
