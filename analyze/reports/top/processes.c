// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/top/processes.h"

#include "analyze/aggregate/process_tree.h"
#include "analyze/query/trust.h"

#define DEFAULT_ROWS 40
/* A deeper process is shown at this level; `ppid` still says whose it is. */
#define LEVEL_MAX 64

static int cost_order(const void *left, const void *right)
{
	const struct process *a = *(struct process *const *)left,
			     *b = *(struct process *const *)right;

	return COMPARE(b->family_cpu_ns, a->family_cpu_ns) ?: COMPARE(a->depth, b->depth) ?: COMPARE(a->from_ns, b->from_ns) ?: COMPARE(a->pid, b->pid);
}

static void row_add(const struct process_tree *tree, const struct process *process,
		    struct table *table)
{
	const u64 start_ns = process->capture->status.start_ns;

	table_begin_node(table, MIN(process->depth, LEVEL_MAX));
	table_add(table, value_of(FORM_MOMENT, process->from_ns - MIN(start_ns, process->from_ns)));
	table_add(table, value_of(FORM_TIME, process->to_ns - process->from_ns));
	table_add(table, value_if(tree->has_cpu, FORM_TIME, process->cpu_ns));
	table_add(table, value_if(tree->has_cpu, FORM_TIME, process->family_cpu_ns));
	table_add(table, value_of(FORM_INT, process->pid));
	table_add(table, value_of(FORM_INT, process->ppid));
	table_add(table, process->status);
	table_add(table, value_of(FORM_BOOL, process->is_partial));
	table_add(table, value_of(FORM_BOOL, !process->has_program));
	table_add(table, value_text(process->name));
	table_add(table, value_text(process->command));
	table_add(table,
		  table_printf(table, "%s%s%s", name_or(process->command ?: process->name, "?"),
			       process->has_program ? "" : " [no exec]",
			       process->is_partial ? " [partial]" : ""));
}

/* Keeps the costliest, which leaves each with its ancestors. Returns how many others there are. */
static size_t choice_limit(struct process_tree *tree, size_t limit)
{
	size_t chosen = 0;

	vec_sort(&tree->all, cost_order);
	vec_each(&tree->all, process)
		(*process)->is_chosen = (*process)->is_chosen && ++chosen <= limit;
	return chosen - MIN(limit, chosen);
}

static void rows_add(struct process_tree *tree, struct table *table)
{
	AUTO_VEC VEC(struct process *) pending = { 0 };

	for (size_t i = tree->all.count; i--;)
		if (!tree->all.items[i]->parent)
			vec_push(&pending, tree->all.items[i]);
	while (pending.count) {
		struct process *process = pending.items[--pending.count];

		if (!process->is_chosen)
			continue;
		row_add(tree, process, table);
		vec_sort(&process->children, cost_order);
		for (size_t i = process->children.count; i--;)
			vec_push(&pending, process->children.items[i]);
	}
}

bool processes_print(struct analysis *analysis, struct document *doc, struct error *err)
{
	static const struct table_column columns[] = {
		{ "time_ns", SHOW_IF_ROOM },
		{ "wall_ns" },
		{ "cpu_ns" },
		{ "inclusive_cpu_ns", 0, "WITH CHILDREN" },
		{ "pid" },
		{ "ppid", SHOW_DATA_ONLY },
		{ "status", SHOW_IF_ANY },
		{ "partial", SHOW_DATA_ONLY },
		{ "forked", SHOW_DATA_ONLY },
		{ "name", SHOW_DATA_ONLY },
		{ "args", SHOW_DATA_ONLY },
		{ "process", SHOW_TEXT_ONLY | SHOW_LEFT | SHOW_TREE },
		{ 0 },
	};
	AUTO(process_tree_release) struct process_tree tree = { 0 };
	AUTO_TABLE struct table table = { 0 };

	if (!process_tree_collect(&tree, analysis, err))
		return false;
	table_add_columns(&table, columns);
	table.omitted = choice_limit(&tree, query_row_limit(analysis->query, DEFAULT_ROWS));
	rows_add(&tree, &table);
	if (tree.cpu_is_sampled)
		analysis_note(
			analysis,
			tree.has_cpu
				? "CPU times are estimates from samples; krec -e +sched, with no threshold, measures them."
				: "There are no CPU times; krec -e +sched records them.");

	document_begin(doc);
	document_table(doc, &table, "rows", table_rows(&table) ? FOR_ALL : FOR_PROGRAMS);
	if (!table_rows(&table) && !table.omitted)
		document_line(doc, STYLE_PLAIN, "No processes.");
	document_number(doc, "omitted_rows", table.omitted);
	report_end(analysis, doc);
	return true;
}
