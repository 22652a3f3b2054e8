// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/diff/graph.h"

#include <math.h>

#include "analyze/query/trust.h"
#include "analyze/render/flame/folds.h"
#include "base/units.h"
#include "replay/kinds/calls/call.h"

/* A strong colour, and the standard deviations by which counts of samples must differ. */
#define STRONG_RATIO 1.5
#define DEVIATIONS 3

struct graph {
	struct sides *sides;
	u32 kinds;
	double threshold;
	struct folding foldings[SIDE_COUNT];
	struct flame_tree trees[SIDE_COUNT], drawn;
	struct flame_tree calls[SIDE_COUNT]; /* how many there were of each root */
	double period_ns[SIDE_COUNT]; /* of a sample; 0 for other spans */
	double gone; /* the weight of stacks that `after` lacks */
	struct flame_look look;
};

static void graph_release(struct graph *graph)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		folding_release(&graph->foldings[side]);
		flame_tree_release(&graph->trees[side]);
		flame_tree_release(&graph->calls[side]);
	}
	flame_tree_release(&graph->drawn);
	list_release(&graph->look.warnings);
	list_release(&graph->look.notes);
}

static struct flame_node *child_named(struct flame_tree *tree, struct flame_node *parent,
				      const char *name, enum tint tint, double weight)
{
	return flame_descend(tree, parent, flame_label(tree, name, tint), weight);
}

static double calls_add(struct graph *graph, enum side side, const char *root, double count)
{
	return child_named(&graph->calls[side], &graph->calls[side].root, root, TINT_GROUP, count)
		->weight;
}

static void on_span(void *context, const struct span *span)
{
	struct graph *graph = context;
	enum side side = side_being_read(graph->sides);

	if (span->class->kind == KIND_call) {
		if (call_of(span)->nested || !call_of(span)->steps)
			return;
		calls_add(graph, side, call_of(span)->function->name->bytes, 1);
	}
	if (graph->kinds == KIND_BIT(cpu))
		graph->period_ns[side] = (double)span->duration_ns;
	folding_add(&graph->foldings[side], span);
}

/* @before is already scaled to the length of `after`, by @scale. */
static enum tint tint_of(const struct graph *graph, double before, double after, double scale)
{
	double noise =
		sqrt(before * scale * graph->period_ns[BEFORE] + after * graph->period_ns[AFTER]);
	double smaller = fmin(before, after), change = fabs(after - before);
	bool strong = fmax(before, after) >= STRONG_RATIO * smaller;

	if (change <= graph->threshold * smaller || change <= DEVIATIONS * noise)
		return TINT_GROUP;
	if (after > before)
		return strong ? TINT_MUCH_MORE : TINT_MORE;
	return strong ? TINT_MUCH_LESS : TINT_LESS;
}

/* Calls are compared call for call, and anything else second for second. */
static double scale_of(struct graph *graph, const struct flame_node *node, double inherited)
{
	if (graph->kinds != KIND_BIT(call) || node->parent->label)
		return inherited;
	return calls_add(graph, AFTER, node->label->name, 0) /
	       fmax(calls_add(graph, BEFORE, node->label->name, 0), 1);
}

// NOLINTNEXTLINE(misc-no-recursion): a capture bounds the depth of its stacks
static void children_paint(struct graph *graph, struct flame_node *before,
			   const struct flame_node *after, struct flame_node *drawn,
			   double inherited)
{
	for (const struct flame_node *old = before->first_child; old; old = old->next_sibling)
		graph->gone += old->weight;
	for (const struct flame_node *node = after->first_child; node; node = node->next_sibling) {
		const char *name = node->label->name;
		struct flame_node *old =
			child_named(&graph->trees[BEFORE], before, name, node->label->tint, 0);
		double scale = scale_of(graph, node, inherited), expected = old->weight * scale;
		AUTO_FREE char *label = expected ? xasprintf("%s %+.0f%%", name,
							     100 * (node->weight / expected - 1))
						 : xasprintf("%s new", name);

		graph->gone -= old->weight;
		children_paint(graph, old, node,
			       child_named(&graph->drawn, drawn, label,
					   tint_of(graph, expected, node->weight, scale),
					   node->weight),
			       scale);
	}
}

static void graph_explain(struct graph *graph)
{
	struct strings *notes = &graph->look.notes;
	AUTO_LIST struct strings others = trust_notes(graph->sides->analysis);
	AUTO_TABLE struct table differences = { 0 };

	vec_push(notes,
		 xasprintf("Widths are those after. Each percentage is the change for each %s. "
			   "Grey is within %g%%%s",
			   graph->kinds == KIND_BIT(call) ? "call of the root" : "second recorded",
			   100 * graph->threshold,
			   graph->kinds == KIND_BIT(cpu)
				   ? ", or within the noise of sampling."
				   : "; without --flame, diff tests what is chance."));
	if (graph->gone >= 1)
		vec_push(notes,
			 xasprintf("%.1f%% of the time before was in stacks that are gone; swap "
				   "the captures to see them.",
				   100 * graph->gone / graph->trees[BEFORE].root.weight));
	sides_differences(graph->sides, &differences);
	for (size_t i = 0; i < table_rows(&differences); i++) {
		const struct value *row = table_row(&differences, i);

		vec_push(notes, xasprintf("The recordings differ in %s: %s before, %s after.",
					  row[0].string, row[1].string, row[2].string));
	}
	vec_each(&others, note)
		vec_push(notes, xstrdup(*note));
	graph->look.warnings = trust_warnings(graph->sides->analysis);
}

static bool graph_collect(struct graph *graph, struct error *err)
{
	struct analysis *analysis = graph->sides->analysis;
	const struct field_list *by = &analysis->query->by;
	const bool of_calls = graph->kinds == KIND_BIT(call);
	const struct field_list by_default = { !of_calls, { FIELD_comm } };
	struct pass pass = { graph->kinds, 0, graph, on_span, .trees = of_calls };

	if (of_calls && by->count)
		return fail(err, ERR_USAGE,
			    "a graph of calls takes no --by; choose them with --filter");
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (!folding_init(&graph->foldings[side], analysis, graph->kinds,
				  by->count ? by : &by_default, "duration", err))
			return false;
	pass.fields = folding_fields(&graph->foldings[AFTER]);
	if (!analysis_run(analysis, &pass, err) ||
	    !sides_share_kinds(graph->sides, &graph->kinds, true, err))
		return false;
	for (enum side side = 0; side < SIDE_COUNT; side++)
		flame_add_folding(&graph->trees[side], &graph->look, &graph->foldings[side]);
	return true;
}

bool diff_graph_draw(struct sides *sides, u32 kinds, double threshold, struct buffer *out,
		     struct error *err)
{
	AUTO(graph_release) struct graph graph = { sides, kinds, threshold };
	const enum kind kind = __builtin_ctz(kinds);

	if (!graph_collect(&graph, err))
		return false;

	AUTO_FREE char *title = xasprintf("What changed in %s", kinds_format(kinds).text);
	AUTO_FREE char *subtitle =
		xasprintf("%s against %s", side_label(sides, AFTER), side_label(sides, BEFORE));

	children_paint(&graph, &graph.trees[BEFORE].root, &graph.trees[AFTER].root,
		       flame_start(&graph.drawn, graph.trees[AFTER].root.weight),
		       (double)side_exposure_ns(sides, AFTER, kind) /
			       (double)MAX(side_exposure_ns(sides, BEFORE, kind), 1));
	graph_explain(&graph);
	graph.look.title = title;
	graph.look.subtitle = subtitle;
	flame_draw(&graph.drawn, &graph.look, out);
	return true;
}
