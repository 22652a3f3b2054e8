// SPDX-License-Identifier: GPL-2.0-or-later
/* The section of call trees. */
#include "analyze/reports/report/page.h"
#include "analyze/reports/stacktimes/print.h"
#include "base/units.h"

#define TREES_MAX 8
#define TREE_ROWS 200
/* Browsers flatten elements that are nested some hundreds deep. */
#define DEPTH_MAX 64

static void tree_draw(const struct page *page, struct call_tree *tree)
{
	const struct tree_view view = { .depth = DEPTH_MAX, .most_rows = TREE_ROWS };
	AUTO_TABLE struct table table = { 0 };
	AUTO_LIST struct strings legend = { 0 };
	struct buffer *out = page->out;

	call_tree_sort(&tree->root, ORDER_TOTAL, false);
	struct tree_marks marks = call_tree_tabulate(&view, tree, &table);

	table.columns.items[0].title = tree->sampled ? "ESTIMATED" : "MEASURED";
	html_table(out, &table, "");
	if (marks.folded)
		vec_push(&legend, xasprintf("Small rows that are folded: %s.",
					    count_format(marks.folded).text));
	tree_marks_explain(&marks, tree, &legend);
	vec_each(&legend, sentence)
		html_element(out, "p class=\"faint\"", "%s", *sentence);
	if (tree->partial_calls + tree->broken_calls)
		html_element(out, "p class=\"faint\"",
			     "Calls left out, as cut by an edge or by loss: %s.",
			     count_format(tree->partial_calls + tree->broken_calls).text);
	page_function_command(page, "stacktimes", tree->root.key.name);
}

void trees_draw(const struct page *page)
{
	bool measured = false, corrected = false;
	size_t trees = 0;

	if (page->overview->forest.trees.count)
		page_mark_whole(page, "this section");
	vec_each(&page->overview->forest.trees, entry) {
		struct call_tree *tree = &(*entry)->merged;

		if (!tree->root.total_ns || trees++ >= TREES_MAX)
			continue;
		measured |= !tree->sampled;
		corrected |= call_tree_is_corrected(tree);
		tree_draw(page, tree);
	}
	if (trees > TREES_MAX)
		html_element(page->out, "p class=\"faint\"",
			     "These are the %d largest of %zu trees.", TREES_MAX, trees);
	if (corrected)
		html_element(page->out, "p class=\"faint\"",
			     "Measured times are corrected: the cost of the probes is taken out.");
	if (!measured)
		buffer_printf(
			page->out,
			"<p class=\"absent\">No calls were measured%s. Measure a function with "
			"<code>krec -f FUNCTION -- COMMAND</code></p>\n",
			trees ? ", so these are estimates from samples and waits" : "");
}
