// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/recording.h"

#include <signal.h>
#include <stdarg.h>

#include "base/units.h"

#define DETACH_QUIET_NS NS_PER_S

const struct option_spec recording_options[] = {
	{ "args", 0, NULL, "record the arguments of each call of FUNC",
	  INTO(struct recording, arguments.all) },
	{ "arg", 0, "NAME=EXPR",
	  "record a value at each call of FUNC or hit of a USDT probe: 'inode=file->f_inode->i_ino', 'name=str(arg0)'; repeatable",
	  INTO_AS(option_argument_request, struct recording, arguments) },
	{ "stacks", 0, NULL,
	  "take the kernel and user stack at each call of FUNC, and at each named event",
	  INTO(struct recording, takes_stacks) },
	{ "list", 0, "GLOB",
	  "show the functions that can be probed, or the tracepoints or USDT probes with their fields; record nothing",
	  INTO(struct recording, list) },
	{ 0 },
};

#define note_each_text(note, text) \
	for (union cell *text = event_cells(note); \
	     (text) < event_cells(note) + event_info(note)->column_count; (text)++) \
		if (event_info(note)->text_columns >> ((text)-event_cells(note)) & 1 && \
		    (text)->name)

void recording_note(struct recording *recording, const struct event *note)
{
	if (recording->drain)
		return drain_note(recording->drain, note);
	struct event *copy = xmemdup(note, event_size(note));

	note_each_text(copy, text) text->name = xstrdup(text->name);
	vec_push(&recording->early_notes, copy);
}

void recording_flush_notes(struct recording *recording)
{
	vec_each(&recording->early_notes, note) {
		if (recording->drain)
			drain_note(recording->drain, *note);
		note_each_text(*note, text) free(text->name);
		free(*note);
	}
	vec_release(&recording->early_notes);
}

void recording_declare_field(struct recording *recording, const char *kind, const char *name,
			     enum value_type type, const char *summary)
{
	recording_note(recording, NOTE(kind_field, .kind = NOTE_TEXT(kind), .name = NOTE_TEXT(name),
				       .type = type, .summary = NOTE_TEXT(summary)));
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

void detach_progress_show(struct detach_progress *progress, u64 left)
{
	const u64 taken_ns = clock_now_ns() - progress->start_ns;

	if (taken_ns < DETACH_QUIET_NS || !left)
		return;
	if (!TAKE_LEAVING(progress->has_spoken, true))
		console_inform(
			progress->console,
			"the capture is complete; detaching the probes will take about %s more",
			duration_format(taken_ns / (progress->total - left) * left).text);
	console_status(progress->console, "detaching probes: %d%%",
		       (int)(100 - 100 * left / progress->total));
}
