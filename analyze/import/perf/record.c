// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/perf/record.h"

#define BRANCH_BYTES 24

/* Older headers lack these. */
#define FORMAT_LOST (1U << 4)
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

#define TRAILER_FIELDS \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static u64 words_in(u64 fields)
{
	return (u64)__builtin_popcountll(fields) * sizeof(u64);
}

static struct cursor last_bytes(struct cursor body, u64 size_bytes)
{
	cursor_take(&body, cursor_left(&body) - MIN(size_bytes, cursor_left(&body)));
	return body;
}

/* perf keeps the id at the same place in the records of all events. */
static struct perf_event *event_of(const struct perf_file *file, u32 type, struct cursor body)
{
	struct perf_event *first = file->events.items[0];
	const u64 fields = first->attributes.sample_type;
	const bool is_outermost = fields & PERF_SAMPLE_IDENTIFIER;

	if (file->events.count == 1 || !(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		return first;
	if (type != PERF_RECORD_SAMPLE) {
		body = last_bytes(body, is_outermost ? sizeof(u64)
						     : words_in(fields & (PERF_SAMPLE_ID |
									  PERF_SAMPLE_STREAM_ID |
									  PERF_SAMPLE_CPU)));
		return map_get(&file->events_by_id, cursor_u64(&body)) ?: first;
	}
	if (!is_outermost)
		cursor_take(&body, words_in(fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						      PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)));
	return map_get(&file->events_by_id, cursor_u64(&body));
}

static struct cursor items_take(struct cursor *body, u64 count, u64 item_bytes)
{
	return cursor_take(body, MIN(count, UINT16_MAX) * item_bytes);
}

static void identity_read(struct cursor *body, u64 fields, struct perf_record *record)
{
	if (fields & PERF_SAMPLE_TID) {
		record->pid = cursor_u32(body);
		record->tid = cursor_u32(body);
	}
	if (fields & PERF_SAMPLE_TIME)
		record->time_ns = cursor_u64(body);
	cursor_take(body,
		    words_in(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = (u32)cursor_u64(body);
}

static void counts_skip(struct cursor *body, u64 format)
{
	const u64 count = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;

	cursor_take(body, words_in(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					     PERF_FORMAT_TOTAL_TIME_RUNNING)));
	items_take(body, count, sizeof(u64) + words_in(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

static void branches_skip(struct cursor *body, u64 format)
{
	const u64 count = cursor_u64(body);

	cursor_take(body, words_in(format & BRANCH_HW_INDEX));
	items_take(body, count, BRANCH_BYTES + words_in(format & BRANCH_COUNTERS));
}

static bool sample_parse(struct cursor body, struct perf_record *record)
{
	const struct perf_event_attr *attributes = &record->event->attributes;
	const u64 fields = attributes->sample_type;

	cursor_take(&body, words_in(fields & PERF_SAMPLE_IDENTIFIER));
	if (fields & PERF_SAMPLE_IP)
		record->address = cursor_u64(&body);
	identity_read(&body, fields, record);
	record->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(&body)
			 : attributes->freq	     ? 1
						     : attributes->sample_period;
	if (fields & PERF_SAMPLE_READ)
		counts_skip(&body, attributes->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		record->chain = items_take(&body, cursor_u64(&body), sizeof(u64));
	if (fields & PERF_SAMPLE_RAW)
		record->raw = cursor_take(&body, cursor_u32(&body));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		branches_skip(&body, attributes->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER && (record->registers_abi = cursor_u64(&body)))
		record->registers = cursor_take(&body, words_in(attributes->sample_regs_user));
	if (fields & PERF_SAMPLE_STACK_USER) {
		struct cursor room = cursor_take(&body, cursor_u64(&body));

		if (cursor_left(&room))
			record->stack = cursor_take(&room, cursor_u64(&body));
	}
	return !body.failed;
}

bool perf_record_parse(const struct perf_file *file, struct cursor bytes,
		       struct perf_record *record)
{
	*record = (struct perf_record){ .pid = UINT32_MAX, .tid = UINT32_MAX, .cpu = NO_CPU };
	record->type = cursor_u32(&bytes);
	record->misc = (u16)cursor_u32(&bytes);
	record->body = bytes;
	record->event = event_of(file, record->type, bytes);
	if (record->type == PERF_RECORD_SAMPLE)
		return record->event && sample_parse(bytes, record);
	if (record->event->attributes.sample_id_all) {
		const u64 fields = record->event->attributes.sample_type & TRAILER_FIELDS;

		bytes = last_bytes(bytes, words_in(fields));
		identity_read(&bytes, fields, record);
	}
	return !bytes.failed;
}
