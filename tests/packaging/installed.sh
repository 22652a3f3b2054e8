# shellcheck shell=bash
# What `run`, beside this file, installed and packed.
MADE=$ROOT/made

# records_and_analyzes KREC KANALYZE
records_and_analyzes() {
	run "$1" -o a.krec -c -- sleep 0.2
	run "$2" top a.krec -k offcpu --by comm,reason --json
	assert_json 'any(.rows[]; .comm == "sleep" and .reason == "sleep" and .total_ns > 150000000)'
}

files_under() {
	find "$1" -type f -not -path '*/doc/*' -printf '%m %P\n' | sort -k2
}

test_make_install_honours_destdir_and_prefix() {
	assert_eq "$(files_under "$MADE/staged here")" "$(
		cat <<-END
			755 opt/k/bin/kanalyze
			755 opt/k/bin/krec
			644 opt/k/lib/systemd/system/krec-boot.service
			644 opt/k/share/bash-completion/completions/kanalyze
			644 opt/k/share/bash-completion/completions/krec
			644 opt/k/share/man/man1/kanalyze.1
			644 opt/k/share/man/man1/krec.1
			644 opt/k/share/zsh/site-functions/_kanalyze
			644 opt/k/share/zsh/site-functions/_krec
		END
	)"
	assert grep -q '^ExecStart=/opt/k/bin/krec ' "$MADE/staged here/opt/k/lib/systemd/system/krec-boot.service"
	assert_eq "$(find "$MADE/staged here" -mindepth 1 -not -perm -004)" '' 'what only its owner can read'
	assert_eq "$(find "$MADE/uninstalled" -type f)" '' 'what uninstall left'
	assert_eq "$(<"$MADE/changes")" '' 'changes to the checkout'
}

test_an_installed_clone_records_and_analyzes() {
	records_and_analyzes "$MADE/prefix/bin/krec" "$MADE/prefix/bin/kanalyze"
}

test_the_analyzer_installs_without_a_bpf_toolchain() {
	records_and_analyzes "$MADE/prefix/bin/krec" "$MADE/analyzer/usr/local/bin/kanalyze"
	refute grep -q libbpf <(ldd "$MADE/analyzer/usr/local/bin/kanalyze")
}

# The empty root has only what any server has: /proc, /sys and /dev.
test_the_static_recorder_needs_no_library() {
	mkdir -p empty/{proc,sys,dev}
	cp "$MADE/static/krec" empty
	# shellcheck disable=SC2016 # for the inner shell to expand
	run unshare --mount bash -c 'for part in proc sys dev; do mount --rbind /$part empty/$part; done
		chroot empty /krec -o /bare.krec -c -- /krec --version'
	run "$MADE/prefix/bin/kanalyze" list empty/bare.krec -k exec --json
	assert_jsonl 'map([.name, .status])' '[["krec",0]]'
	records_and_analyzes "$MADE/static/krec" "$MADE/prefix/bin/kanalyze"
	run "$MADE/prefix/bin/kanalyze" folded a.krec -k offcpu
	assert_stdout 'libc_start_main.*clock_nanosleep'
}

test_the_static_recorder_loads_no_name_service() {
	assert_exit 125 "$MADE/static/krec" --user nosuchuser -c -- true
	assert_stderr "no user 'nosuchuser'"
	run "$MADE/static/krec" --user nobody -c -- id -un
	assert_stdout '^nobody$'
}

test_lintian_accepts_the_packages() {
	assert_exit 0 lintian --allow-root --fail-on error,warning "$MADE"/deb/krec_*.deb "$MADE"/deb/kanalyze_*.deb
}

# The root of their own has no libraries, so the programs run with this machine's.
test_the_packages_record_and_analyze_and_enable_nothing() {
	mkdir -p root/var/lib/dpkg
	run dpkg --root=root --log=dpkg.log --force-depends --install "$MADE"/deb/*.deb
	records_and_analyzes root/usr/bin/krec root/usr/bin/kanalyze
	assert_exit 1 systemctl --root=root is-enabled krec-boot.service
	assert_stdout '^disabled$'
	run dpkg-deb --field "$MADE"/deb/krec_*.deb Depends
	assert_stdout libbpf
	run dpkg-deb --field "$MADE"/deb/kanalyze_*.deb Depends
	refute_stdout libbpf
}

# A test may record only its own commands, so the unit's line gets one, and another file.
test_the_unit_is_valid_and_its_command_records() {
	local unit=$MADE/prefix/lib/systemd/system/krec-boot.service words
	assert_exit 0 systemd-analyze verify --man=no "$unit"
	refute_stderr krec
	read -ra words < <(sed -n 's/^ExecStart=//p' "$unit")
	run "${words[@]}" -o boot.krec -c -- true
	run "$MADE/prefix/bin/kanalyze" list boot.krec -k exec --json
	assert_jsonl 'map(.name)' '["true"]'
}
