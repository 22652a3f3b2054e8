// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows of a merged tree, for people. */
#include "analyze/reports/stacktimes/print.h"
#include "base/units.h"

#define NOISE_MARK "~"
#define SKEW_MARK "!"
#define UNTIMED_MARK "not timed"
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

struct sorting {
	enum tree_order order;
	bool raw;
};

static u64 self_of(const struct call_node *node, bool raw)
{
	return raw ? node->self_ns : node->corrected_self_ns;
}

static int node_order(const void *slot_a, const void *slot_b, void *context)
{
	const struct call_node *a = *(struct call_node *const *)slot_a,
			       *b = *(struct call_node *const *)slot_b;
	const struct sorting *sorting = context;
	const int orders[] = {
		[ORDER_TOTAL] = 0,
		[ORDER_SELF] = COMPARE(self_of(b, sorting->raw), self_of(a, sorting->raw)),
		[ORDER_CALLS] = COMPARE(b->calls, a->calls),
		[ORDER_NAME] = text_compare(a->key.name, b->key.name),
	};
	int order =
		orders[sorting->order]
			?: COMPARE(node_total_ns(b, sorting->raw), node_total_ns(a, sorting->raw));

	order = order ?: COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->key.type, b->key.type);
	return order ?: text_compare(a->key.name, b->key.name) ?: text_compare(a->key.place, b->key.place);
}

void call_tree_sort(struct call_node *node, enum tree_order order, bool raw)
{
	if (order != ORDER_FIRST)
		tree_sort(node, node_order, &(struct sorting){ order, raw });
}

struct drawing {
	const struct call_tree *tree;
	const struct tree_view *view;
	struct map shown; /* the functions that have a row, by the address of their node */
	struct table table;
	struct tree_marks marks;
};

static void columns_add(struct drawing *drawing)
{
	const u32 measured = drawing->tree->sampled ? SHOW_DATA_ONLY : 0;
	const struct table_column columns[] = {
		{ "function", SHOW_LEFT | SHOW_TREE },
		{ "calls", 0, drawing->tree->sampled ? "SAMPLES" : NULL },
		{ "total" },
		{ "self" },
		{ "mean", measured },
		{ "median", measured },
		{ "share" },
		{ "live", SHOW_IF_ANY },
		{ 0 },
	};

	table_add_columns(&drawing->table, columns);
}

static void row_add(struct drawing *drawing, const struct call_node *node, u64 level,
		    const char *name)
{
	struct table *table = &drawing->table;
	const struct call_tree *tree = drawing->tree;
	const bool raw = drawing->view->raw, is_call = node->key.type == STEP_CALL;
	const struct histogram *each = raw ? &node->each : &node->each_corrected;
	const struct value blank = value_string("");
	bool untimed = node_is_untimed(node);
	bool noisy = !raw && call_tree_is_corrected(tree) && node_under_noise(node);
	bool skewed = is_call && node_outliers(node);
	bool late = node->key.function && !untimed && node->live_roots < tree->root.calls;

	table_begin_node(table, level);
	table_add(table, table_printf(table, "%s", name));
	table_add(table, untimed ? value_string(UNTIMED_MARK)
				 : value_if(node->calls, FORM_COUNT, node->calls));
	table_add(table, value_of(FORM_TIME, node_total_ns(node, raw)));
	table_add(table, is_call && !untimed ? value_of(FORM_TIME, self_of(node, raw)) : blank);
	table_add(table, !node->calls || (is_call && !node->key.name)
				 ? blank
				 : table_printf(table, "%s%s",
						noisy	 ? NOISE_MARK
						: skewed ? SKEW_MARK
							 : "",
						duration_format(node_mean_ns(node, !raw)).text));
	table_add(table,
		  each->count ? value_of(FORM_TIME, histogram_percentile(each, 500)) : blank);
	table_add(table, value_share(node_total_ns(node, raw), node_total_ns(&tree->root, raw)));
	table_add(table,
		  late ? table_printf(table, "%s", count_format(node->live_roots).text) : NO_VALUE);
	drawing->marks.noisy |= noisy;
	drawing->marks.skewed |= skewed && !noisy;
	drawing->marks.untimed |= untimed;
	drawing->marks.late |= late;
}

/* The rows beneath a function. What is not worth a row each is summed up by type. */
struct branches {
	VEC(const struct call_node *) shown;
	struct call_node rest[STEP_TYPE_COUNT];
	bool named[STEP_TYPE_COUNT];
	size_t hidden_calls;
};

static bool wait_matters(const struct drawing *drawing, const struct call_node *function,
			 const struct call_node *wait)
{
	bool raw = drawing->view->raw;
	u64 total_ns = node_total_ns(wait, raw);

	return total_ns && (total_ns >= node_total_ns(&drawing->tree->root, raw) / ROOT_PART ||
			    total_ns >= node_total_ns(function, raw) / FUNCTION_PART);
}

static void branches_choose(struct drawing *drawing, struct branches *branches,
			    const struct call_node *node)
{
	const bool raw = drawing->view->raw;

	vec_each(&node->children, slot) {
		const struct call_node *child = *slot;
		enum step_type type = child->key.type;
		struct call_node *rest = &branches->rest[type];
		/* Which interrupt it was matters only where one of them dominates. */
		bool stands_out =
			wait_matters(drawing, node, child) &&
			(type != STEP_INTERRUPT || child->total_ns > node->own_ns[type] / 5 * 4);

		if (type == STEP_CALL ? map_get(&drawing->shown, (uintptr_t)child) != NULL
				      : drawing->view->all_waits || stands_out) {
			branches->named[type] = true;
			vec_push(&branches->shown, child);
			continue;
		}
		drawing->marks.hid_waits |= type != STEP_CALL;
		branches->hidden_calls += type == STEP_CALL;
		rest->key.type = type;
		rest->calls += child->calls;
		rest->total_ns += child->total_ns;
		rest->self_ns += child->self_ns;
		rest->corrected_self_ns += child->corrected_self_ns;
		rest->corrected_total_ns += child->corrected_total_ns;
	}
	/* A lone row for all that lies beneath would only repeat the total less the self time. */
	if (branches->hidden_calls && (branches->named[STEP_CALL] || !node->parent) &&
	    node_total_ns(&branches->rest[STEP_CALL], raw) >=
		    node_total_ns(&drawing->tree->root, raw) / SHOWN_PART)
		vec_push(&branches->shown, &branches->rest[STEP_CALL]);
	for (enum step_type type = STEP_CALL + 1; type < STEP_TYPE_COUNT; type++)
		if (wait_matters(drawing, node, &branches->rest[type]))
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

struct ranked {
	const struct call_node *node;
	u64 total_ns;
	size_t order; /* callers come first */
};

struct ranking {
	VEC_MEMBERS(struct ranked);
};

static int rank_order(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return COMPARE(b->total_ns, a->total_ns) ?: COMPARE(a->order, b->order);
}

static void functions_rank(const struct tree_view *view, const struct call_node *node, u64 level,
			   struct ranking *ranking)
{
	vec_each(&node->children, child) {
		if ((*child)->key.type != STEP_CALL || level > view->depth)
			continue;
		vec_push(ranking, (struct ranked){ *child, node_total_ns(*child, view->raw),
						   ranking->count });
		functions_rank(view, *child, level + 1, ranking);
	}
}

/* With the first @count functions of @ranking. */
static void tree_draw(struct drawing *drawing, const struct ranking *ranking, size_t count)
{
	const struct call_node *root = &drawing->tree->root;

	table_release(&drawing->table);
	*drawing = (struct drawing){ drawing->tree, drawing->view,
				     .marks.folded = ranking->count - count };
	for (size_t i = 0; i < count; i++)
		map_add(&drawing->shown, (uintptr_t)ranking->items[i].node,
			(void *)ranking->items[i].node);
	columns_add(drawing);
	row_add(drawing, root, 0, root->key.name->bytes);
	if (drawing->view->depth)
		children_draw(drawing, root, 1);
	map_release(&drawing->shown);
}

struct tree_marks call_tree_tabulate(const struct tree_view *view, const struct call_tree *tree,
				     struct table *table)
{
	u64 least_ns = view->whole ? 0 : node_total_ns(&tree->root, view->raw) / SHOWN_PART;
	size_t most_rows = view->most_rows ?: SIZE_MAX, count = 0;
	struct drawing drawing = { tree, view };
	AUTO_VEC struct ranking ranking = { 0 };

	functions_rank(view, &tree->root, 1, &ranking);
	vec_sort(&ranking, rank_order);
	while (count < MIN(ranking.count, most_rows) && ranking.items[count].total_ns >= least_ns)
		count++;
	tree_draw(&drawing, &ranking, count);
	while (count && table_rows(&drawing.table) > most_rows) {
		count -= MIN(count, (table_rows(&drawing.table) - most_rows + 3) / 4);
		tree_draw(&drawing, &ranking, count);
	}
	drawing.marks.least_ns =
		count < ranking.count ? MAX(least_ns, ranking.items[count].total_ns) : 0;
	*table = drawing.table;
	return drawing.marks;
}

void tree_marks_explain(const struct tree_marks *marks, const struct call_tree *tree,
			struct strings *sentences)
{
	if (marks->noisy)
		vec_push(sentences, xstrdup(NOISE_MARK " marks a mean under the noise floor."));
	if (marks->skewed)
		vec_push(sentences, xstrdup(SKEW_MARK " marks a mean that a few calls decide."));
	if (marks->untimed)
		vec_push(sentences,
			 xstrdup("A function that is " UNTIMED_MARK
				 " had no probe: its total is that of the "
				 "rows beneath it, and its own time is in its caller's."));
	if (marks->late)
		vec_push(sentences,
			 xasprintf("LIVE: probed during only that many of the %s calls; in the "
				   "others, its own time is in its caller's.",
				   count_format(tree->root.calls).text));
	if (tree->unchecked)
		vec_push(
			sentences,
			xstrdup("Functions without a probe may lie between these rows: krec does not "
				"look for them in user code, and at first did not in the kernel."));
	if (tree->unsettled_calls && tree->unsettled_calls < tree->root.calls)
		vec_push(
			sentences,
			xasprintf(
				"%s calls came while the probes' cost was unsteady; their corrected time "
				"on the CPU is estimated from the others.",
				count_format(tree->unsettled_calls).text));
	else if (tree->unsettled_calls)
		vec_push(sentences,
			 xstrdup("Every call came while the probes' cost was unsteady, so "
				 "corrected times on the CPU may be too high."));
}
