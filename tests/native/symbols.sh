# --symbols and --debuginfod add to a capture what its stripped binaries could not give.

# shellcheck source=tests/lib/stacks.sh
source "$ROOT/tests/lib/stacks.sh"

# Records ./program, stripped and then deleted, and leaves its debug file in debug/.
sample_stripped() {
	build_shapes program "$@"
	BUILD_ID=$(build_id_of program)
	mkdir -p debug
	objcopy --only-keep-debug program debug/any-name
	strip program
	run krec -o s.krec -e cpu -F 999 -c -- ./program chain 300
	rm program
}

line_of() {
	grep -nF -m1 "$1" "$ROOT/tests/workloads/shapes.c" | cut -d: -f1
}

test_a_debug_file_alone_names_every_layout() {
	local flags
	for flags in '-fuse-ld=bfd' '-fuse-ld=bfd -no-pie -Wl,-z,noseparate-code' \
		'-fuse-ld=lld' '-fuse-ld=lld -no-pie' '-gz' '-gdwarf-4'; do
		# shellcheck disable=SC2086
		sample_stripped $flags
		run kanalyze folded s.krec --user --symbols debug --annotate
		assert_share '^program;_start;.*;main;outer;middle(;leaf)?;burn_\[i\]$' 90 100
	done
}

test_lines_are_those_of_the_calls() {
	sample_stripped
	run kanalyze folded s.krec --user --symbols debug --lines
	assert_share ";middle [(]shapes.c:$(line_of 'leaf(3 * rounds)')[)];leaf [(]shapes.c:$(line_of 'burn(rounds);')[)];burn [(]shapes.c:[0-9]+[)]\$" 60 90
	run kanalyze top s.krec --symbols debug --json
	assert_json '.rows[0].name' burn
	assert_exit 2 kanalyze folded s.krec --lines
	assert_stderr 'needs debug files'
}

test_info_lists_the_binaries_without_names() {
	sample_stripped
	run kanalyze info s.krec
	assert_stdout "program.*$BUILD_ID|$BUILD_ID.*program"
	run kanalyze info s.krec --json
	assert_json '.unnamed_binaries[0].build_id' "$BUILD_ID"
	run kanalyze info s.krec --symbols debug
	refute_stdout "$BUILD_ID"
}

test_wrong_and_broken_files_name_nothing() {
	sample_stripped
	mkdir -p "other/.build-id/${BUILD_ID:0:2}"
	build_shapes "other/.build-id/${BUILD_ID:0:2}/${BUILD_ID:2}.debug" -Dleaf=LEAF
	mkfifo other/fifo
	ln -s . other/loop
	head -c 30 debug/any-name >other/cut
	run kanalyze folded s.krec --user --symbols other
	refute_stdout 'LEAF|middle'
	assert_stderr 'No debug file has the build id'

	seq 1000 >junk
	objcopy --update-section .debug_info=junk debug/any-name
	run kanalyze folded s.krec --user --symbols debug
	assert_share ';main;outer;middle(;leaf)?$' 90 100

	assert_exit 1 kanalyze folded s.krec --symbols absent
	assert_stderr 'absent'
}

test_debuginfod_is_asked_only_on_request() {
	sample_stripped
	mkdir -p "server/buildid/$BUILD_ID"
	mv debug/any-name "server/buildid/$BUILD_ID/debuginfo"
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
	run kanalyze folded s.krec --symbols debug
	refute_stdout middle
	refute test -e cache

	run kanalyze folded s.krec --debuginfod
	assert_share ';main;outer;middle' 90 100

	DEBUGINFOD_URLS='' assert_exit 2 kanalyze folded s.krec --debuginfod
	assert_stderr DEBUGINFOD_URLS
}
