# shellcheck shell=bash
# Every table of names and unwind rules that a binary or a JIT compiler provides.
source "$ROOT/tests/lib/stacks.sh"
source "$ROOT/tests/lib/runtimes.sh"

CHAIN='^program;_start;.*;main;outer;middle(;leaf)?$'

test_symbols_packed_in_gnu_debugdata() {
	build_shapes program
	objcopy --only-keep-debug program packed
	strip --strip-debug packed
	xz packed
	strip program
	objcopy --add-section .gnu_debugdata=packed.xz program
	sample ./program chain 300
	assert_share "$CHAIN" 95 100
}

test_a_linked_debug_file_is_used_only_if_it_belongs() {
	local flags
	mkdir .debug
	for flags in -Wl,--build-id -Wl,--build-id=none; do
		build_shapes program $flags
		objcopy --only-keep-debug program .debug/program.debug
		strip program
		objcopy --add-gnu-debuglink=.debug/program.debug program
		build_shapes program.debug $flags -Dleaf=LEAF
		sample ./program chain 300
		assert_share "$CHAIN" 95 100
	done
}

test_rules_in_debug_frame() {
	build_shapes program -fno-asynchronous-unwind-tables
	sample ./program chain 300
	assert_share "$CHAIN" 95 100
}

test_code_that_was_moved_to_anonymous_memory() {
	cat >mover.c <<-'END'
		#include <string.h>
		#include <sys/mman.h>
		#include <time.h>
		extern char __start_hot[];
		__attribute__((noipa, section("hot"), aligned(4096))) void moved(void) { for (volatile int i = 0; i < 1000000; i++); }
		int main(int count, char **words) {
			static char page[4096];
			memcpy(page, __start_hot, sizeof(page));
			mmap(__start_hot, sizeof(page), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
			memcpy(__start_hot, page, sizeof(page));
			if (*words[1] == 'o')
				memcpy(__start_hot, "\xb9\0\0\x10\0\xff\xc9\x75\xfc\xc3", 10); /* another loop */
			mprotect(__start_hot, sizeof(page), PROT_READ | PROT_EXEC);
			while (clock() < 2000000) moved();
		}
	END
	cc -O1 -o program mover.c
	RATE_HZ=99 sample ./program copy
	assert_share ';main;moved$' 90 100
	RATE_HZ=99 sample ./program other-code
	refute_stdout moved

	./program copy &
	wait_until grep -Eq 'r-xp 00000000 00:00 0 *$' /proc/$!/maps
	run krec -o s.krec -e cpu -F 499 -p $! -d 300ms
	run kanalyze folded s.krec --user
	assert_share ';main;moved$' 90 100
}

test_a_stripped_go_program_has_names_and_inlined_frames() {
	check_go go
}

test_gofmt_agrees_with_its_own_profile() {
	check_gofmt go
}

test_node_names_its_flag_and_then_its_functions() {
	echo 'function spin() { let n = 0; for (const end = Date.now() + 600; Date.now() < end;) for (let i = 0; i < 1e6; i++) n ^= i * n + 1; return n } spin()' >app.js
	sample node app.js
	run kanalyze info s.krec
	assert_stdout --perf-basic-prof
	run kanalyze flame s.krec
	assert_stdout --perf-basic-prof

	sample node --perf-basic-prof app.js
	assert_share ':.?spin' 30 100 '^node;'
	refute_stdout 'InterpreterEntryTrampoline;\[unknown\] [0-9]{2}'
	run kanalyze info s.krec
	refute_stdout 'started with'
	rm "/tmp/perf-$(kanalyze list s.krec -k cpu --json | jq -s '.[0].pid').map"

	# Node writes its jitdump file in blocks of 2 MB.
	sample node --perf-prof app.js
	assert_stderr 'jit-PID.dump to kanalyze --symbols'
	run kanalyze folded s.krec --user --symbols .
	assert_share ':.?spin' 30 100 '^node;'
	refute_stdout 'InterpreterEntryTrampoline;\[unknown\] [0-9]{2}'
}

test_a_perf_map_that_is_written_afterwards() {
	build_shapes program -Dfopen=fopen_here -x c - <<<'#undef fopen
		#include <stdio.h>
		FILE *fopen_here(const char *path, const char *mode) { return fopen(path + sizeof("/tmp"), mode); }'
	sample ./program jit 300
	assert_share ';run_jit;\[unknown\]$' 90 100
	assert_stderr 'kanalyze --symbols'
	run kanalyze folded s.krec --user --symbols "$(basename "$(<printed)")"
	assert_share ';run_jit;JS:\*count down app.js:1$' 90 100

	mv perf-*.map perf-1.map
	run kanalyze folded s.krec --user --symbols perf-1.map
	assert_stderr 'No perf map or jitdump file is that of a process'
}

test_dwarf_that_is_compressed_with_zstd_is_read_or_said_not_to_be() {
	build_shapes program
	objcopy --only-keep-debug --compress-debug-sections=zstd program names
	sample ./program chain 100
	run kanalyze folded s.krec --user --symbols names --lines
	assert grep -Eq 'leaf \(shapes.c:|compressed with zstd' "$STDOUT" "$STDERR"
	refute grep -q 'Build with -g' "$STDERR"
}
