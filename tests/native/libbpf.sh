# The one binary runs with the libbpf of newer releases.
time_limit 300

# Unpacks the libbpf of Debian's suite $1, with all that it and krec need, into a folder of that name.
libraries_fetch() (
	# shellcheck disable=SC2317 # kernels.sh calls it.
	die() { fail "$@"; }
	XDG_CACHE_HOME=$PWD
	source "$ROOT/tests/harness/kernels.sh"
	suite_reach "$1"
	apt-get "${APT[@]}" -qq download libbpf1 libc6 libelf1t64 libdw1t64
	for archive in ./*.deb; do
		dpkg-deb -x "$archive" "$1"
		rm "$archive"
	done
)

test_newer_libraries_record_the_same() {
	local suite folder
	cp "$BUILD/workloads/msgq" .
	for suite in trixie sid; do
		libraries_fetch $suite
		folder=$(dirname "$(find $suite -name libbpf.so.1)")
		refute cmp -s "$folder/libbpf.so.1" "$(ldd "$BUILD/krec" | awk '/libbpf/ { print $3 }')"
		run "$folder"/ld-linux-*.so.? --library-path "$folder" "$BUILD/krec" -c -e all -f ./msgq:message_send -- ./msgq 50
		run kanalyze top capture.krec -k call,syscall --filter 'name == message_send || name == msgsnd' --json
		assert_json '[.rows[].count]' '[50,50]'
	done
}
