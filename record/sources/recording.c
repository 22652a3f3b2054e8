// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/recording.h"

#include <signal.h>
#include <stdarg.h>

#include "base/units.h"

void recording_note(struct recording *recording, const struct event *note)
{
	drain_note(recording->drain, note);
}

#define FORMAT_INTO(array, format) \
	do { \
		va_list arguments; \
		va_start(arguments, format); \
		vsnprintf(array, sizeof(array), format, arguments); \
		va_end(arguments); \
	} while (0)

void recording_fact(struct recording *recording, const char *key, const char *format, ...)
{
	char value[1024];

	FORMAT_INTO(value, format);
	recording_note(recording, NOTE(fact, .key = NOTE_TEXT(key), .value = NOTE_TEXT(value)));
}

void recording_lose(struct recording *recording, enum source_id source, enum loss_cause cause,
		    u64 count, u64 from_ns)
{
	if (count)
		drain_note_at(recording->drain,
			      NOTE(loss, .source = NOTE_TEXT(source_name(source)), .cause = cause,
				   .count = count, .duration_ns = clock_now_ns() - from_ns),
			      from_ns);
}

void recording_note_coverage(struct recording *recording, const struct source_use *use)
{
	recording_note(recording, NOTE(coverage, .source = NOTE_TEXT(source_name(use->source->id)),
				       .live = use->on, .threshold_ns = use->threshold_ns,
				       .one_in = use->one_in, .note = NOTE_TEXT(use->note)));
}

void recording_cover(struct recording *recording, enum source_id source, const char *format, ...)
{
	struct source_use *use = sources_find(&recording->sources, source);
	char note[2048];

	FORMAT_INTO(note, format);
	free(use->note);
	use->note = xstrdup(note);
	if (recording->start_ns)
		recording_note_coverage(recording, use);
}

void recording_observe(struct recording *recording, struct observer observer)
{
	vec_push(&recording->observers, observer);
}

const struct kallsyms *recording_kallsyms(struct recording *recording)
{
	return kallsyms_once_get(&recording->kallsyms);
}

bool recording_interrupted(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}
