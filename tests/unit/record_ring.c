// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The programs' side of a ring against the recorder's. A thread produces, a signal handler
 * interrupts it to produce more, as an interrupt would, and another thread reads.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/map.h"
#include "base/units.h"
#include "record/ring/rings.h"
#include "tests/harness/unit.h"

#define RING_BYTES (256 * KIB)
#define ATTEMPTS 2000000
#define ROOM_BYTES 4096

static const struct settings settings = { .ring_bytes = RING_BYTES,
					  .ring_mask = RING_BYTES - 8,
					  .doorbell_bytes = RING_BYTES / 8 };

#define bpf_ktime_get_ns clock_now_ns
#define OPAQUE(value) ((void)0)
#include "bpf/wire/ring_protocol.h"

static struct ring *ring;
static u64 attempts[2]; /* by the thread, and by its handler */
static atomic_bool produced, enough_read;

static u32 filling_bytes(u64 number)
{
	return number % 3 ? 0 : (u32)(hash_mix(number, 1) % (number % 64 ? 64 : ROOM_BYTES));
}

/* The two have the same fields. Some batches have only the first, which is plain. */
static enum event_type type_of(u64 number)
{
	return hash_mix(number, 2) % 300 ? EVENT_call_enter : EVENT_trial_enter;
}

static void produce(u32 producer)
{
	u64 number = attempts[producer]++;
	struct record record;
	struct event_call_enter *event =
		record_reserve(&record, ring, SOURCE_calls, type_of(number), producer,
			       sizeof(*event), number % 3 ? 0 : ROOM_BYTES);

	if (!event)
		return;
	event->function = number;
	memset(record_end(&record), (u8)number | 1, filling_bytes(number));
	event->level = record_added(&record, WIRE_BYTES, filling_bytes(number));
	record_commit(&record);
}

static void interrupt(int signal UNUSED)
{
	produce(1);
}

static void *producer_run(void *argument UNUSED)
{
	sigset_t all;

	while (attempts[0] < ATTEMPTS || !enough_read)
		produce(0);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	produced = true;
	return NULL;
}

struct tally {
	u64 records, next[2], promised_ns;
};

/* Returns its size. */
static size_t record_check(const u8 *at, struct tally *tally)
{
	const struct event_call_enter *event = (const void *)at;
	u32 size_bytes = filling_bytes(event->function);
	bool sound = event->head.type == type_of(event->function) && event->head.task < 2 &&
		     event->function >= tally->next[event->head.task] &&
		     event->head.time_ns >= tally->promised_ns &&
		     WIRE_SIZE(event->level) == size_bytes;

	for (u32 i = 0; sound && i < size_bytes; i++)
		sound = at[WIRE_OFFSET(event->level) + i] == ((u8)event->function | 1);
	if (!sound)
		ck_abort_msg("record %ju is torn, repeated or late", (uintmax_t)tally->records);
	tally->next[event->head.task] = event->function + 1;
	tally->records++;
	return (size_t)event->head.words * 8;
}

static void mark_check(const struct event_block *block, const struct block_mark *mark)
{
	struct block_mark walked = { 0 };

	for (; walked.count < mark->count; walked.count++) {
		const struct event *event = (const void *)(block->events + walked.size_bytes);

		walked.size_bytes += event->words * 8U;
		walked.last_ns = event->time_ns;
	}
	ck_assert_uint_eq(walked.size_bytes, mark->size_bytes);
	ck_assert_uint_eq(walked.last_ns, mark->last_ns);
}

/* Puts the batch's two parts together again. */
static void batch_check(const struct ring_batch *batch, struct tally *tally)
{
	const struct event_block *block = batch->block;
	size_t offset = 0;

	for (const u8 *at = batch->records; at < batch->records + batch->size_bytes;) {
		while (offset < ((const struct placed_record *)at)->offset)
			offset += record_check(block->events + offset, tally);
		at += offsetof(struct placed_record, event);
		at += record_check(at, tally);
	}
	while (block && offset < block->size_bytes)
		offset += record_check(block->events + offset, tally);
	for (u32 i = 0; block && i < block->mark_count; i++)
		mark_check(block, &block->marks[i]);
}

TEST(every_record_arrives_whole_or_is_counted_as_lost)
{
	AUTO(rings_release)
	struct rings rings = { .memory_bytes = RING_HEADER_BYTES + RING_BYTES + RING_SPARE_BYTES };
	const struct triage triage = { .needs[EVENT_trial_enter] = NEEDS_PIPELINE };
	struct tally tally = { 0 };
	pthread_t producer;

	rings.memory = ring = mmap(NULL, rings.memory_bytes, PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	vec_push(&rings.readers, (struct ring_reader){ .ring = ring,
						       .ring_bytes = RING_BYTES,
						       .batch_events = 200 });
	rings_switch(&rings, true);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt, .sa_flags = SA_RESTART },
		  NULL);
	ck_assert(!pthread_create(&producer, NULL, producer_run, NULL));
	for (bool last = false; !last;) {
		AUTO_VEC struct ring_batches batches = { 0 };

		last = produced;
		pthread_kill(producer, SIGUSR1);
		ring_look(rings.readers.items);
		ring_read(rings.readers.items, &triage, SIZE_MAX, &batches);
		vec_each(&batches, batch) {
			batch_check(*batch, &tally);
			ring_batch_free(*batch);
		}
		enough_read = tally.records > RING_BYTES / 8;
		/* A record that is overtaken by an interrupt's can be older than the one before it.
		 */
		if (rings.readers.items->safe_ns > rings.readers.items->last_ns)
			tally.promised_ns = rings.readers.items->safe_ns;
	}
	pthread_join(producer, NULL);
	ck_assert_uint_gt(attempts[1], 0);
	ck_assert_uint_eq(tally.records + ring->lost[LOSS_RING][SOURCE_calls],
			  attempts[0] + attempts[1]);
}

TEST(what_lies_behind_an_unfinished_record_is_counted_as_lost)
{
	AUTO_FREE struct ring *stuck = aligned_alloc(RING_HEADER_BYTES, 2 * sizeof(struct ring));
	struct ring_reader reader = { .ring = stuck, .ring_bytes = RING_BYTES };
	AUTO_VEC struct ring_batches batches = { 0 };

	memset(stuck, 0, 2 * sizeof(struct ring));
	ring_read_remainder(&reader, 0, &batches);
	ck_assert_uint_eq(batches.count, 0);
	stuck->head = 3 * (u64)RECORD_MAX_BYTES;
	ring_read_remainder(&reader, 0, &batches);
	ck_assert_uint_eq(batches.count, 1);
	ck_assert_uint_eq(
		EVENT_AS(loss, &((struct placed_record *)batches.items[0]->records)->event)->count,
		3);
	free(batches.items[0]);
}

TEST(a_ring_that_refuses_copies_still_takes_events_and_whole_calls)
{
	AUTO_FREE struct ring *own = aligned_alloc(RING_HEADER_BYTES, sizeof(struct ring));
	struct ring_reader reader = { .ring = own, .ring_bytes = RING_BYTES };

	*own = (struct ring){ .live = true };
	ring_refuse_copies(&reader, true);
	ck_assert_uint_eq(own->copy_limit, 0);
	ck_assert_uint_eq(own->busy_from, RING_BYTES / 2);
	ck_assert_uint_gt(own->limit, own->busy_from);
	ring_refuse_copies(&reader, false);
	ck_assert_uint_eq(own->copy_limit, RING_BYTES / 2);
}
