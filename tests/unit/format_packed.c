// SPDX-License-Identifier: GPL-2.0-or-later
/* Events that the writer takes by the run make the very bytes that they would one by one. */
#include "base/buffer.h"
#include "base/map.h"
#include "format/writer.h"
#include "tests/harness/unit.h"

#define START_NS 1000
#define EVENTS_MADE 50000
#define CPU 3

static bool sink_buffer(void *context, const void *data, size_t size_bytes,
			bool opens_segment UNUSED, struct error *err UNUSED)
{
	buffer_add(context, data, size_bytes);
	return true;
}

/* Types with no state, a task's, a key's, and a task's end; now and then a pause or a switch.
 */
static struct buffer records_make(void)
{
	static const enum event_type types[] = {
		EVENT_call_enter,   EVENT_call_exit,  EVENT_syscall_enter, EVENT_syscall_enter_args,
		EVENT_syscall_exit, EVENT_root_enter, EVENT_root_exit,	   EVENT_calibration,
	};
	struct any_event event = { .head = { .task = 1, .time_ns = START_NS } };
	struct buffer records = { 0 };

	for (u64 i = 0; i < EVENTS_MADE; i++) {
		u64 dice = hash_mix(1, i);

		event.head.type = dice % 499 ? types[dice % ARRAY_SIZE(types)] : EVENT_task_end;
		event.head.words = (u16)(event_size(&event.head) / 8);
		event.head.time_ns += dice % 211 ? dice % 700 : 32000 + dice % 1500;
		event.head.task = dice % 307 ? event.head.task : (u32)(dice % 5);
		for (size_t cell = 0; cell < ARRAY_SIZE(event.cells); cell++)
			event.cells[cell].number = cell ? dice >> (dice + cell) % 64 : dice % 7;
		buffer_add(&records, &event, event_size(&event.head));
	}
	return records;
}

/* Returns how many events it had to add one by one. */
static u64 capture_make(struct buffer *capture, bool by_the_run)
{
	AUTO_BUFFER struct buffer records = records_make();
	struct writer *writer = writer_new(&(struct writer_options){ { sink_buffer, capture },
								     START_NS,
								     .capture_id = 1,
								     .chunk_events = 1000,
								     .segment_events = 2000 });
	u8 handling[EVENT_TYPE_COUNT];
	struct packed_events rest = { records.items, records.items + records.count, CPU, UINT64_MAX,
				      .handling = handling };
	struct error err;
	u64 singles = 0;

	for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++)
		handling[type] = event_infos[type].role ? PACKED_MARKED : PACKED_PLAIN;
	for (; rest.at < rest.end; singles++) {
		struct event *event = (struct event *)rest.at;

		rest.at += (size_t)event->words * 8;
		event->cpu = CPU;
		writer_add(writer, event);
		if (by_the_run)
			writer_add_packed(writer, &rest);
	}
	ck_assert(writer_finish(writer, 0, &err));
	ck_assert_uint_eq(writer_events(writer), EVENTS_MADE);
	writer_free(writer);
	return singles;
}

TEST(runs_of_events_make_the_same_capture)
{
	AUTO_BUFFER struct buffer plain = { 0 }, quick = { 0 };

	ck_assert_uint_eq(capture_make(&plain, false), EVENTS_MADE);
	ck_assert_uint_lt(capture_make(&quick, true), EVENTS_MADE / 10);
	ck_assert_uint_eq(quick.count, plain.count);
	ck_assert(!memcmp(quick.items, plain.items, plain.count));
}
