# Captures from someone else, with right checksums and absurd contents.

source "$ROOT/tests/lib/captures.sh"

# AddressSanitizer reserves terabytes of addresses, so it gets a limit of its own kind.
confined() (
	if grep -q __asan_init "$BUILD/kanalyze"; then
		export ASAN_OPTIONS=${ASAN_OPTIONS:-}:max_allocation_size_mb=256
	else
		ulimit -v $((256 * 1024))
	fi
	timeout 60 kanalyze "$@"
)

test_absurd_sizes_are_damage_within_bounds() {
	local name command
	forge honest >honest.krec
	assert_exit 0 confined verify honest.krec
	for name in $(forge | grep -v honest); do
		forge "$name" >"$name.krec"
		for command in verify info 'top -k offcpu' 'cut -o repaired.krec'; do
			# shellcheck disable=SC2086
			assert_exit 3 confined $command "$name.krec"
			assert_stderr 'is damaged'
		done
		assert_exit 0 confined verify repaired.krec
	done
}

# Opening a FIFO that has no writer would block until the timeout.
test_paths_in_a_capture_are_never_opened() {
	local command
	mkfifo trap
	capture a.krec cpu <<-END
		1ms task=1 exec process=1 path=$PWD/trap
		2ms sample period_ns=1ms stack=$PWD/trap!@0x1234;$PWD/absent!@0x10
	END
	for command in info folded flame 'top -k cpu' 'list -k cpu,exec' 'cut --redact'; do
		# shellcheck disable=SC2086
		assert_exit 0 confined $command a.krec
	done
	refute test -e absent
}
