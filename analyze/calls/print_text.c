// SPDX-License-Identifier: GPL-2.0-or-later
/* A merged tree for people. */
#include "analyze/calls/print.h"
#include "base/suggest.h"
#include "base/units.h"

#define NOISE_MARK "~"
/* The waits of one type beneath a function, past which the smallest are summed up. */
#define MAX_WAITS_SHOWN 3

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
	const struct node *a = *(struct node *const *)slot_a, *b = *(struct node *const *)slot_b;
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

void tree_sort(struct node *node, enum tree_order order)
{
	if (order == ORDER_FIRST || !node->children.count)
		return;
	qsort_r((void *)node->children.items, node->children.count, sizeof(struct node *),
		node_order, &order);
	vec_each(&node->children, child)
		tree_sort(*child, order);
}

struct drawing {
	const struct call_tree *tree;
	u64 depth;
	struct table table;
	struct buffer guides;
	bool noisy, late;
};

static void columns_add(struct drawing *drawing)
{
	const struct call_tree *tree = drawing->tree;
	const u32 measured = tree->sampled ? SHOW_DATA_ONLY : 0;
	const u32 corrected = call_tree_is_corrected(tree) ? 0 : SHOW_DATA_ONLY;
	const struct table_column columns[] = {
		{ "function", SHOW_LEFT },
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

static void row_add(struct drawing *drawing, const struct node *node, const char *branch,
		    const char *name)
{
	struct table *table = &drawing->table;
	const struct node *root = &drawing->tree->root;
	bool is_call = node->key.type == STEP_CALL;
	bool noisy = call_tree_is_corrected(drawing->tree) && node_under_noise(node);
	bool late = is_call && !drawing->tree->sampled && node->live_roots < root->calls;

	table_add(table,
		  table_printf(table, "%s%s%s", buffer_string(&drawing->guides), branch, name));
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

struct branches {
	VEC(const struct node *) shown;
	struct node rest[STEP_TYPE_COUNT];
	size_t rest_counts[STEP_TYPE_COUNT];
};

static void branches_choose(struct branches *branches, const struct node *node)
{
	vec_each(&node->children, slot) {
		const struct node *child = *slot;
		struct node *rest = &branches->rest[child->key.type];
		size_t larger = 0, alike = 0;

		for (size_t i = 0; child->key.type != STEP_CALL && i < node->children.count; i++) {
			const struct node *other = node->children.items[i];

			alike += other->key.type == child->key.type;
			larger += other->key.type == child->key.type &&
				  (COMPARE(other->total_ns, child->total_ns)
					   ?: COMPARE(slot, &node->children.items[i])) > 0;
		}
		if (larger < MAX_WAITS_SHOWN || alike == MAX_WAITS_SHOWN + 1) {
			vec_push(&branches->shown, child);
			continue;
		}
		branches->rest_counts[child->key.type]++;
		rest->key.type = child->key.type;
		rest->calls += child->calls;
		rest->corrected_total_ns = rest->total_ns += child->total_ns;
		rest->live_root_ns = child->live_root_ns;
	}
	for (enum step_type type = 0; type < STEP_TYPE_COUNT; type++)
		if (branches->rest_counts[type])
			vec_push(&branches->shown, &branches->rest[type]);
}

static void children_draw(struct drawing *drawing, const struct node *node, u64 level)
{
	struct branches branches = { 0 };
	size_t guides = drawing->guides.count;

	branches_choose(&branches, node);
	vec_each(&branches.shown, slot) {
		const struct node *child = *slot;
		enum step_type type = child->key.type;
		bool last = slot == &vec_last(&branches.shown);
		AUTO_FREE char *name = child == &branches.rest[type]
					       ? xasprintf("[%s, %zu more]", step_type_name(type),
							   branches.rest_counts[type])
					       : step_key_describe(&child->key);

		row_add(drawing, child, last ? "`-" : "|-", name);
		buffer_add_string(&drawing->guides, last ? "  " : "| ");
		if (level < drawing->depth)
			children_draw(drawing, child, level + 1);
		drawing->guides.count = guides;
	}
	vec_release(&branches.shown);
}

static void split_print(const struct call_tree *tree, struct output *out)
{
	const struct node *root = &tree->root;
	u64 cost_ns = call_tree_is_corrected(tree) ? root->total_ns - root->corrected_total_ns : 0;
	u64 own_ns = root->own_ns[STEP_CALL];
	const struct {
		const char *what;
		u64 ns;
	} parts[] = {
		{ "on a CPU in the function itself", own_ns },
		{ "in the functions beneath it",
		  root->whole_ns[STEP_CALL] - MIN(own_ns, root->whole_ns[STEP_CALL]) },
		{ "in interrupts", root->whole_ns[STEP_INTERRUPT] },
		{ "waiting for a CPU", root->whole_ns[STEP_RUNQ] },
		{ "blocked", root->whole_ns[STEP_BLOCKED] },
	};
	AUTO_BUFFER struct buffer text = { 0 };

	if (!root->total_ns)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i].ns)
			buffer_printf(&text, "%s%.1f%% %s", text.count ? ", " : "",
				      100 * (double)parts[i].ns / (double)root->total_ns,
				      parts[i].what);
	buffer_add_byte(&text, '.');
	if (cost_ns)
		buffer_printf(&text, " The probes account for %.1f%%.",
			      100 * (double)cost_ns / (double)root->total_ns);
	output_prose(out, STYLE_PLAIN, "Where the time went: %s", buffer_string(&text));
}

static void legend_print(const struct drawing *drawing, struct output *out)
{
	const struct call_tree *tree = drawing->tree;

	if (call_tree_is_corrected(tree))
		output_prose(out, STYLE_FAINT, "* Corrected: the probes' own cost is taken out.%s",
			     drawing->noisy ? " " NOISE_MARK
					      " marks what lies under the noise floor."
					    : "");
	else if (!tree->sampled)
		output_prose(
			out, STYLE_NOTICE,
			"The capture has no calibration, so these times include the probes' cost.");
	if (drawing->late)
		output_prose(
			out, STYLE_FAINT,
			"LIVE: probed during only that many of the %s calls. Its share is of those "
			"alone; in the others, its time is in its caller.",
			count_format(tree->root.calls).text);
}

static void coverage_print(const struct tree_view *view, const struct function *function,
			   struct output *out)
{
	double share =
		view->duration_ns ? (double)function->live_ns / (double)view->duration_ns : 0;
	bool burst = function->flags & FUNCTION_BURST;

	output_prose(
		out, burst ? STYLE_NOTICE : STYLE_PLAIN, "Measured%s for %s of %s (%.*f%%)%s%s",
		burst ? " in bursts," : "", duration_format(function->live_ns).text,
		duration_format(view->duration_ns).text, share < 0.01 ? 2 : 1, 100 * share,
		function->flags & FUNCTION_ROOT ? ""
						: ", and only beneath another measured function",
		burst ? ". Calls and totals are of those moments, not of the whole capture." : ".");
}

static void left_out_print(const struct call_tree *tree, struct output *out)
{
	if (tree->recursive_calls)
		output_prose(out, STYLE_PLAIN,
			     "It calls itself: %s more call%s inside these, in the tree below.",
			     count_format(tree->recursive_calls).text,
			     tree->recursive_calls == 1 ? " is" : "s are");
	if (tree->partial_calls)
		output_prose(
			out, STYLE_NOTICE,
			"Left out: %s partial call%s (cut by an edge or by loss), of at least %s.",
			count_format(tree->partial_calls).text, plural(tree->partial_calls),
			duration_format(tree->partial_ns).text);
	if (tree->broken_calls)
		output_prose(out, STYLE_NOTICE,
			     "Left out: %s call%s with a broken tree (events are missing).",
			     count_format(tree->broken_calls).text, plural(tree->broken_calls));
}

static void heading_print(const struct tree_view *view, const struct grove *grove,
			  struct output *out)
{
	const struct node *root = &grove->tree.root;
	const struct function *function = root->key.function;

	if (!function) {
		output_prose(out, STYLE_HEADING, "%s: an ESTIMATE from %s sample%s and from waits",
			     root->key.name->bytes, count_format(root->calls).text,
			     plural(root->calls));
	} else {
		output_prose(out, STYLE_HEADING, "%s%s%s%s: %s measured call%s",
			     root->key.name->bytes, function->object ? " [" : "",
			     function->object ? function->object->bytes : "",
			     function->object ? "]" : "", count_format(root->calls).text,
			     plural(root->calls));
	}
	group_print_heading(&view->forest->groups, grove->group, out);
	if (function)
		coverage_print(view, function, out);
	left_out_print(&grove->tree, out);
}

void grove_print(const struct tree_view *view, const struct grove *grove, struct output *out)
{
	struct drawing drawing = { &grove->tree, view->depth };
	const struct node *root = &grove->tree.root;

	heading_print(view, grove, out);
	if (!root->calls && !root->total_ns)
		return;
	columns_add(&drawing);
	row_add(&drawing, root, "", root->key.name->bytes);
	if (view->depth)
		children_draw(&drawing, root, 1);
	fputc('\n', out->file);
	table_print(&drawing.table, NULL, out);
	fputc('\n', out->file);
	split_print(&grove->tree, out);
	legend_print(&drawing, out);
	table_release(&drawing.table);
	vec_release(&drawing.guides);
}
