// SPDX-License-Identifier: GPL-2.0-or-later
/* One reading of every input. A report describes a pass and receives its spans; it may run several.
 */
#pragma once

#include "analyze/query/analysis.h"
#include "replay/adoption.h"

/* How an aggregate is filled on several threads. Each fills a part, with tables of its own. */
struct parts {
	void *(*make)(const void *whole); /* an empty one, set up alike */
	/* The parts come in the order of their spans. Afterwards @part is only freed. */
	void (*merge)(void *whole, void *part, struct adoption *adoption);
	void (*free)(void *part);
};

struct pass {
	struct kinds kinds;
	struct field_set fields; /* those that `span` reads: replay may skip the work for others */
	void *context;
	void (*span)(void *context, const struct span *span);

	/* Optional. It is called whenever reading may have to wait; false ends the pass. */
	bool (*pause)(void *context);

	/* Optional, and as in struct replay_consumer. */
	void (*reading)(void *context, const struct reading *reading);
	void (*missing)(void *context, const struct missing *missing);
	void (*thread)(void *context, const struct identity *who);
	void (*stack)(void *context, struct stack *stack);
	void (*event)(void *context, const struct capture *capture, const struct event *event,
		      bool carried);

	/* Optional, for a pass that takes only spans: `span` and `pause` may then be given a part.
	 */
	const struct parts *parts;

	bool trees, history, stalls; /* as in struct replay_request */
	bool in_order; /* spans must come strictly as they end */
	bool unfiltered; /* neither -f nor the selector applies */
	bool optional; /* it is no failure if the captures lack these kinds or the -f functions */
	bool again; /* another pass may follow, so a pipe must be copied */
	bool operands_apart; /* a capture that two operands lead to is read for each */
};

/* Replays each capture in turn, within --time, and replaces the result of @analysis. */
bool analysis_run(struct analysis *analysis, const struct pass *pass, struct error *err);

/* Adds the kinds that the inputs declare to the schema. Any fault in them is left for a pass. */
void analysis_read_schema(struct analysis *analysis);

/* Fails because @kind was not recorded in @label, for the reason @why, which may be NULL. */
bool kind_absence_fail(const struct kind_info *kind, const char *label, const struct text *why,
		       struct error *err);
