// SPDX-License-Identifier: GPL-2.0-or-later
/* A merged tree for people. */
#include "analyze/render/values.h"
#include "analyze/reports/stacktimes/print.h"
#include "base/units.h"

#define NOISE_MARK "~"
/* A wait gets a row if it is this part of the root's time, or this part of its function's. */
#define ROOT_PART 100
#define FUNCTION_PART 3

bool tree_order_parse(const char *text, enum tree_order *order, struct error *err)
{
	static const char *const names[] = { "total", "self", "calls", "name", "order" };

	for (*order = 0; *order < ARRAY_SIZE(names); (*order)++) {
		size_t length = strlen(names[*order]);

		if (!text || (!strncmp(text, names[*order], length) &&
			      (!text[length] || !strcmp(text + length, "_ns"))))
			return true;
	}
	return fail(err, ERR_USAGE, "--sort: choose total, self, calls, name or order, not '%s'",
		    text);
}

static int node_order(const void *slot_a, const void *slot_b, void *context)
{
	const struct call_node *a = *(struct call_node *const *)slot_a,
			       *b = *(struct call_node *const *)slot_b;
	const int orders[] = {
		[ORDER_TOTAL] = 0,
		[ORDER_SELF] = COMPARE(b->self_ns, a->self_ns),
		[ORDER_CALLS] = COMPARE(b->calls, a->calls),
		[ORDER_NAME] = text_compare(a->key.name, b->key.name),
	};
	int order = orders[*(const enum tree_order *)context] ?: COMPARE(b->total_ns, a->total_ns);

	order = order ?: COMPARE(a->key.type, b->key.type);
	return order ?: text_compare(a->key.name, b->key.name) ?: text_compare(a->key.place, b->key.place);
}

void call_tree_sort(struct call_node *node, enum tree_order order)
{
	if (order != ORDER_FIRST)
		tree_sort(node, node_order, &order);
}

struct drawing {
	const struct call_tree *tree;
	const struct tree_view *view;
	struct table table;
	bool noisy, late, hid_waits;
};

static void columns_add(struct drawing *drawing)
{
	const struct call_tree *tree = drawing->tree;
	const u32 measured = tree->sampled ? SHOW_DATA_ONLY : 0;
	const u32 corrected = call_tree_is_corrected(tree) ? 0 : SHOW_DATA_ONLY;
	const struct table_column columns[] = {
		{ "function", SHOW_LEFT | SHOW_TREE },
		{ "calls", 0, tree->sampled ? "SAMPLES" : NULL },
		{ "total" },
		{ "self" },
		{ "mean", measured },
		{ "share" },
		{ "corrected_mean", corrected, "MEAN*" },
		{ "corrected_self", corrected | SHOW_IF_ROOM, "SELF*" },
		{ "corrected_total", corrected | SHOW_IF_ROOM, "TOTAL*" },
		{ "live", SHOW_IF_ANY },
		{ 0 },
	};

	table_add_columns(&drawing->table, columns);
}

static u64 mean_of(u64 total_ns, u64 calls)
{
	return calls ? total_ns / calls + (total_ns % calls >= calls - calls / 2) : 0;
}

static void row_add(struct drawing *drawing, const struct call_node *node, u64 level,
		    const char *name)
{
	struct table *table = &drawing->table;
	const struct call_node *root = &drawing->tree->root;
	bool is_call = node->key.type == STEP_CALL;
	bool noisy = call_tree_is_corrected(drawing->tree) && node_under_noise(node);
	bool late = is_call && !drawing->tree->sampled && node->live_roots < root->calls;

	table_begin_node(table, level);
	table_add(table, table_printf(table, "%s", name));
	table_add(table, value_if(node->calls, FORM_COUNT, node->calls));
	table_add(table, value_of(FORM_TIME, node->total_ns));
	table_add(table, is_call ? value_of(FORM_TIME, node->self_ns) : value_string(""));
	table_add(table, value_of(FORM_TIME, mean_of(node->total_ns, node->calls)));
	table_add(table, value_share(node->total_ns, node->live_root_ns));
	table_add(
		table,
		table_printf(table, "%s%s", noisy ? NOISE_MARK : "",
			     duration_format(mean_of(node->corrected_total_ns, node->calls)).text));
	table_add(table, is_call ? value_of(FORM_TIME, node->corrected_self_ns) : value_string(""));
	table_add(table, value_of(FORM_TIME, node->corrected_total_ns));
	table_add(table,
		  late ? table_printf(table, "%s", count_format(node->live_roots).text) : NO_VALUE);
	drawing->noisy |= noisy;
	drawing->late |= late;
}

/* The rows beneath a function. Waits that are not worth a row each are summed up by type. */
struct branches {
	VEC(const struct call_node *) shown;
	struct call_node rest[STEP_TYPE_COUNT];
	bool named[STEP_TYPE_COUNT];
	size_t hidden_calls;
};

static bool wait_matters(const struct drawing *drawing, const struct call_node *function,
			 u64 total_ns)
{
	return total_ns && (total_ns >= drawing->tree->root.total_ns / ROOT_PART ||
			    total_ns >= function->total_ns / FUNCTION_PART);
}

static void branches_choose(struct drawing *drawing, struct branches *branches,
			    const struct call_node *node)
{
	const struct tree_view *view = drawing->view;

	vec_each(&node->children, slot) {
		const bool has_room =
			!view->most_rows ||
			table_rows(&drawing->table) + branches->shown.count < view->most_rows;
		const struct call_node *child = *slot;
		enum step_type type = child->key.type;
		struct call_node *rest = &branches->rest[type];
		/* Which interrupt it was matters only where one of them dominates. */
		bool stands_out =
			wait_matters(drawing, node, child->total_ns) &&
			(type != STEP_INTERRUPT || child->total_ns > node->own_ns[type] / 5 * 4);

		if (has_room && (type == STEP_CALL ? child->total_ns >= view->least_ns
						   : view->all_waits || stands_out)) {
			branches->named[type] = true;
			vec_push(&branches->shown, child);
			continue;
		}
		drawing->hid_waits |= type != STEP_CALL;
		branches->hidden_calls += type == STEP_CALL;
		rest->key.type = type;
		rest->calls += child->calls;
		rest->total_ns += child->total_ns;
		rest->self_ns += child->self_ns;
		rest->corrected_self_ns += child->corrected_self_ns;
		rest->live_roots = child->live_roots;
		rest->corrected_total_ns += child->corrected_total_ns;
		rest->live_root_ns = child->live_root_ns;
	}
	for (enum step_type type = 0; type < STEP_TYPE_COUNT; type++)
		if (type == STEP_CALL ? branches->hidden_calls
				      : wait_matters(drawing, node, branches->rest[type].total_ns))
			vec_push(&branches->shown, &branches->rest[type]);
}

static char *branch_describe(const struct branches *branches, const struct call_node *child)
{
	enum step_type type = child->key.type;

	if (child != &branches->rest[type])
		return step_key_describe(&child->key);
	if (type == STEP_CALL)
		return xasprintf("[%zu more]", branches->hidden_calls);
	return xasprintf("[%s%s]", branches->named[type] ? "other " : "",
			 type == STEP_INTERRUPT ? "interrupts" : "waits");
}

static void children_draw(struct drawing *drawing, const struct call_node *node, u64 level)
{
	struct branches branches = { 0 };

	branches_choose(drawing, &branches, node);
	vec_each(&branches.shown, slot) {
		const struct call_node *child = *slot;
		AUTO_FREE char *name = branch_describe(&branches, child);

		row_add(drawing, child, level, name);
		if (level < drawing->view->depth)
			children_draw(drawing, child, level + 1);
	}
	vec_release(&branches.shown);
}

static void tree_draw(struct drawing *drawing)
{
	const struct call_node *root = &drawing->tree->root;

	columns_add(drawing);
	row_add(drawing, root, 0, root->key.name->bytes);
	if (drawing->view->depth)
		children_draw(drawing, root, 1);
}

void call_tree_tabulate(const struct tree_view *view, const struct call_tree *tree,
			struct table *table)
{
	struct drawing drawing = { tree, view };

	tree_draw(&drawing);
	*table = drawing.table;
}

static void split_print(const struct call_tree *tree, struct document *doc)
{
	const struct call_node *root = &tree->root;
	u64 own_ns = root->corrected_cpu_ns;

	vec_each(&root->children, child)
		own_ns -= (*child)->corrected_cpu_ns;

	const struct {
		const char *what;
		u64 ns;
	} parts[] = {
		{ "running the function itself", own_ns },
		{ "running those beneath it", root->corrected_cpu_ns - own_ns },
		{ "in interrupts", root->whole_ns[STEP_INTERRUPT] },
		{ "waiting for a CPU", root->whole_ns[STEP_RUNQ] - root->recorder_ns },
		{ "blocked", root->whole_ns[STEP_BLOCKED] },
	};
	const char *heading = call_tree_is_corrected(tree) ? "Where the corrected time went: "
							   : "Where the time went: ";
	AUTO_BUFFER struct buffer text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (!parts[i].ns)
			continue;
		buffer_add_string(&text, text.count ? ", " : heading);
		value_add_text(&text, value_share(parts[i].ns, root->corrected_total_ns));
		buffer_printf(&text, " %s", parts[i].what);
	}
	if (text.count)
		document_prose(doc, STYLE_PLAIN, "%s.", buffer_string(&text));
}

static void legend_print(const struct drawing *drawing, struct document *doc)
{
	const struct call_tree *tree = drawing->tree;
	AUTO_BUFFER struct buffer cost = { 0 };

	value_add_text(&cost, value_share(tree->root.total_ns - tree->root.corrected_total_ns,
					  tree->root.total_ns));
	if (call_tree_is_corrected(tree))
		document_prose(
			doc, STYLE_FAINT,
			"* Corrected: without the cost of measuring, which was %s of the total.%s",
			buffer_string(&cost),
			drawing->noisy ? " " NOISE_MARK " marks what lies under the noise floor."
				       : "");
	else if (!tree->sampled)
		document_prose(
			doc, STYLE_NOTICE,
			"The capture has no calibration, so these times include the probes' cost.");
	if (drawing->hid_waits)
		document_prose(
			doc, STYLE_FAINT,
			"Self time includes waits and interrupts; --waits lists the small ones too.");
	if (drawing->late)
		document_prose(
			doc, STYLE_FAINT,
			"LIVE: probed during only that many of the %s calls. Its share is of those "
			"alone; in the others, its time is in its caller.",
			count_format(tree->root.calls).text);
}

static void coverage_print(const struct tree_view *view, const struct function *function,
			   struct document *doc)
{
	double share =
		view->duration_ns ? (double)function->live_ns / (double)view->duration_ns : 0;
	bool burst = function->flags & FUNCTION_BURST;

	document_prose(
		doc, burst ? STYLE_NOTICE : STYLE_PLAIN, "Measured%s for %s of %s (%.*f%%)%s%s",
		burst ? " in bursts," : "", duration_format(function->live_ns).text,
		duration_format(view->duration_ns).text, share < 0.01 ? 2 : 1, 100 * share,
		function->flags & FUNCTION_ROOT ? ""
						: ", and only beneath another measured function",
		burst ? ". Calls and totals are of those moments, not of the whole capture." : ".");
}

static void left_out_print(const struct call_tree *tree, struct document *doc)
{
	if (tree->recursive_calls)
		document_prose(doc, STYLE_PLAIN,
			       "It calls itself: %s more call%s inside these, in the tree below.",
			       count_format(tree->recursive_calls).text,
			       tree->recursive_calls == 1 ? " is" : "s are");
	if (tree->partial_calls)
		document_prose(
			doc, STYLE_NOTICE,
			"Left out: %s partial call%s (cut by an edge or by loss), of at least %s.",
			count_format(tree->partial_calls).text, plural(tree->partial_calls),
			duration_format(tree->partial_ns).text);
	if (tree->broken_calls)
		document_prose(doc, STYLE_NOTICE,
			       "Left out: %s call%s with a broken tree (events are missing).",
			       count_format(tree->broken_calls).text, plural(tree->broken_calls));
}

static void heading_print(const struct tree_view *view, const struct function_tree *entry,
			  struct document *doc)
{
	const struct call_node *root = &entry->merged.root;
	const struct function *function = root->key.function;

	if (!function) {
		document_prose(
			doc, STYLE_HEADING, "%s: an ESTIMATE from %s sample%s and from waits",
			root->key.name->bytes, count_format(root->calls).text, plural(root->calls));
	} else {
		document_prose(doc, STYLE_HEADING, "%s%s%s%s: %s measured call%s",
			       root->key.name->bytes, function->object ? " [" : "",
			       function->object ? function->object->bytes : "",
			       function->object ? "]" : "", count_format(root->calls).text,
			       plural(root->calls));
	}
	group_print_heading(&view->forest->groups, entry->group, doc);
	if (function)
		coverage_print(view, function, doc);
	left_out_print(&entry->merged, doc);
}

void function_tree_print(const struct tree_view *view, const struct function_tree *entry,
			 struct document *doc)
{
	struct drawing drawing = { &entry->merged, view };
	const struct call_node *root = &entry->merged.root;

	heading_print(view, entry, doc);
	if (!root->calls && !root->total_ns)
		return;
	tree_draw(&drawing);
	document_section(doc, &drawing.table, NULL, NULL, FOR_PEOPLE);
	document_gap(doc);
	split_print(&entry->merged, doc);
	legend_print(&drawing, doc);
	table_release(&drawing.table);
}
