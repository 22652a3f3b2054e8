// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/diff/graph.h"

#include <math.h>

#include "analyze/aggregate/correction.h"
#include "analyze/aggregate/flame_folds.h"
#include "analyze/query/trust.h"
#include "analyze/render/flame/change.h"
#include "base/units.h"
#include "replay/kinds/calls/call.h"

struct graph {
	struct sides *sides;
	struct kinds kinds;
	const struct requests *requests;
	struct folding foldings[SIDE_COUNT];
	struct flame_tree trees[SIDE_COUNT], drawn;
	struct flame_tree calls[SIDE_COUNT]; /* how many there were of each root */
	struct flame_change change;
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

	if (span_is(span, PROPERTY_NESTS)) {
		if (call_of(span)->nested || !call_of(span)->steps)
			return;
		calls_add(graph, side, call_of(span)->function->name->bytes, 1);
	}
	if (kinds_are(graph->kinds, PROPERTY_SAMPLE))
		*(side == BEFORE ? &graph->change.before_period : &graph->change.after_period) =
			(double)span->duration_ns;
	folding_add(&graph->foldings[side], span);
}

/* Calls are compared call for call. */
static double root_scale(void *context, const char *root)
{
	return calls_add(context, AFTER, root, 0) / fmax(calls_add(context, BEFORE, root, 0), 1);
}

static void graph_explain(struct graph *graph)
{
	struct strings *notes = &graph->look.notes;
	AUTO_LIST struct strings others = trust_notes(graph->sides->analysis);
	AUTO_TABLE struct table differences = { 0 };

	vec_push(notes,
		 xasprintf("Widths are those after. Each percentage is the change for each %s. "
			   "Grey is within %g%%%s",
			   kinds_are(graph->kinds, PROPERTY_NESTS) ? "call of the root"
			   : graph->requests->kind		   ? graph->requests->kind->name
								   : "second recorded",
			   100 * graph->change.threshold,
			   kinds_are(graph->kinds, PROPERTY_SAMPLE)
				   ? ", or within the noise of sampling."
				   : "; without --flame, diff tests what is chance."));
	if (graph->change.gone >= 1)
		vec_push(notes,
			 xasprintf("%.1f%% of the time before was in stacks that are gone; swap "
				   "the captures to see them.",
				   100 * graph->change.gone / graph->trees[BEFORE].root.weight));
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
	const bool of_calls = kinds_are(graph->kinds, PROPERTY_NESTS);
	const struct field_list by_default = { !of_calls, { FIELD_OF(comm) } };
	struct pass pass = { graph->kinds, { { 0 } },	      graph,
			     on_span,	   .trees = of_calls, .operands_apart = true };

	if (of_calls && by->count)
		return fail(err, ERR_USAGE,
			    "a graph of calls takes no --by; choose them with --filter");
	for (enum side side = 0; side < SIDE_COUNT; side++)
		if (!folding_init(&graph->foldings[side], analysis, graph->kinds,
				  by->count ? by : &by_default,
				  best_duration_field(graph->kinds)->name, err))
			return false;
	pass.fields = folding_fields(&graph->foldings[AFTER]);
	if (!analysis_run(analysis, &pass, err) ||
	    !sides_share_kinds(graph->sides, &graph->kinds, true, err))
		return false;
	if (of_calls)
		correction_note(analysis, NULL);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		flame_add_folding(&graph->trees[side], &graph->look, &graph->foldings[side]);
	return true;
}

bool diff_graph_draw(struct sides *sides, struct kinds kinds, const struct requests *requests,
		     double threshold, struct buffer *out, struct error *err)
{
	AUTO(graph_release)
	struct graph graph = { sides, kinds, requests, .change.threshold = threshold };
	const struct kind_info *kind = kinds_next(&kinds, 0);

	if (!graph_collect(&graph, err))
		return false;

	AUTO_FREE char *title = xasprintf("What changed in %s", kinds_format(kinds).text);
	AUTO_FREE char *subtitle =
		xasprintf("%s against %s", side_label(sides, AFTER), side_label(sides, BEFORE));

	graph.change.scale = (double)side_exposure_ns(sides, AFTER, kind) /
			     (double)MAX(side_exposure_ns(sides, BEFORE, kind), 1);
	if (requests->kind)
		graph.change.scale *=
			requests_rate(requests, AFTER) / requests_rate(requests, BEFORE);
	graph.change.root_scale = kinds_are(kinds, PROPERTY_NESTS) ? root_scale : NULL;
	graph.change.context = &graph;
	flame_change_paint(&graph.change, &graph.trees[BEFORE], &graph.trees[AFTER], &graph.drawn);
	graph_explain(&graph);
	graph.look.title = title;
	graph.look.subtitle = subtitle;
	flame_draw(&graph.drawn, &graph.look, out);
	return true;
}
