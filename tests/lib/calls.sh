# For tests of call trees.

# The names of all the functions in the first tree of the last output, one a line.
tree_functions() {
	json '[.trees[0] | recurse(.children[]) | .name] | unique | .[]'
}

# Each path of the first tree that every call took, with its count of calls.
tree_shape() {
	# shellcheck disable=SC2016
	json '.trees[0] as $root | def walk($above): ($above + "/" + .name) as $path |
		select(.calls >= $root.calls) | "\($path) \(.calls)", (.children[] | walk($path));
		[$root | walk("")] | sort | .[]'
}

# hot_functions ROOT COMMAND...: what function_graph sees beneath ROOT in at least half of its
# calls, outside interrupts, less the deny-listed.
hot_functions() {
	local top=$1 tracing=/sys/kernel/tracing
	shift
	echo "$top" >$tracing/set_graph_function
	echo 0 >$tracing/options/funcgraph-irqs
	echo 0 >$tracing/tracing_on
	echo function_graph >$tracing/current_tracer
	sh -c "echo \$\$ >$tracing/set_ftrace_pid && echo 1 >$tracing/tracing_on && exec $*"
	echo 0 >$tracing/tracing_on
	sed -n 's/.*| *\([A-Za-z_][A-Za-z0-9_]*\)[^ (]*\( \[.*\]\)\?() *[{;].*/\1/p' $tracing/trace >graph
	echo nop >$tracing/current_tracer
	: >$tracing/set_graph_function
	: >$tracing/set_ftrace_pid
	echo 1 >$tracing/tracing_on
	awk -v root="$top" '{ seen[$1]++ } END { for (f in seen) if (seen[f] * 2 >= seen[root]) print f }' graph |
		sort
}

# assert_found PERCENT FILE: the last tree has that share of the functions in FILE, leaving out
# those that the file `list`, from krec --list, calls deny-listed.
assert_found() {
	awk '/no: deny-listed/ { sub(/\..*/, "", $1); print $1 }' list | sort -u | comm -13 - <(sort "$2") >wanted
	tree_functions | sort | comm -13 - wanted >missing
	local total
	total=$(wc -l <wanted)
	echo "missing $(wc -l <missing) of $total: $(xargs <missing)"
	assert_between "$total" 10 1000 "functions that function_graph saw"
	assert_between $((100 - 100 * $(wc -l <missing) / total)) "$1" 100 "per cent found"
}
