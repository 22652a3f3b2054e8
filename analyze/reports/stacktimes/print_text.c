// SPDX-License-Identifier: GPL-2.0-or-later
/* A merged tree for people: what stands above and below its rows. */
#include "analyze/render/values.h"
#include "analyze/reports/stacktimes/print.h"
#include "base/units.h"

static void split_print(const struct call_tree *tree, struct document *doc)
{
	const struct call_node *root = &tree->root;
	u64 own_ns = root->corrected_own_cpu_ns,
	    queued_ns = root->whole_ns[STEP_RUNQ] - root->recorder_ns;
	u64 stalls_ns = root->corrected_total_ns - root->corrected_cpu_ns;
	const struct {
		const char *what;
		u64 ns;
	} parts[] = {
		{ "running the function itself", own_ns },
		{ "running those beneath it", root->corrected_cpu_ns - own_ns },
		{ "in interrupts", stalls_ns - queued_ns - root->whole_ns[STEP_BLOCKED] },
		{ "waiting for a CPU", queued_ns },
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

static char *share_format(u64 part, u64 whole)
{
	struct buffer text = { 0 };

	value_add_text(&text, value_share(part, whole ?: 1));
	return buffer_string(&text);
}

static void legend_print(const struct tree_view *view, const struct call_tree *tree,
			 const struct tree_marks *marks, struct document *doc)
{
	const struct call_node *root = &tree->root;
	AUTO_FREE char *cost = share_format(
		root->total_ns - MIN(root->corrected_total_ns, root->total_ns), root->total_ns);
	AUTO_FREE char *least = share_format(marks->least_ns,
					     view->raw ? root->total_ns : root->corrected_total_ns);
	AUTO_LIST struct strings sentences = { 0 };

	if (node_outliers(root))
		document_prose(
			doc, STYLE_NOTICE,
			"Warning: a few calls decide the mean. The slowest %s of %s hold half of "
			"the time; the median is what is typical.",
			count_format(node_outliers(root)).text,
			count_format(root->each_corrected.count).text);
	if (call_tree_is_corrected(tree))
		document_prose(
			doc, STYLE_FAINT,
			view->raw
				? "Times are as measured: %s of the total is the cost of measuring."
				: "Times are corrected: the cost of measuring, %s of the total, is "
				  "taken out; --raw leaves it in.",
			cost);
	else if (!tree->sampled)
		document_prose(
			doc, STYLE_NOTICE,
			"The capture has no calibration, so these times include the probes' cost.");
	if (marks->folded)
		document_prose(doc, STYLE_FAINT, "Folded: %s row%s of %s or less; -n 0 shows all.",
			       count_format(marks->folded).text, plural(marks->folded), least);
	if (marks->hid_waits)
		document_prose(
			doc, STYLE_FAINT,
			"Self time includes waits and interrupts; --waits lists the small ones too.");
	tree_marks_explain(marks, tree, &sentences);
	vec_each(&sentences, sentence)
		document_prose(doc, STYLE_FAINT, "%s", *sentence);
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
	if (entry->evidence)
		document_prose(doc, STYLE_NOTICE, "%s", entry->evidence);
	left_out_print(&entry->merged, doc);
}

void function_tree_print(const struct tree_view *view, const struct function_tree *entry,
			 struct document *doc)
{
	AUTO_TABLE struct table table = { 0 };
	const struct call_node *root = &entry->merged.root;

	heading_print(view, entry, doc);
	if (!root->calls && !root->total_ns)
		return;
	struct tree_marks marks = call_tree_tabulate(view, &entry->merged, &table);

	document_section(doc, &table, NULL, NULL, FOR_PEOPLE);
	document_gap(doc);
	split_print(&entry->merged, doc);
	legend_print(view, &entry->merged, &marks, doc);
}
