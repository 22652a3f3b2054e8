// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/summary.h"
#include "analyze/query/command.h"
#include "analyze/query/trust.h"
#include "analyze/reports/explain/critical_path.h"
#include "analyze/reports/explain/slowest.h"
#include "base/units.h"

#define DEFAULT_CAUSES 10

struct explain_args {
	struct numbers tids;
};

static const struct option_spec options[] = {
	{ "tid", 't', "TIDS", "follow the chain behind these threads' time",
	  INTO(struct explain_args, tids) },
	{ 0 },
};

static void bearer_print(const struct query *query, const struct chains *chains, size_t number,
			 size_t tids, struct document *doc)
{
	const struct chain *chain = chains->items[number];
	AUTO_BUFFER struct buffer subject = { 0 };

	if (kinds_count(query->kinds))
		buffer_printf(&subject, "%s %s span%s", count_format(chain->spans).text,
			      kinds_format(query->kinds).text, plural(chain->spans));
	else
		buffer_add_string(&subject, tids > 1 ? "these threads" : "this thread");
	if (chains->count > 1)
		buffer_printf(&subject, " (%s, from %.3f s)", name_or(chain->who->comm, "unnamed"),
			      (double)chain->time_ns / NS_PER_S);
	chain_print(chain, number ? NULL : "chain", buffer_string(&subject),
		    query_row_limit(query, DEFAULT_CAUSES), doc);
}

static bool threads_explain(struct analysis *analysis, const struct numbers *tids,
			    struct document *doc, struct error *err)
{
	const struct query *query = analysis->query;
	const bool has_kinds = kinds_count(query->kinds);
	const struct kinds unbound = kinds_without(query->kinds, PROPERTY_THREAD_BOUND);
	AUTO(chains_release) struct chains chains = { 0 };

	if (kinds_count(unbound))
		return fail(err, ERR_USAGE,
			    "-t follows a thread's own time, and %s spans are not that; drop -t",
			    kinds_format(unbound).text);
	/* Without -k, all of a thread's time is asked about. */
	analysis->selector.defaults[DEFAULT_IDLE] &= has_kinds;
	if (!chains_collect(&chains, analysis,
			    &(struct chain_request){ has_kinds ? query->kinds
							       : kinds_with(STATE_PROPERTIES),
						     tids, 0 },
			    err))
		return false;
	if (!chains.count)
		return fail(
			err, ERR_FAILED,
			"that thread has no such span in %s; `kanalyze top -k offcpu --by tid,comm --idle` lists the threads",
			analysis_label(analysis));
	if (chains.count > 1)
		analysis_note(
			analysis,
			"Threads of %zu processes had this id in turn, and each is explained apart; --time chooses one.",
			chains.count);
	document_begin(doc);
	bearer_print(query, &chains, 0, tids->count, doc);
	document_open_array(doc, "later_chains");
	for (size_t i = 1; i < chains.count; i++) {
		document_gap(doc);
		bearer_print(query, &chains, i, tids->count, doc);
	}
	document_close_array(doc);
	chains_print_ends(&chains, query_row_limit(query, DEFAULT_CAUSES), doc);
	report_end(analysis, doc);
	return true;
}

static bool slowest_explain(struct analysis *analysis, struct document *doc, struct error *err)
{
	const struct query *query = analysis->query;
	AUTO_CONTRAST struct contrast contrast = { 0 };
	AUTO(chains_release) struct chains chains = { 0 };

	if (!contrast_collect(&contrast, analysis, err))
		return false;
	AUTO_CAUSES struct causes causes = causes_find(&contrast);
	/* With too few to tell slow from typical, each is worth following. */
	struct chain_request request = { query->kinds, &(struct numbers){ 0 },
					 contrast.spans[COHORT_SLOW]
						 ? contrast.measured_from_ns[COHORT_SLOW]
						 : 0 };
	bool followed = kinds_are(query->kinds, PROPERTY_THREAD_BOUND) && !query->csv &&
			kinds_any(result_kinds(&analysis->result), PROPERTY_BLOCKED);

	if (followed && !chains_collect(&chains, analysis, &request, err))
		return false;
	tallies_add(&analysis->result.tallies, "Left out as partial, broken or slowed by a burst",
		    contrast.left_out);
	document_begin(doc);
	contrast_print(&contrast, &causes, query, doc);
	vec_each(&chains, chain) {
		AUTO_FREE char *subject =
			xasprintf("%s%s span%s", request.min_ns ? "the slowest " : "",
				  count_format((*chain)->spans).text, plural((*chain)->spans));

		document_gap(doc);
		chain_print(*chain, "chain", subject, query_row_limit(query, DEFAULT_CAUSES), doc);
	}
	report_end(analysis, doc);
	return true;
}

static bool explain_run(struct analysis *analysis, void *args, struct document *doc,
			struct error *err)
{
	const struct numbers *tids = &((const struct explain_args *)args)->tids;
	struct kinds kinds = analysis->query->kinds;

	if (!kinds_count(kinds) && !tids->count)
		return fail(
			err, ERR_USAGE,
			"say what to explain, with -t TID, -k KIND or -f FUNC\nThe kinds are %s",
			kinds_format(kinds_all(kinds.schema)).text);
	if (kinds_any(kinds, PROPERTY_SAMPLE))
		return fail(
			err, ERR_USAGE,
			"samples all last one period, so none is slow; `kanalyze top -k cpu` shows where they fall");
	marks_note(analysis);
	return tids->count ? threads_explain(analysis, tids, doc, err)
			   : slowest_explain(analysis, doc, err);
}

static void explain_args_release(void *args)
{
	vec_release(&((struct explain_args *)args)->tids);
}

const struct command explain_command = {
	.name = "explain",
	.summary = "why the slow ones are slow",
	.details =
		"It compares the slowest 1% with the middle half, and ranks what sets them apart:\n"
		"a function beneath, a wait, an interrupt, a task, a CPU, a size. Then, or\n"
		"with -t, it follows each wait to the thread, lock or disk request behind it.",
	.examples = EXAMPLES("kanalyze explain msg.krec -f do_msgrcv",
			     "kanalyze explain app.krec -t 4021",
			     "kanalyze explain boot.krec -k io --json"),
	.shared = TAKES_SPANS | TAKES_IDLE | TAKES_ROWS | TAKES_JSON | TAKES_CSV,
	.kinds_optional = true,
	.options = options,
	.args_bytes = sizeof(struct explain_args),
	.args_release = explain_args_release,
	.run = explain_run,
};
