// SPDX-License-Identifier: GPL-2.0-or-later
/* What a reader should look at first, for the terminal and for the page. */
#pragma once

#include "analyze/aggregate/scene.h"
#include "analyze/query/analysis.h"

enum severity {
	SEVERITY_PROBLEM,
	SEVERITY_NOTE,
	SEVERITY_FINE, /* only the page shows these */
};

/* It owns its strings, which hold names from a capture and are not escaped. */
struct finding {
	enum severity severity;
	const char *type, *section; /* the second is that of the page */
	char *title, *command;
	struct buffer text;
	bool comes_first, comes_last; /* among those of its severity */
	size_t order;

	/* Of a cause that held threads up. */
	u64 cost_ns, episodes, longest_ns, longest_time_ns;

	/* For the page: when it was at its worst, or an empty range; and who did what then. */
	struct time_range worst;
	struct scene scene;
};

struct findings {
	VEC_MEMBERS(struct finding);
	const struct query *query;
	bool takes_scenes;
	bool matched; /* some span was left by the user's filters */
};

/* The result is good until the next is added. */
struct finding *finding_add(struct findings *findings, enum severity severity, const char *type,
			    const char *section, const char *title, ...) PRINTF_LIKE(5, 6);

/* Adds a sentence to its text. */
void finding_say(struct finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * `kanalyze COMMAND CAPTURES OPTIONS`, for a shell. It has the --time and filters of @query if
 * @window is not NULL, which is then where that --time lies. The caller frees it.
 */
char *command_line(const struct query *query, const char *command, const char *options,
		   const struct time_range *window);

/* What held threads up. It takes two passes. */
bool findings_add_causes(struct findings *findings, struct analysis *analysis, struct error *err);

/* OOM kills, overflows of accept queues, and drops. */
struct diagnosis;
void findings_add_incidents(struct findings *findings, const struct diagnosis *diagnosis);
/* Loss, alignment, disks and the hottest function. It takes a pass, which also feeds @ranking, if
 * any. */
struct process_ranking;
bool findings_add_machine(struct findings *findings, struct analysis *analysis,
			  struct process_ranking *ranking, struct error *err);

/* Moves those of @later to the end. */
void findings_append(struct findings *findings, struct findings *later);

/* Puts them in order. Returns the sentence that stands in for a problem, or NULL if there is one.
 */
const char *findings_settle(struct findings *findings);
void findings_release(struct findings *findings);
