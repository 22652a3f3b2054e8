# A kernel that krec cannot work on.
kernels '=5.10'

record_refusals() {
	krec -- true 2>default.log || echo $? >default.status
	krec -e locks -- true 2>named.log || echo $? >named.status
}

test_it_is_told_which_features_it_lacks() {
	local run
	for run in default named; do
		assert_eq "$(<$run.status)" 125
		assert grep -q 'too old: it lacks .*bpf_copy_from_user_task' $run.log
		refute grep -q -e --buffer $run.log
	done
}
