// SPDX-License-Identifier: GPL-2.0-or-later
/* Call trees as nested <details>, which fold without a script. */
#include "analyze/reports/report/page.h"
#include "analyze/reports/stacktimes/print.h"
#include "base/units.h"

#define TREES_MAX 8
#define TREE_BYTES 60000
/* Browsers flatten elements that are nested some hundreds deep. */
#define DEPTH_MAX 64
/* The parts of its root that a function needs to be shown, and to start unfolded. */
#define SHOWN_PART 500
#define OPEN_PART 5

struct drawing {
	const struct call_tree *tree;
	struct buffer *out;
	size_t end_bytes;
	bool first;
};

static void row_draw(const struct drawing *drawing, const struct call_node *node, const char *name,
		     unsigned depth)
{
	const char *tag = node->children.count ? "summary" : "div";
	double share = 100 * (double)node->total_ns / (double)MAX(node->live_root_ns, 1);
	bool is_call = node->key.type == STEP_CALL && node->key.name;
	bool measured = !drawing->tree->sampled && node->calls;
	struct buffer *out = drawing->out;

	buffer_printf(out, "<%s class=\"row%s\" style=\"--depth:%u;--share:%.0f%%\">", tag,
		      is_call ? "" : " wait", depth, share);
	html_element(out, "span", "%s", name);
	buffer_printf(out, "<span>%s</span><span>%s</span><span>%s</span><span>%s</span>",
		      node->calls ? count_format(node->calls).text : "",
		      duration_format(node->total_ns).text,
		      is_call ? duration_format(node->self_ns).text : "",
		      measured ? duration_format(node->total_ns / node->calls).text : "");
	if (call_tree_is_corrected(drawing->tree))
		buffer_printf(out, "<span>%s%s</span>", node_under_noise(node) ? "~" : "",
			      measured
				      ? duration_format(node->corrected_total_ns / node->calls).text
				      : "");
	buffer_printf(out, "<span>%.1f%%</span></%s>\n", share, tag);
}

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it
static void node_draw(const struct drawing *drawing, const struct call_node *node, unsigned depth)
{
	AUTO_FREE char *name = step_key_describe(&node->key);
	u64 root_ns = drawing->tree->root.total_ns;
	bool open = (depth || drawing->first) && node->total_ns >= root_ns / OPEN_PART;
	struct call_node rest = { .live_root_ns = node->live_root_ns };
	size_t left_out = 0;

	if (!node->children.count)
		return row_draw(drawing, node, name, depth);
	buffer_add_string(drawing->out, open ? "<details open>" : "<details>");
	row_draw(drawing, node, name, depth);
	vec_each(&node->children, child) {
		if ((*child)->total_ns >= root_ns / SHOWN_PART && depth < DEPTH_MAX &&
		    drawing->out->count < drawing->end_bytes) {
			node_draw(drawing, *child, depth + 1);
			continue;
		}
		left_out++;
		rest.total_ns += (*child)->total_ns;
	}
	if (left_out) {
		AUTO_FREE char *label = xasprintf("[%zu more]", left_out);

		row_draw(drawing, &rest, label, depth + 1);
	}
	buffer_add_string(drawing->out, "</details>");
}

static void tree_draw(const struct page *page, struct call_tree *tree, bool first)
{
	struct buffer *out = page->out;

	tree_sort(&tree->root, ORDER_TOTAL);
	buffer_printf(out,
		      "<div class=\"scroll\"><div class=\"tree\"><div class=\"row head\"><span>%s"
		      "</span><span>%s</span><span>TOTAL</span><span>SELF</span><span>%s</span>%s"
		      "<span>SHARE</span></div>\n",
		      tree->sampled ? "ESTIMATED" : "MEASURED", tree->sampled ? "SAMPLES" : "CALLS",
		      tree->sampled ? "" : "MEAN",
		      call_tree_is_corrected(tree) ? "<span>MEAN*</span>" : "");
	node_draw(&(struct drawing){ tree, out, out->count + TREE_BYTES, first }, &tree->root, 0);
	buffer_add_string(out, "</div></div>\n");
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

	vec_each(&page->overview->forest.trees, entry) {
		struct call_tree *tree = &(*entry)->merged;

		if (!tree->root.total_ns || trees++ >= TREES_MAX)
			continue;
		measured |= !tree->sampled;
		corrected |= call_tree_is_corrected(tree);
		tree_draw(page, tree, trees == 1);
	}
	if (trees > TREES_MAX)
		html_element(page->out, "p class=\"faint\"",
			     "These are the %d largest of %zu trees.", TREES_MAX, trees);
	if (corrected)
		html_element(page->out, "p class=\"faint\"",
			     "MEAN* is without the cost of the probes; ~ marks one that is smaller "
			     "than its own uncertainty.");
	if (!measured)
		buffer_printf(
			page->out,
			"<p class=\"absent\">No calls were measured%s. Measure a function with "
			"<code>krec -f FUNCTION -- COMMAND</code></p>\n",
			trees ? ", so these are estimates from samples and waits" : "");
}
