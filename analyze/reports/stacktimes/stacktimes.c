// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/correction.h"
#include "analyze/query/command.h"
#include "analyze/query/function_check.h"
#include "analyze/query/trust.h"
#include "analyze/reports/stacktimes/function_list.h"
#include "analyze/reports/stacktimes/paths.h"
#include "analyze/reports/stacktimes/print.h"
#include "analyze/reports/stacktimes/search_note.h"
#include "base/units.h"

#define DEFAULT_TREES 10
#define MAX_NAMES_NOTED 10
#define NEVER_FIRED_CAUSES "not reached, or inlined into their callers"

struct stacktimes_args {
	u64 singles;
	bool slowest, sampled, waits, raw, errors, callers;
	const char *depth;
};

/* What the probes did, kept from the pass over calls. */
struct probe_lists {
	struct strings never_fired, missed_exits, not_probed;
};

static void probe_lists_release(struct probe_lists *lists)
{
	vec_release(&lists->never_fired);
	list_release(&lists->missed_exits);
	list_release(&lists->not_probed);
}

static int name_order(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void names_note(struct analysis *analysis, const char *what, struct strings *names)
{
	AUTO_BUFFER struct buffer text = { 0 };

	vec_sort(names, name_order);
	for (size_t i = 0; i < MIN(names->count, MAX_NAMES_NOTED); i++)
		buffer_printf(&text, "%s%.70s", i ? ", " : "", names->items[i]);
	if (names->count > MAX_NAMES_NOTED)
		buffer_printf(&text, " and %s more (--json lists all)",
			      count_format(names->count - MAX_NAMES_NOTED).text);
	if (names->count)
		analysis_note(analysis, "%s: %s.", what, buffer_string(&text));
}

/* The recorder probes hundreds of functions that a root might call, and most are never reached. */
static void never_fired_note(struct analysis *analysis, struct strings *all, struct strings *roots)
{
	bool few = all->count <= MAX_NAMES_NOTED;

	vec_sort(all, name_order);
	names_note(analysis, "Probed, but never fired (" NEVER_FIRED_CAUSES ")", few ? all : roots);
	if (!few && all->count > roots->count)
		analysis_note(analysis,
			      "Probes beneath the roots that never fired (" NEVER_FIRED_CAUSES
			      "): %s; --json lists them.",
			      count_format(all->count - roots->count).text);
}

static void probe_lists_make(struct probe_lists *lists, struct analysis *analysis)
{
	AUTO_VEC struct strings silent_roots = { 0 };

	vec_each(&analysis->tables->functions.all, slot) {
		const struct function *function = *slot;
		const char *name = function->name->bytes;
		bool silent = function->live_ns && !function->counts.entries;

		if (silent)
			vec_push(&lists->never_fired, name);
		if (silent && function->flags & FUNCTION_ROOT)
			vec_push(&silent_roots, name);
		if (function->counts.missed_exits)
			vec_push(&lists->missed_exits,
				 xasprintf("%s (%s)", name,
					   count_format(function->counts.missed_exits).text));
		if (!function->ever_live && function->note)
			vec_push(&lists->not_probed,
				 xasprintf("%s (%s)", name, function->note->bytes));
	}
	never_fired_note(analysis, &lists->never_fired, &silent_roots);
	names_note(analysis, "Exits were missed of", &lists->missed_exits);
	names_note(analysis, "Not probed, so their time is in their callers", &lists->not_probed);
}

enum answer {
	ANSWER_NONE, /* it was not probed */
	ANSWER_POOR, /* it was only for moments; or beneath another, and no whole call came of it */
	ANSWER_MEASURED,
};

static enum answer pattern_answer(const struct forest *forest, const struct analysis *analysis,
				  const char *pattern)
{
	enum answer answer = ANSWER_NONE;

	vec_each(&forest->trees, entry)
		if (call_tree_calls(&(*entry)->merged) &&
		    (forest->singles ||
		     !((*entry)->merged.root.key.function->flags & FUNCTION_BURST)) &&
		    function_matches((*entry)->merged.root.key.function, pattern))
			return ANSWER_MEASURED;
	vec_each(&analysis->tables->functions.all, function) {
		if (!(*function)->ever_live || !function_matches(*function, pattern))
			continue;
		if (((*function)->flags & (FUNCTION_ROOT | FUNCTION_BURST)) == FUNCTION_ROOT)
			return ANSWER_MEASURED;
		answer = ANSWER_POOR;
	}
	return answer;
}

/* Estimates what was not measured. */
static bool forest_complete(struct forest *forest, struct analysis *analysis, struct error *err)
{
	AUTO_VEC struct strings wanted = { 0 };
	AUTO_VEC struct strings required = { 0 };
	size_t measured = forest->trees.count;

	vec_each(&analysis->query->functions, pattern) {
		enum answer answer = pattern_answer(forest, analysis, *pattern);

		if (answer != ANSWER_MEASURED)
			vec_push(&wanted, *pattern);
		if (answer == ANSWER_NONE)
			vec_push(&required, *pattern);
	}
	if (!wanted.count)
		return true;
	if (forest->singles)
		return functions_check(&analysis->tables->functions, analysis_label(analysis), err);
	if (!forest_estimate(forest, analysis, &wanted, &required, err))
		return false;
	if (measured)
		kinds_add(&analysis->result.kinds, kind_with(PROPERTY_NESTS));
	return true;
}

static void methods_note(const struct forest *forest, struct analysis *analysis,
			 struct probe_lists *lists)
{
	const struct text *estimated = NULL;
	bool measured = !forest->trees.count, unsettled = false;

	vec_each(&forest->trees, entry) {
		measured |= !(*entry)->merged.sampled;
		unsettled |= (*entry)->merged.unsettled_calls &&
			     (forest->singles ||
			      (*entry)->merged.unsettled_calls == (*entry)->merged.root.calls);
		if ((*entry)->merged.sampled)
			estimated = estimated ?: (*entry)->merged.root.key.name;
	}
	if (measured)
		probe_lists_make(lists, analysis);
	if (measured && forest->trees.count)
		search_note(analysis);
	if (unsettled)
		roughness_note(analysis);
	if (measured)
		overcorrection_note(analysis);
	if (estimated)
		analysis_note(
			analysis,
			"An estimate has no call counts, and misses what is brief or inlined. To "
			"measure it: krec -f %s -- COMMAND",
			estimated->bytes);
}

static void forest_print_text(const struct tree_view *view, size_t shown, const struct query *query,
			      struct document *doc)
{
	const struct forest *forest = view->forest;

	for (size_t i = 0; i < shown; i++) {
		const struct function_tree *entry = forest->trees.items[i];

		if (i)
			document_gap(doc);
		if (entry->singles.count)
			singles_print(view, entry, doc);
		else
			function_tree_print(view, entry, doc);
	}
	if (shown < forest->trees.count) {
		document_gap(doc);
		document_line(doc, STYLE_PLAIN, "(%s more tree%s; -n 0 shows all)",
			      count_format(forest->trees.count - shown).text,
			      plural(forest->trees.count - shown));
	}
	for (size_t i = 0; !shown && i < query->functions.count; i++)
		document_line(doc, STYLE_PLAIN, "No calls of %s.", query->functions.items[i]);
}

static void forest_print(const struct tree_view *view, const struct probe_lists *lists,
			 const struct query *query, struct document *doc)
{
	const struct forest *forest = view->forest;
	size_t limit = query_row_limit(query, query->interval_ns ? SIZE_MAX : DEFAULT_TREES);
	size_t shown = MIN(forest->trees.count, limit);
	AUTO_TABLE struct table table = { 0 };

	forest_print_text(view, shown, query, doc);
	trees_add_columns(view, &table);
	for (size_t i = 0; i < shown; i++)
		function_tree_add_rows(view, forest->trees.items[i], &table);
	document_table(doc, &table, NULL, FOR_CSV);
	document_open_array(doc, "trees");
	for (size_t i = 0; i < shown; i++)
		function_tree_write(view, forest->trees.items[i], doc);
	document_close_array(doc);
	document_number(doc, "omitted_trees", forest->trees.count - shown);
	document_strings(doc, "never_fired", &lists->never_fired);
	document_strings(doc, "missed_exits", &lists->missed_exits);
	document_strings(doc, "not_probed", &lists->not_probed);
}

static bool args_check(const struct stacktimes_args *args, const struct query *query,
		       struct error *err)
{
	bool singles = args->singles || args->slowest;

	if (!query->functions.count && (singles || args->sampled || args->depth || args->errors ||
					args->callers || query->by.count || query->interval_ns))
		return fail(err, ERR_USAGE,
			    "say which function, with -f FUNC; without any options, "
			    "stacktimes lists those on offer");
	if (singles + args->errors + args->callers > 1)
		return fail(err, ERR_USAGE, "choose one of -s, --errors and --callers");
	if (args->errors && args->sampled)
		return fail(err, ERR_USAGE,
			    "samples hold no return values; drop --errors or --sampled");
	if (singles && args->sampled)
		return fail(err, ERR_USAGE, "samples hold no single calls; drop -s or --sampled");
	if (singles && query->csv)
		return fail(
			err, ERR_USAGE,
			"single calls do not fit CSV; use --json, or `kanalyze list -k call --csv`");
	return true;
}

static bool stacktimes_run(struct analysis *analysis, void *context, struct document *doc,
			   struct error *err)
{
	const struct stacktimes_args *args = context;
	const struct query *query = analysis->query;
	AUTO(probe_lists_release) struct probe_lists lists = { 0 };
	AUTO_FOREST struct forest forest = { 0 };
	struct tree_view view = { &forest,
				  UINT64_MAX,
				  args->waits,
				  .raw = args->raw,
				  .whole = query->rows.given,
				  .most_rows = query->rows.given ? query->rows.count
								 : DEFAULT_TREE_ROWS };
	enum tree_order order;

	if (!args_check(args, query, err))
		return false;
	if (!query->functions.count)
		return offer_report(analysis, args->raw, doc, err);
	if (!tree_order_parse(query->sort, &order, err) ||
	    (args->depth && !count_parse(args->depth, &view.depth, err)))
		return false;
	if (args->errors)
		return errors_report(analysis, view.depth, doc, err);
	if (args->callers)
		return callers_report(analysis, view.depth, args->sampled, doc, err);
	forest_init(&forest, query);
	forest.singles = args->singles ?: args->slowest;
	forest.slowest = args->slowest;
	if ((!args->sampled && !forest_measure(&forest, analysis, err)) ||
	    !forest_complete(&forest, analysis, err))
		return false;
	/* In JSON and CSV, `total_ns` is as measured, and so is the order. */
	bool raw_order = args->raw || !document_is_for(doc, FOR_PEOPLE);

	forest_finish(&forest, raw_order);
	vec_each(&forest.trees, entry)
		call_tree_sort(&(*entry)->merged.root, order, raw_order);
	methods_note(&forest, analysis, &lists);
	view.duration_ns = result_duration_ns(&analysis->result);
	document_begin(doc);
	forest_print(&view, &lists, query, doc);
	report_end(analysis, doc);
	return true;
}

static const struct option_spec options[] = {
	{ "single", 's', "N", "show N single calls, step by step",
	  INTO_AS(option_positive, struct stacktimes_args, singles) },
	{ "slowest", 0, NULL, "with -s, the slowest calls in place of the first",
	  INTO(struct stacktimes_args, slowest) },
	{ "depth", 0, "N", "show only N levels of the merged tree",
	  INTO(struct stacktimes_args, depth) },
	{ "errors", 0, NULL, "for failing calls, the path down to where the error began",
	  INTO(struct stacktimes_args, errors) },
	{ "callers", 0, NULL, "who calls FUNC; record it with krec --stacks",
	  INTO(struct stacktimes_args, callers) },
	{ "raw", 0, NULL, "times as measured, with the cost of the probes",
	  INTO(struct stacktimes_args, raw) },
	{ "waits", 0, NULL, "a row for every wait and interrupt, however small",
	  INTO(struct stacktimes_args, waits) },
	{ "sampled", 0, NULL, "estimate from samples and waits, even if FUNC was measured",
	  INTO(struct stacktimes_args, sampled) },
	{ 0 },
};

const struct command stacktimes_command = {
	.name = "stacktimes",
	.summary = "the call tree under a function, with the time in each",
	.details =
		"Without -f, it lists the functions on offer. Where FUNC was not probed, the tree\n"
		"is an estimate from samples and waits. --by gives a tree for each group, and -n\n"
		"limits how many, and in text their rows. --sort orders siblings by total, self,\n"
		"calls, name or order.",
	.examples = EXAMPLES("kanalyze stacktimes msg.krec -f do_msgrcv",
			     "kanalyze stacktimes msg.krec -f do_msgrcv -s 3 --slowest",
			     "kanalyze stacktimes msg.krec -f do_msgrcv --by ret",
			     "kanalyze stacktimes msg.krec -f do_msgrcv --errors",
			     "kanalyze stacktimes boot.krec"),
	.shared = (TAKES_SPANS & ~TAKES_KINDS) | TAKES_BY | TAKES_INTERVAL | TAKES_TABLE,
	.default_kinds = "call",
	.options = options,
	.args_bytes = sizeof(struct stacktimes_args),
	.sort_columns = "total self calls name order",
	.run = stacktimes_run,
};
