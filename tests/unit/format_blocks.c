// SPDX-License-Identifier: GPL-2.0-or-later
/* Events that the writer takes in blocks fall into their places among those that come singly. */
#include <sys/mman.h>

#include "base/map.h"
#include "format/reader.h"
#include "format/state_events.h"
#include "format/writer.h"
#include "tests/harness/unit.h"

#define START_NS 1000
#define CPUS 5
#define CPU_EVENTS 8000
#define BLOCK_EVENTS 60
#define NAMES 40

/* As it is handed to the writer. */
struct item {
	struct event_place place;
	struct event_block *block;
	struct event *single;
};

struct items {
	VEC_MEMBERS(struct item);
};

/* Each has a number first. They have no state, a task's, a key's or a CPU's, or end a task. */
static struct event *event_make(struct names *names, u16 cpu, u64 number, u64 time_ns)
{
	static const enum event_type types[] = {
		EVENT_call_enter, EVENT_syscall_enter, EVENT_syscall_exit,    EVENT_root_enter,
		EVENT_root_exit,  EVENT_calibration,   EVENT_interrupt_enter, EVENT_interrupt_exit,
	};
	const u64 dice = hash_mix(hash_mix(1, cpu), number);
	struct any_event event = { { .cpu = cpu,
				     .type = dice % 199 ? types[dice % ARRAY_SIZE(types)]
							: EVENT_task_end,
				     .task = (u32)(dice >> 8) % 9,
				     .time_ns = time_ns } };
	AUTO_NAME struct text *name =
		text_intern(names, &(u64){ (dice >> 16) % NAMES }, sizeof(u64));

	event.cells[0].number = dice >> 24 & 3;
	if (event.head.type == EVENT_interrupt_enter)
		((struct event_interrupt_enter *)&event)->name = name;
	else
		event.cells[1].number = dice >> dice % 64;
	return event_copy(&event.head);
}

static void block_add(struct event_block *block, const struct event *event)
{
	struct event *copy = memcpy(block->events + block->size_bytes, event, event_size(event));

	copy->words = (u16)(event_size(event) / 8);
	block->size_bytes += copy->words * 8U;
	block->count++;
	block->last_ns = event->time_ns;
	if (block->count % 6 == 0)
		block_mark(block);
	if (event->type == EVENT_interrupt_enter)
		vec_push(&block->names, name_hold(EVENT_AS(interrupt_enter, event)->name));
}

static int item_compare(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return place_is_before(b->place, a->place) - place_is_before(a->place, b->place);
}

/* Many times are equal, and a CPU's next block may start before its last has ended. */
static struct items items_make(struct names *names, bool in_blocks)
{
	struct items items = { 0 };
	u64 position = 0;

	for (u16 cpu = 0; cpu < CPUS; cpu++) {
		u64 time_ns = START_NS + 1000;

		for (u64 number = 0; number < CPU_EVENTS;
		     time_ns -= hash_mix(2, number) % 4 * 100) {
			struct event_block *block = xcalloc(
				1, sizeof(*block) + BLOCK_EVENTS * sizeof(struct any_event));

			*block = (struct event_block){ cpu, .position = position };
			for (u32 i = 0; i < BLOCK_EVENTS && number < CPU_EVENTS; i++, number++) {
				const u64 dice = hash_mix(hash_mix(3, cpu), number);
				struct event *event =
					event_make(names, cpu, number, time_ns += dice % 3 * 100);

				if (in_blocks && (dice >> 8) % 8) {
					block_add(block, event);
					event_free(event);
					continue;
				}
				/* The low half only orders the items. */
				vec_push(&items,
					 (struct item){
						 { time_ns,
						   (position + block->size_bytes) << 32 | (i + 1) },
						 .single = event });
			}
			if (block->count)
				vec_push(&items,
					 (struct item){ { block_first_ns(block), position << 32 },
							block });
			position += block->size_bytes + 1;
			if (!block->count)
				free(block);
		}
	}
	vec_sort(&items, item_compare);
	return items;
}

static int capture_make(bool in_blocks, unsigned threads)
{
	AUTO(names_release) struct names names = { 0 };
	AUTO_VEC struct items items = items_make(&names, in_blocks);
	int fd = memfd_create("capture", MFD_CLOEXEC);
	struct writer *writer = writer_new(&(struct writer_options){ { writer_sink_fd, &fd },
								     START_NS,
								     .threads = threads,
								     .chunk_events = 500,
								     .segment_events = 3000 });
	struct error err;

	vec_each(&items, item) {
		writer_set_position(writer, item->place.position >> 32);
		if (item->block)
			writer_add_block(writer, item->block);
		else
			writer_add(writer, item->single);
		event_free(item->single);
	}
	ck_assert(writer_finish(writer, vec_last(&items).place.time_ns + 100000, &err));
	ck_assert_uint_eq(writer_events(writer), (u64)CPUS * CPU_EVENTS);
	writer_free(writer);
	ck_assert_uint_eq(names.set.count, 0);
	return fd;
}

struct reading {
	struct event_list carried, events;
};

static void reading_release(struct reading *reading)
{
	vec_each(&reading->carried, event)
		event_free((void *)*event);
	vec_each(&reading->events, event)
		event_free((void *)*event);
	vec_release(&reading->carried);
	vec_release(&reading->events);
}

static struct reading capture_read(int fd, struct names *names, u64 skip_before_ns)
{
	struct reading reading = { 0 };
	struct batch batch;
	struct error err;

	lseek(fd, 0, SEEK_SET);

	struct reader *reader =
		reader_open(fd, &(struct reader_options){ names, skip_before_ns }, &err);

	while (reader_next(reader, &batch, &err) && batch.type != BATCH_END) {
		struct event_list *list =
			batch.type == BATCH_CARRIED ? &reading.carried : &reading.events;

		for (size_t i = 0; i < batch.count; i++)
			vec_push(list, event_copy(batch.events[i]));
	}
	ck_assert(reader_status(reader)->ended && !reader_status(reader)->damaged_chunks);
	reader_free(reader);
	return reading;
}

static u64 event_hash(const struct event *event)
{
	return hash_bytes(event, event_size(event));
}

/* Of each CPU's events in their order. */
static u64 order_hash(const struct event_list *events)
{
	u64 hashes[CPUS] = { 0 };

	vec_each(events, event)
		hashes[(*event)->cpu] = hash_mix(hashes[(*event)->cpu], event_hash(*event));
	return hash_bytes(hashes, sizeof(hashes));
}

TEST(blocks_and_singles_keep_the_order_of_each_cpu)
{
	AUTO(names_release) struct names names = { 0 };
	AUTO_CLOSE int singly = capture_make(false, 0);
	AUTO(reading_release) struct reading truth = capture_read(singly, &names, 0);

	for (unsigned threads = 0; threads < 4; threads++) {
		AUTO_CLOSE int fd = capture_make(true, threads);
		AUTO(reading_release) struct reading reading = capture_read(fd, &names, 0);

		ck_assert_uint_eq(reading.events.count, (u64)CPUS * CPU_EVENTS);
		ck_assert_uint_eq(order_hash(&reading.events), order_hash(&truth.events));
	}
}

static u64 set_hash(const struct event_list *events)
{
	u64 sum = 0;

	vec_each(events, event)
		sum += event_hash(*event);
	return sum;
}

TEST(a_segment_carries_the_state_that_all_events_before_it_leave)
{
	AUTO(names_release) struct names names = { 0 };
	AUTO_CLOSE int fd = capture_make(true, 3);
	AUTO(reading_release) struct reading whole = capture_read(fd, &names, 0);
	struct state_events *state = state_events_new();
	size_t noted = 0;

	ck_assert_ptr_nonnull(whole.events.items);
	for (u64 from_ns = 100000; from_ns < 700000; from_ns += 50000) {
		AUTO(reading_release) struct reading part = capture_read(fd, &names, from_ns);

		for (; noted < whole.events.count - part.events.count; noted++)
			if (event_info(whole.events.items[noted])->role)
				state_events_note(state, whole.events.items[noted]);

		AUTO_VEC struct event_list truth = state_events_list(state);

		ck_assert_uint_gt(truth.count, 5);
		ck_assert_uint_eq(part.carried.count, truth.count);
		ck_assert_uint_eq(set_hash(&part.carried), set_hash(&truth));
	}
	state_events_free(state);
}
