# shellcheck shell=bash
source "$ROOT/tests/lib/exports.sh"

test_a_real_recording_survives_each_export() {
	run krec -o a.krec -c -- bash -c 'msgq --for 300; sleep 0.1'
	assert_slices_are_the_spans a.krec
	assert_tables_total_as_top a.krec
	assert_profile_is_folded count a.krec
	assert_profile_is_folded ns a.krec -k offcpu
}
