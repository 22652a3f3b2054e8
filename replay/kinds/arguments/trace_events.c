// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/arguments/trace_events.h"

#include <endian.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <traceevent/event-parse.h>

#include "base/cursor.h"
#include "base/map.h"
#include "model/event.h"
#include "replay/kinds/arguments/printer.h"

/* A format can ask for more of an array than one record has. */
#define PADDING_BYTES 256

struct trace_events {
	struct map known; /* of struct tep_event, by id */
	struct trace_seq line;
	struct buffer record;
};

static struct trace_events *trace_events_new(void)
{
	struct trace_events *events = xcalloc(1, sizeof(*events));

	tep_set_loglevel(TEP_LOG_NONE);
	trace_seq_init(&events->line);
	return events;
}

/* Each has a handle of its own, in which it has the id 0 that every record has. */
static struct tep_event *format_parse(struct cursor text)
{
	struct tep_handle *handle = tep_alloc();
	struct tep_event *event = NULL;

	tep_set_long_size(handle, sizeof(u64));
	tep_set_file_bigendian(handle, TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(handle, tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	return tep_parse_format(handle, &event, (const char *)text.at, cursor_left(&text),
				"krec") ||
			       !event || event->flags & TEP_EVENT_FL_FAILED
		       ? NULL
		       : event;
}

static void number_put(struct buffer *record, size_t offset, size_t size_bytes, u64 number)
{
	number = htole64(number);
	memcpy(record->items + offset, &number, MIN(size_bytes, sizeof(number)));
}

static void field_fill(struct buffer *record, const struct tep_format_field *field,
		       struct cursor *values)
{
	const size_t offset = (size_t)field->offset, size_bytes = (size_t)field->size;
	const size_t step = field->flags & TEP_FIELD_IS_ARRAY && field->elementsize
				    ? field->elementsize
				    : size_bytes;

	if (!cursor_varint(values)) {
		for (size_t done = 0; done < size_bytes; done += step) {
			if (done)
				cursor_varint(values);
			number_put(record, offset + done, step, cursor_varint(values));
		}
		return;
	}
	const struct cursor text = cursor_sized(values);

	if (!(field->flags & TEP_FIELD_IS_DYNAMIC)) {
		memcpy(record->items + offset, text.at, MIN(cursor_left(&text), size_bytes));
		return;
	}
	number_put(record, offset, sizeof(u32), cursor_left(&text) << 16 | record->count);
	buffer_add(record, text.at, cursor_left(&text));
	buffer_add_byte(record, 0);
}

static void record_make(struct buffer *record, const struct tep_event *event, struct cursor *values)
{
	record->count = 0;
	vec_extend(record, sizeof(u64));
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next)
		vec_extend(record, (size_t)field->offset + (size_t)field->size + sizeof(u64));
	for (const struct tep_format_field *field = event->format.fields; field;
	     field = field->next)
		field_fill(record, field, values);
	vec_extend(record, record->count + PADDING_BYTES);
}

static bool trace_events_print(struct trace_events *events, struct cursor request,
			       struct buffer *out)
{
	const u64 id = cursor_varint(&request);
	const struct cursor text = cursor_sized(&request);
	struct tep_event *event = map_get(&events->known, id);

	if (!event && (event = format_parse(text)))
		map_add(&events->known, id, event);
	if (!event)
		return false;
	record_make(&events->record, event, &request);
	trace_seq_reset(&events->line);
	tep_print_event(event->tep, &events->line,
			&(struct tep_record){ .data = events->record.items,
					      .size = (int)events->record.count },
			"%s", TEP_PRINT_INFO);
	while (events->line.len && events->line.buffer[events->line.len - 1] == '\n')
		events->line.len--;
	buffer_add(out, events->line.buffer, events->line.len);
	return !request.failed && !(event->flags & TEP_EVENT_FL_FAILED);
}

void trace_events_serve(int socket)
{
	struct trace_events *events = trace_events_new();
	struct buffer request = { 0 }, reply = { 0 };

	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	prctl(PR_SET_DUMPABLE, 0);
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	for (; printer_receive(STDIN_FILENO, -1, &request); request.count = reply.count = 0) {
		bool good = trace_events_print(events, cursor_over(request.items, request.count),
					       &reply);

		reply.count = MIN(reply.count, TEXT_MAX_BYTES + 1);
		buffer_add_byte(&reply, good);
		send(STDIN_FILENO, reply.items, reply.count, MSG_NOSIGNAL);
	}
	_exit(0);
}
