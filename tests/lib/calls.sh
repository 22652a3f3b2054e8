# For tests of call trees.

# Each path of the first tree that every call took, with its count of calls.
tree_shape() {
	# shellcheck disable=SC2016
	json '.trees[0] as $root | def walk($above): ($above + "/" + .name) as $path |
		select(.calls >= $root.calls) | "\($path) \(.calls)", (.children[] | walk($path));
		[$root | walk("")] | sort | .[]'
}

# function_graph ROOT COMMAND...: writes to ROOT.graph what that tracer sees of COMMAND's first thread.
function_graph() {
	local top=$1 tracing=/sys/kernel/tracing
	shift
	echo "$top" >$tracing/set_graph_function
	echo 0 >$tracing/options/funcgraph-irqs
	echo 0 >$tracing/tracing_on
	echo 8192 >$tracing/buffer_size_kb
	echo function_graph >$tracing/current_tracer
	taskset -c 0 sh -c "echo \$\$ >$tracing/set_ftrace_pid && echo 1 >$tracing/tracing_on && exec $*"
	echo 0 >$tracing/tracing_on
	cat $tracing/trace >"$top.graph"
	echo nop >$tracing/current_tracer
	: >$tracing/set_graph_function
	: >$tracing/set_ftrace_pid
	echo 1 >$tracing/tracing_on
}

# assert_true_tree CAPTURE ROOT PERCENT [OPTION...]: against ROOT.graph, the tree has that share of the
# hot functions, no false parent, and times that add up. The file `list` is from krec --list '*'.
assert_true_tree() {
	run kanalyze stacktimes "$1" -f "$2" --json "${@:4}"
	assert_json '.trees[0] | ([recurse(.children[]).self_ns] | add) == .total_ns'
	assert_json '.trees[0] | ([recurse(.children[]).corrected_self_ns] | add) == .corrected_total_ns'
	cp "$STDOUT" tree.json
	run python3 "$ROOT/tests/lib/function_graph.py" "$2.graph" list <tree.json
	echo "$2: $(<"$STDOUT")"
	assert_json .false_edges '[]'
	assert_json '(.unseen_edges | length) <= 1 + .edges / 50'
	assert_json ".hot >= 8 and .found_percent >= $3 and .edges >= .hot * $3 / 200"
}

# Mounts a new ext4 at /mnt, until the step ends.
ext4_mount() {
	mkfs.ext4 -qF -E lazy_itable_init=1,nodiscard /dev/vda 64M
	mount -o noinit_itable /dev/vda /mnt
	defer umount /mnt
}
