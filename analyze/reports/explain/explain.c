// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/trust.h"
#include "analyze/reports/command.h"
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

static bool threads_explain(struct analysis *analysis, const struct numbers *tids,
			    struct output *out, struct error *err)
{
	const struct query *query = analysis->query;
	const u32 states = KIND_BIT(oncpu) | KIND_BIT(offcpu) | KIND_BIT(runq);
	AUTO_CHAIN struct chain chain = { 0 };

	if (query->kinds & ~CHAIN_KINDS)
		return fail(err, ERR_USAGE,
			    "-t follows a thread's own time, and %s spans are not that; drop -t",
			    kinds_format(query->kinds & ~CHAIN_KINDS).text);
	if (!chain_collect(&chain, analysis,
			   &(struct chain_request){ query->kinds ?: states, tids, 0 }, err))
		return false;
	if (!chain.spans)
		return fail(
			err, ERR_FAILED,
			"that thread has no such span in %s; `kanalyze top -k offcpu --by tid,comm --idle` lists the threads",
			analysis_label(analysis));
	AUTO_FREE char *subject =
		query->kinds ? xasprintf("%s %s span%s", count_format(chain.spans).text,
					 kinds_format(query->kinds).text, plural(chain.spans))
			     : xstrdup(tids->count > 1 ? "these threads" : "this thread");

	report_begin(out);
	chain_print(&chain, subject, query_row_limit(query, DEFAULT_CAUSES), out);
	report_end(analysis, out);
	return true;
}

static bool slowest_explain(struct analysis *analysis, struct output *out, struct error *err)
{
	const struct query *query = analysis->query;
	AUTO_CONTRAST struct contrast contrast = { 0 };
	AUTO_CHAIN struct chain chain = { 0 };

	if (!contrast_collect(&contrast, analysis, err))
		return false;
	AUTO_CAUSES struct causes causes = causes_find(&contrast);
	/* With too few to tell slow from typical, each is worth following. */
	struct chain_request request = { query->kinds, &(struct numbers){ 0 },
					 contrast.spans[COHORT_SLOW] ? contrast.slow_from_ns : 0 };
	bool followed = !(query->kinds & ~CHAIN_KINDS) && out->format != FORMAT_CSV &&
			analysis_recorded_kinds(analysis) & KIND_BIT(offcpu);

	if (followed && !chain_collect(&chain, analysis, &request, err))
		return false;
	analysis_tally(analysis, "Left out as partial, broken or slowed by a burst",
		       contrast.left_out);
	report_begin(out);
	contrast_print(&contrast, &causes, query, out);
	if (chain.spans) {
		AUTO_FREE char *subject =
			xasprintf("%s%s span%s", request.min_ns ? "the slowest " : "",
				  count_format(chain.spans).text, plural(chain.spans));

		if (out->format == FORMAT_TEXT)
			fputc('\n', out->file);
		chain_print(&chain, subject, query_row_limit(query, DEFAULT_CAUSES), out);
	}
	report_end(analysis, out);
	return true;
}

static bool explain_run(struct analysis *analysis, void *args, struct output *out,
			struct error *err)
{
	const struct numbers *tids = &((const struct explain_args *)args)->tids;
	u32 kinds = analysis->query->kinds;

	if (!kinds && !tids->count)
		return fail(
			err, ERR_USAGE,
			"say what to explain, with -t TID, -k KIND or -f FUNC\nThe kinds are %s",
			kinds_format(ALL_KINDS).text);
	if (kinds & KIND_BIT(cpu))
		return fail(
			err, ERR_USAGE,
			"samples all last one period, so none is slow; `kanalyze top -k cpu` shows where they fall");
	return tids->count ? threads_explain(analysis, tids, out, err)
			   : slowest_explain(analysis, out, err);
}

static void explain_args_release(void *args)
{
	vec_release(&((struct explain_args *)args)->tids);
}

static const struct command explain_command = {
	.name = "explain",
	.summary = "why the slow ones are slow",
	.details =
		"It compares the slowest 1% with the middle half, and ranks what sets them apart:\n"
		"a function beneath, a wait, an interrupt, a task, a CPU, a size. Then, or\n"
		"with -t, it follows each wait to the thread, lock or disk request behind it.",
	.examples = EXAMPLES("kanalyze explain msg.krec -f do_msgrcv",
			     "kanalyze explain app.krec -t 4021",
			     "kanalyze explain boot.krec -k io --json"),
	.shared = TAKES_SPANS | TAKES_ROWS | TAKES_JSON | TAKES_CSV,
	.kinds_optional = true,
	.options = options,
	.args_bytes = sizeof(struct explain_args),
	.args_release = explain_args_release,
	.run = explain_run,
};
COMMAND(explain_command);
