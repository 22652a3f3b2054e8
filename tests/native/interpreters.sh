# shellcheck shell=bash
# Debian's Python and Java, with no flag. tests/runtimes has the other versions.
source "$ROOT/tests/lib/stacks.sh"
source "$ROOT/tests/lib/runtimes.sh"

time_limit 300

test_python_frames_stand_among_the_native_ones() {
	check_python /usr/bin/python3
}

test_a_python_that_was_already_asleep() {
	/usr/bin/python3 "$ROOT/tests/lib/programs/busy.py" 60 &
	defer kill $!
	wait_until grep -q nanosleep /proc/$!/wchan
	run krec -o s.krec -e sched -p $! -d 300ms
	run kanalyze folded s.krec -k offcpu --idle --user
	assert_stdout ';<module> \(busy.py:1\);main \(busy.py:[0-9]+\);nap \(busy.py:[0-9]+\);.*nanosleep'
}

test_python_that_is_deeper_than_the_list_is_marked() {
	sample /usr/bin/python3 -c $'import time\ndef down(n):\n  while not n and time.process_time() < 0.6: pass\n  return n and down(n - 1)\ndown(600)'
	assert_share '^python3;\[truncated\];' 99 100 'down'
}

test_tokenize_agrees_with_cprofile() {
	check_python_shares /usr/bin/python3
}

test_a_python_that_is_not_known_has_native_frames_and_a_note() {
	cc -O1 -rdynamic -o python -x c - <<<'#include <time.h>
		char _PyRuntime[4096];
		const unsigned long Py_Version = 0x036300f0;
		int main(void) { while (clock() < 300000) for (volatile int i = 0; i < 100000; i++); }'
	sample ./python
	assert_share '^python;_start;.*;main' 90 100
	assert_stderr 'Python 3.99 is not one that krec knows'
}

test_java_methods_compiled_and_interpreted() {
	check_java java
}

test_javac_agrees_with_flight_recorder() {
	check_java_shares "$(dirname "$(realpath "$(command -v javac)")")"
}
