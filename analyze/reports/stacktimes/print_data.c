// SPDX-License-Identifier: GPL-2.0-or-later
/* A merged tree for programs. JSON and CSV share one list of a node's figures. */
#include "analyze/reports/stacktimes/print.h"

static const struct table_column figure_columns[] = {
	{ "method" },
	{ "calls" },
	{ "samples" },
	{ "total_ns" },
	{ "self_ns" },
	{ "mean_ns" },
	{ "share" },
	{ "corrected_total_ns" },
	{ "corrected_self_ns" },
	{ "corrected_cpu_ns" },
	{ "recorder_ns" },
	{ "noise_ns" },
	{ "under_noise" },
	{ "own_cpu_ns" },
	{ "children_ns" },
	{ "interrupt_ns" },
	{ "runq_ns" },
	{ "blocked_ns" },
	{ "live_calls" },
	{ "median_ns" },
	{ "corrected_mean_ns" },
	{ "corrected_median_ns" },
	{ "corrected_share" },
	{ "outlier_calls" },
	{ "untimed_ns" },
	{ 0 },
};

struct figures {
	struct value values[ARRAY_SIZE(figure_columns) - 1];
};

static struct figures figures_of(const struct call_tree *tree, const struct call_node *node)
{
	bool measured = !tree->sampled, corrected = call_tree_is_corrected(tree);
	bool timed = measured && !node_is_untimed(node);

	return (struct figures){ {
		value_string(measured ? "measured" : "sampled"),
		value_if(timed, FORM_COUNT, node->calls),
		value_if(!measured, FORM_COUNT, node->calls),
		value_of(FORM_TIME, node->total_ns),
		value_of(FORM_TIME, node->self_ns),
		measured && node->calls
			? value_of(FORM_TIME, (node->total_ns - node->untimed_ns) / node->calls)
			: NO_VALUE,
		value_share(node->total_ns, tree->root.total_ns),
		value_if(corrected, FORM_TIME, node->corrected_total_ns),
		value_if(corrected, FORM_TIME, node->corrected_self_ns),
		value_if(corrected, FORM_TIME, node->corrected_cpu_ns),
		value_if(measured, FORM_TIME, node->recorder_ns),
		value_if(corrected, FORM_TIME, node->noise_ns),
		value_if(corrected, FORM_BOOL, node_under_noise(node)),
		value_of(FORM_TIME, node->own_ns[STEP_CALL]),
		value_of(FORM_TIME, node->total_ns - node->self_ns),
		value_of(FORM_TIME, node->own_ns[STEP_INTERRUPT]),
		value_of(FORM_TIME, node->own_ns[STEP_RUNQ]),
		value_of(FORM_TIME, node->own_ns[STEP_BLOCKED]),
		value_if(measured, FORM_COUNT, node->live_roots),
		value_if(node->each.count, FORM_TIME, histogram_percentile(&node->each, 500)),
		value_if(corrected && node->calls, FORM_TIME, node_mean_ns(node, true)),
		value_if(corrected && node->each_corrected.count, FORM_TIME,
			 histogram_percentile(&node->each_corrected, 500)),
		value_share(node->corrected_total_ns,
			    corrected ? tree->root.corrected_total_ns : 0),
		value_if(timed, FORM_COUNT, node_outliers(node)),
		value_if(measured, FORM_TIME, node->untimed_ns),
	} };
}

void step_key_write(const struct step_key *key, struct document *doc)
{
	document_string(doc, "type", step_type_name(key->type));
	if (key->type == STEP_BLOCKED) {
		document_text(doc, "waker", key->name);
		document_text(doc, "place", key->place);
	} else if (key->type != STEP_RUNQ) {
		document_text(doc, "name", key->name);
	}
}

static void waits_write(const struct call_tree *tree, const struct call_node *node,
			struct document *doc)
{
	document_open_array(doc, "waits");
	vec_each(&node->children, child) {
		if ((*child)->key.type == STEP_CALL)
			continue;
		document_open_object(doc, NULL);
		step_key_write(&(*child)->key, doc);
		document_value(doc, "count", value_if(!tree->sampled, FORM_COUNT, (*child)->calls));
		document_number(doc, "total_ns", (*child)->total_ns);
		document_value(doc, "corrected_total_ns",
			       value_if(call_tree_is_corrected(tree), FORM_TIME,
					(*child)->corrected_total_ns));
		document_close_object(doc);
	}
	document_close_array(doc);
}

static void members_write(const struct call_tree *tree, const struct call_node *node, u64 levels,
			  struct document *doc)
{
	struct figures figures = figures_of(tree, node);

	document_text(doc, "name", node->key.name);
	for (size_t i = 0; i < ARRAY_SIZE(figures.values); i++)
		document_value(doc, figure_columns[i].key, figures.values[i]);
	waits_write(tree, node, doc);
	document_open_array(doc, "children");
	vec_each(&node->children, child) {
		if (!levels || (*child)->key.type != STEP_CALL)
			continue;
		document_open_object(doc, NULL);
		members_write(tree, *child, levels - 1, doc);
		document_close_object(doc);
	}
	document_close_array(doc);
}

void function_tree_write(const struct tree_view *view, const struct function_tree *entry,
			 struct document *doc)
{
	const struct call_tree *tree = &entry->merged;
	const struct function *function = tree->root.key.function;

	document_open_object(doc, NULL);
	members_write(tree, &tree->root, view->depth, doc);
	/* Apart, since a group can be by `name` or `self`. */
	document_open_object(doc, "group");
	group_write_keys(&view->forest->groups, entry->group, doc);
	document_close_object(doc);
	for (unsigned i = 0; i < view->forest->groups.by.count; i++) {
		const struct field_info *field = view->forest->groups.by.items[i];

		if (field != FIELD_OF(name) && field != FIELD_OF(self))
			document_value(doc, field->key, entry->group->keys[i]);
	}
	if (function) {
		document_number(doc, "measured_ns", function->live_ns);
		document_value(doc, "measured_share",
			       value_share(function->live_ns, view->duration_ns));
		document_bool(doc, "bursts", function->flags & FUNCTION_BURST);
		document_bool(doc, "root", function->flags & FUNCTION_ROOT);
		document_number(doc, "recursive_calls", tree->recursive_calls);
		document_number(doc, "partial_calls", tree->partial_calls);
		document_number(doc, "partial_ns", tree->partial_ns);
		document_number(doc, "broken_calls", tree->broken_calls);
		document_number(doc, "unsettled_calls", tree->unsettled_calls);
		document_bool(doc, "callers_checked", !tree->unchecked);
	}
	document_string(doc, "evidence", entry->evidence);
	if (view->forest->singles)
		singles_write(entry, doc);
	document_close_object(doc);
}

void trees_add_columns(const struct tree_view *view, struct table *table)
{
	static const struct table_column columns[] = {
		{ "node" }, { "level" }, { "callers" }, { 0 }
	};

	groups_add_columns(&view->forest->groups, table);
	table_add_columns(table, columns);
	table_add_columns(table, figure_columns);
}

struct walk {
	const struct tree_view *view;
	const struct function_tree *entry;
	struct table *table;
	struct buffer callers;
};

static void rows_add(struct walk *walk, const struct call_node *node, u64 level)
{
	struct figures figures = figures_of(&walk->entry->merged, node);
	struct table *table = walk->table;
	size_t length = walk->callers.count;

	group_add_cells(&walk->view->forest->groups, walk->entry->group, table);
	table_add(table, value_text(node->key.name));
	table_add(table, value_of(FORM_INT, level));
	table_add(table,
		  level ? table_printf(table, "%s", buffer_string(&walk->callers)) : NO_VALUE);
	for (size_t i = 0; i < ARRAY_SIZE(figures.values); i++)
		table_add(table, figures.values[i]);
	buffer_printf(&walk->callers, "%s%s", level ? ";" : "", node->key.name->bytes);
	vec_each(&node->children, child)
		if (level < walk->view->depth && (*child)->key.type == STEP_CALL)
			rows_add(walk, *child, level + 1);
	walk->callers.count = length;
}

void function_tree_add_rows(const struct tree_view *view, const struct function_tree *entry,
			    struct table *table)
{
	struct walk walk = { view, entry, table };

	rows_add(&walk, &entry->merged.root, 0);
	vec_release(&walk.callers);
}
