# The runner itself: whatever should fail must fail.

# Runs the test file on stdin with a copy of the harness, expecting status $1.
run_sample() {
	mkdir -p sample/tests/cli
	cp -r "$ROOT/tests/harness" sample/tests
	cat >sample/tests/cli/sample.sh
	assert_exit "$1" sample/tests/harness/run "${@:2}"
}

test_every_helper_can_fail() {
	local index=0 body
	while read -r body; do
		echo "test_$((++index))() { assert true; run echo '{\"a\": 1}'; $body; }"
	done >bodies <<-'EOF'
		assert false
		refute true
		refute grep x absent
		run false
		assert_exit 1 true
		assert_eq 1 2
		assert_match abc ^b
		assert_between 3 1 2
		assert_between null -1 2
		assert_near 111 100 10
		assert_same "$STDOUT" "$STDERR"
		assert_stdout b
		refute_stdout a
		assert_stderr a
		assert_json '.a == 2'
		assert_json '.a | bad syntax' ''
		assert_jsonl length 2
		false; true
		false | true
		(assert_eq 1 2) || true
	EOF
	run_sample 1 <bodies
	assert_eq "$(tail -n 1 "$STDOUT")" "0 passed, $index failed"
}

test_every_helper_can_pass() {
	run_sample 0 <<-'EOF'
		test_all() {
			run echo '{"a": 1}'
			assert_json .a 1; assert_jsonl length 1; assert_stdout a; refute_stderr .
			assert_between 1.5 1 2; assert_near 110 100 10; assert_match abc b; refute false
			assert test "$EUID" != 0
		}
	EOF
	assert_stdout '^1 passed, 0 failed$'
}

test_silent_and_hung_tests_fail_alone() {
	run_sample 1 <<-'EOF'
		time_limit 1 test_hung
		test_silent() { run true; }
		test_early() { exit 0; }
		test_hung() { assert true; sleep 100; }
		test_good() { assert true; }
	EOF
	assert_stdout 'made no assertion'
	assert_stdout 'not done within 1 s'
	assert_stdout '^1 passed, 3 failed$'
	assert test -s sample/build/test-logs/cli-sample-test_hung.log
}

test_a_broken_or_empty_file_fails() {
	run_sample 1 <<<'test_cut() { assert true'
	assert_stdout '^0 passed, 1 failed$'
	run_sample 1 <<<'tset_typo() { assert true; }'
	assert_stdout '^0 passed, 1 failed$'
}

test_one_test_can_be_chosen() {
	run_sample 0 -t good <<<'test_bad() { assert false; }; test_good() { assert true; }'
	assert_stdout '^1 passed, 0 failed$'
	assert_exit 1 sample/tests/harness/run -t absent
}
