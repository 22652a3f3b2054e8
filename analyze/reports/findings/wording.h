// SPDX-License-Identifier: GPL-2.0-or-later
/* The title and text of one cause, as they are being written. */
#pragma once

#include "analyze/reports/findings/finding.h"
#include "analyze/reports/findings/phrases.h"
#include <inttypes.h>

struct wording {
	const struct diagnosis *diagnosis;
	const struct ledger_cause *cause;
	struct buffer title, text;
};

static inline const char *subject_or(const struct wording *wording, const char *otherwise)
{
	return name_or(wording->cause->subject, otherwise);
}

static inline void victims_title(struct wording *wording, const char *before, const char *after)
{
	buffer_add_string(&wording->title, before);
	threads_phrase(&wording->title, &wording->cause->victims, false);
	buffer_add_string(&wording->title, after);
}

static inline void path_say(struct wording *wording, const char *lead)
{
	AUTO_BUFFER struct buffer path = { 0 };

	stacks_phrase(&path, &wording->cause->stacks);
	if (path.count)
		buffer_printf(&wording->text, " %s %s.", lead, buffer_string(&path));
}

/* shortages.c */
void memory_shortage_word(struct wording *wording);
void dirty_word(struct wording *wording);
void io_limit_word(struct wording *wording);
void network_word(struct wording *wording);
