// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of a run of krec that sources may use. */
#pragma once

#include "base/units.h"
#include "model/fields.h"
#include "record/console.h"
#include "record/output/pipeline.h"
#include "record/scope/scope.h"
#include "record/sources/arguments/requests.h"
#include "record/sources/source.h"

struct recording {
	struct scope scope;
	struct source_uses sources;
	struct console console;
	struct loader loader;
	struct rings rings;
	u64 start_ns; /* 0 until the capture starts */
	bool verbose;
	bool without_args; /* COMMAND's arguments stay out of the facts too */
	/* The options that the sources `calls` and `events` share. */
	const char *list;
	bool takes_stacks;
	struct argument_requests arguments;

	/* Sources reach these through the functions below. */
	struct drain *drain;
	struct kallsyms_once kallsyms;
	struct observers observers;
	VEC(struct event *) early_notes; /* until there is a drain; they own their strings */
};

extern const struct option_spec recording_options[];

/* From `attach` on, any thread may add a NOTE() or a fact. Before that, only the main one. */
void recording_note(struct recording *recording, const struct event *note);
void recording_fact(struct recording *recording, const char *key, const char *format, ...)
	PRINTF_LIKE(3, 4);

void recording_declare_field(struct recording *recording, const char *kind, const char *name,
			     enum value_type type, const char *summary);

/* Counts events that went missing between @from_ns and now. */
void recording_lose(struct recording *recording, enum source_id source, enum loss_cause cause,
		    u64 count, u64 from_ns);

/* Says in the source's coverage what it cannot see. It replaces what was said before. */
void recording_cover(struct recording *recording, enum source_id source, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Passes the notes that were made before there was a drain to it, or drops them if there is none.
 */
void recording_flush_notes(struct recording *recording);

/* Until the capture starts. */
void recording_observe(struct recording *recording, struct observer observer);

/* Read on first use. Any thread may ask. */
const struct kallsyms *recording_kallsyms(struct recording *recording);

/* Whether SIGINT or SIGTERM is waiting, so that a slow step can give up. */
bool recording_interrupted(void);

/* Notes the coverage of @use as it now is. */
void recording_note_coverage(struct recording *recording, const struct source_use *use);

/* Tells the user how far the slow detaching of `total` probes has come, once it has taken a while.
 */
struct detach_progress {
	struct console *console;
	u64 start_ns, total;
	bool has_spoken;
};

void detach_progress_show(struct detach_progress *progress, u64 left);
