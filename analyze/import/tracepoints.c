// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/tracepoints.h"

#include "base/options.h"

#define MOST_ARGUMENTS 64

enum meaning {
	MEANS_NOTHING_MORE,
	MEANS_SWITCH,
	MEANS_WAKEUP,
	MEANS_REQUEST,
};

struct tracepoint {
	const struct event_info *info; /* NULL if it could not be declared */
	enum meaning meaning;
	enum request_stage stage;
	size_t count;
	const struct tep_format_field *arguments[MOST_ARGUMENTS];
};

static void meaning_find(struct tracepoint *tracepoint, const char *name)
{
	static const struct {
		const char *name;
		enum meaning meaning;
		enum request_stage stage;
	} meanings[] = {
		{ "sched:sched_switch", MEANS_SWITCH },
		{ "sched:sched_waking", MEANS_WAKEUP },
		{ "sched:sched_wakeup", MEANS_WAKEUP },
		{ "sched:sched_wakeup_new", MEANS_WAKEUP },
		{ "block:block_getrq", MEANS_REQUEST, STAGE_GET },
		{ "block:block_bio_frontmerge", MEANS_REQUEST, STAGE_FRONT_MERGE },
		{ "block:block_rq_insert", MEANS_REQUEST, STAGE_INSERT },
		{ "block:block_rq_issue", MEANS_REQUEST, STAGE_ISSUE },
		{ "block:block_rq_requeue", MEANS_REQUEST, STAGE_REQUEUE },
		{ "block:block_rq_complete", MEANS_REQUEST, STAGE_COMPLETE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (!strcmp(name, meanings[i].name)) {
			tracepoint->meaning = meanings[i].meaning;
			tracepoint->stage = meanings[i].stage;
		}
}

/* Other arrays are only in the line. */
static enum column_type column_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	    !strstr(field->type, "unsigned"))
		return COLUMN_TEXT;
	if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) ||
	    field->size > (int)sizeof(u64))
		return COLUMN_NONE;
	return field->flags & TEP_FIELD_IS_SIGNED ? COLUMN_SINT : COLUMN_UINT;
}

static struct tracepoint *tracepoint_new(struct tracepoints *tracepoints, struct import *import,
					 const struct tep_event *event)
{
	struct tracepoint *tracepoint = xcalloc(1, sizeof(*tracepoint));
	AUTO_FREE char *name = xasprintf("%s:%s", event->system, event->name);
	AUTO_LIST struct strings field_names = { 0 };
	struct declaration declaration = { name, "a hit of this tracepoint",
					   "time,comm,tid,cpu,args" };

	vec_push(&declaration.fields, (struct declared_field){ "args", COLUMN_TEXT });
	for (const struct tep_format_field *field = event->format.fields;
	     field && tracepoint->count < MOST_ARGUMENTS; field = field->next) {
		if (!column_of(field))
			continue;
		vec_push(&field_names, xasprintf(ARGUMENT_PREFIX "%.100s", field->name));
		vec_push(&declaration.fields,
			 (struct declared_field){ vec_last(&field_names), column_of(field),
						  field->type });
		tracepoint->arguments[tracepoint->count++] = field;
	}
	tracepoint->info = kind_declare(&tracepoints->extensions, import, &declaration);
	vec_release(&declaration.fields);
	meaning_find(tracepoint, name);
	map_add(&tracepoints->known, (u32)event->id, tracepoint);
	return tracepoint;
}

static void hit_add(const struct tracepoint *tracepoint, struct import *import,
		    const struct hit *hit, u32 task)
{
	struct any_event event;
	union cell *cell = &event.cells[FIRST_DECLARED_CELL];

	declared_event_start(&event, tracepoint->info, task, hit->stack);
	cell++->name = import_is_survey(import) ? NULL : hit_line(hit, &import->names);
	for (size_t i = 0; i < tracepoint->count; i++, cell++) {
		const struct tep_format_field *field = tracepoint->arguments[i];

		if (tracepoint->info->columns[cell - event.cells].type == COLUMN_TEXT) {
			const struct cursor string = hit_string(hit, field);

			cell->name = text_intern(&import->names, string.at, cursor_left(&string));
		} else {
			cell->number = hit_number(hit, field);
		}
	}
	import_add(import, SOURCE_events, &event.head);
	event_drop(&event.head);
}

/* As in "FWFSM": a flush first, the operation, and flags. */
static void rwbs_parse(struct cursor rwbs, struct request_step *step)
{
	static const char operations[] = {
		[IO_READ] = 'R', [IO_WRITE] = 'W', [IO_FLUSH] = 'F', [IO_DISCARD] = 'D'
	};

	if (cursor_left(&rwbs) > 1 && rwbs.at[0] == 'F' && strchr("RWFDN", rwbs.at[1])) {
		step->flags |= IO_PREFLUSH;
		cursor_byte(&rwbs);
	}

	const char *operation = memchr(operations, cursor_byte(&rwbs), sizeof(operations));

	step->op = operation ? (enum io_op)(operation - operations) : IO_OTHER;
	for (u8 letter; (letter = cursor_byte(&rwbs));)
		step->flags |= (letter == 'F' ? IO_FUA : 0) | (letter == 'A' ? IO_READAHEAD : 0) |
			       (letter == 'S' ? IO_SYNC : 0) | (letter == 'M' ? IO_META : 0);
}

static void request_convert(struct tracepoints *tracepoints, struct import *import,
			    const struct hit *hit, enum request_stage stage, u32 task)
{
	struct request_step step = { stage,
				     task,
				     hit->stack,
				     hit_number_called(hit, "dev"),
				     hit_number_called(hit, "sector"),
				     hit_number_called(hit, "nr_sector") * SECTOR_BYTES,
				     .error = (u32)llabs(
					     (s32)(hit_number_called(hit, "error")
							   ?: hit_number_called(hit, "errors"))) };

	rwbs_parse(hit_string_called(hit, "rwbs"), &step);
	requests_step(&tracepoints->requests, import, step);
}

void tracepoints_convert(struct tracepoints *tracepoints, struct import *import,
			 const struct hit *hit)
{
	const struct tracepoint *tracepoint =
		map_get(&tracepoints->known, (u32)hit->event->id)
			?: tracepoint_new(tracepoints, import, hit->event);
	const u32 task = thread_key(&tracepoints->threads, import, hit->thread);

	if (tracepoint->info)
		hit_add(tracepoint, import, hit, task);
	else
		import_leave_out(import, "tracepoints beyond the most that a capture can hold");
	if (tracepoint->meaning == MEANS_SWITCH)
		scheduling_switch(&tracepoints->scheduling, &tracepoints->threads, import, hit);
	else if (tracepoint->meaning == MEANS_WAKEUP)
		scheduling_wake(&tracepoints->scheduling, &tracepoints->threads, import, hit);
	else if (tracepoint->meaning == MEANS_REQUEST)
		request_convert(tracepoints, import, hit, tracepoint->stage, task);
}

void tracepoints_init(struct tracepoints *tracepoints)
{
	pthread_mutex_init(&tracepoints->extensions.lock, NULL);
	tep_set_loglevel(TEP_LOG_NONE);
}

void tracepoints_finish(struct tracepoints *tracepoints, struct import *import)
{
	scheduling_finish(&tracepoints->scheduling, import);
	requests_finish(&tracepoints->requests, import);
	threads_release(&tracepoints->threads);
}

void tracepoints_release(struct tracepoints *tracepoints)
{
	requests_release(&tracepoints->requests);
	map_release_values(&tracepoints->known);
	extensions_release(&tracepoints->extensions);
}
