// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/ring/drain.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/units.h"
#include "record/doorbell.h"
#include "record/priority.h"

#define BACKLOG_MAX_BYTES (48 * MIB)
#define POLL_MS 100
#define CROWDED_POLL_MS 2
/* Lets the records of a process's mappings, which come by another way, get ahead of its stacks. */
#define HOLD_BACK_NS (50 * NS_PER_MS)
/* A producer that saw the rings on may still be writing its record. */
#define SETTLE_US 1000

/* The rings that one thread empties: its orders for a round, and its results. */
struct share {
	VEC(struct ring_reader *) readers;
	const struct triage *triage;
	size_t room_bytes;
	u64 watermark_ns, safe_ns;
	bool starved, last;
	struct ring_batches batches;
};

struct drain {
	struct rings *rings;
	struct ring_buffer *doorbell;
	int stop_fd;
	pthread_t thread;
	bool running, has_raised;
	VEC(struct share) shares;
	struct workers *workers;
	atomic_size_t backlog_bytes;
	/* A list. To free them, the pipeline would wait for the lock of the heap that they came
	 * from. */
	_Atomic(struct ring_batch *) spent;

	pthread_mutex_t lock;
	pthread_cond_t has_drained;
	struct triage triage;
	struct drained drained;
	bool drained_ready;
	bool starved; /* the pipeline has done all that the watermark allows */
	u64 end_ns;
};

/* With the lock held. */
static void batch_queue(struct drain *drain, struct ring_batch *batch)
{
	vec_push(&drain->drained.batches, batch);
	drain->backlog_bytes += ring_batch_bytes(batch);
}

static int reader_compare(const void *a, const void *b)
{
	return COMPARE((*(struct ring_reader *const *)a)->safe_ns,
		       (*(struct ring_reader *const *)b)->safe_ns);
}

/* Scarce room goes to the ring that is furthest behind, since the pipeline is waiting for it. */
static void share_read(void *argument)
{
	struct share *share = argument;

	share->safe_ns = UINT64_MAX;
	vec_sort(&share->readers, reader_compare);
	vec_each(&share->readers, slot) {
		struct ring_reader *reader = *slot;
		/* A backlog full of later events must not wait for ever for a ring's earlier ones.
		 */
		bool needed =
			share->starved && reader->safe_ns <= share->watermark_ns + HOLD_BACK_NS;
		size_t read_bytes = ring_read(
			reader, share->triage,
			share->last ? SIZE_MAX : MAX(share->room_bytes, needed), &share->batches);

		if (share->last || share->room_bytes || needed)
			ring_read_losses(reader, share->watermark_ns, &share->batches);
		if (share->last)
			ring_read_remainder(reader, share->watermark_ns, &share->batches);
		share->room_bytes -= MIN(share->room_bytes, read_bytes);
		share->safe_ns = MIN(share->safe_ns, reader->safe_ns);
	}
}

static void shares_make(struct drain *drain)
{
	struct ring_reader *readers = drain->rings->readers.items;
	size_t rings = drain->rings->readers.count;
	size_t count = rings_drainer_count();

	vec_extend(&drain->shares, count);
	for (size_t i = 0; i < rings; i++) {
		struct share *share = &drain->shares.items[i * count / rings];

		vec_push(&share->readers, &readers[i]);
	}
	drain->workers = workers_new(count > 1 ? (unsigned)count : 0, count, share_read);
}

/*
 * Once krec has fallen behind, its threads must not wait their turn behind the load. They may be
 * too starved to see to that themselves, and may hold a lock that this one needs.
 */
static void threads_raise_if_behind(struct drain *drain)
{
	if (drain->has_raised)
		return;

	bool is_behind = drain_is_crowded(drain);

	vec_each(&drain->rings->readers, reader)
		is_behind |= ring_is_overdue(reader);
	drain->has_raised = is_behind;
	if (is_behind)
		priority_raise_all();
}

static void spent_free(struct drain *drain)
{
	for (struct ring_batch *batch = atomic_exchange(&drain->spent, NULL); batch;)
		ring_batch_free(TAKE_LEAVING(batch, batch->next_spent));
}

/* Returns whether the backlog kept it from emptying the rings. */
static bool drain_once(struct drain *drain, bool last)
{
	size_t backlog_bytes = drain->backlog_bytes;
	size_t room_bytes = BACKLOG_MAX_BYTES - MIN(backlog_bytes, BACKLOG_MAX_BYTES);
	u64 safe_ns = UINT64_MAX;
	bool crowded = false;

	spent_free(drain);
	pthread_mutex_lock(&drain->lock);
	u64 watermark_ns = drain->drained.watermark_ns;
	bool starved = drain->starved && !drain->drained_ready;
	struct triage triage = drain->triage;

	pthread_mutex_unlock(&drain->lock);
	/* Only the pipeline can tell whether an event before the watermark has come too late. */
	triage.from_ns = MAX(triage.from_ns, watermark_ns);
	vec_each(&drain->rings->readers, reader) {
		ring_refuse_copies(reader, drain_is_full(drain));
		ring_look(reader);
	}
	if (triage.round_begin)
		triage.round_begin(triage.context);
	vec_each(&drain->shares, share) {
		share->triage = &triage;
		share->room_bytes = room_bytes / drain->shares.count;
		share->watermark_ns = watermark_ns;
		share->starved = starved;
		share->last = last;
		workers_give(drain->workers, share);
	}
	for (struct share *share; (share = workers_take(drain->workers, true));) {
		safe_ns = MIN(safe_ns, share->safe_ns);
		crowded |= !share->room_bytes;
	}

	pthread_mutex_lock(&drain->lock);
	vec_each(&drain->shares, share) {
		vec_each(&share->batches, batch)
			batch_queue(drain, *batch);
		vec_release(&share->batches);
	}
	safe_ns -= MIN(safe_ns, HOLD_BACK_NS);
	drain->drained.watermark_ns = last ? drain->end_ns : MAX(watermark_ns, safe_ns);
	drain->drained.last = last;
	drain->drained_ready = true;
	pthread_mutex_unlock(&drain->lock);
	pthread_cond_signal(&drain->has_drained);
	return crowded;
}

static void *drain_run(void *argument)
{
	struct drain *drain = argument;
	struct pollfd waits[] = {
		{ .fd = drain->stop_fd, .events = POLLIN },
		{ .fd = ring_buffer__epoll_fd(drain->doorbell), .events = POLLIN },
	};

	/* It works in short bursts, and a busy machine must not keep it from them. */
	priority_raise((u32)gettid());
	shares_make(drain); /* whose threads inherit that */
	for (bool crowded = false; !waits[0].revents;) {
		poll(waits, ARRAY_SIZE(waits), crowded ? CROWDED_POLL_MS : POLL_MS);
		ring_buffer__consume(drain->doorbell);
		threads_raise_if_behind(drain);
		crowded = !waits[0].revents && drain_once(drain, false);
	}
	return NULL;
}

struct drain *drain_start(struct rings *rings, int doorbell_fd, struct error *err)
{
	struct drain *drain = xcalloc(1, sizeof(*drain));

	drain->rings = rings;
	drain->triage.from_ns = UINT64_MAX;
	pthread_mutex_init(&drain->lock, NULL);
	pthread_cond_init(&drain->has_drained, NULL);
	drain->stop_fd = eventfd(0, EFD_CLOEXEC);
	drain->doorbell = doorbell_open(doorbell_fd);
	rings_switch(rings, true);
	drain->running = drain->stop_fd >= 0 && drain->doorbell &&
			 !pthread_create(&drain->thread, NULL, drain_run, drain);
	if (drain->running)
		return drain;
	error_set_errno(err, "cannot start the thread that reads the rings");
	drain_free(drain);
	return NULL;
}

void drain_set_triage(struct drain *drain, const struct triage *triage)
{
	pthread_mutex_lock(&drain->lock);
	drain->triage = *triage;
	pthread_mutex_unlock(&drain->lock);
}

u64 drain_stop(struct drain *drain)
{
	if (!TAKE_LEAVING(drain->running, false))
		return drain->end_ns;
	eventfd_write(drain->stop_fd, 1);
	pthread_join(drain->thread, NULL);
	rings_switch(drain->rings, false);
	usleep(SETTLE_US);
	drain->end_ns = clock_now_ns();
	drain_once(drain, true);
	return drain->end_ns;
}

void drain_free(struct drain *drain)
{
	if (!drain)
		return;
	drain_stop(drain);
	spent_free(drain);
	vec_each(&drain->drained.batches, batch)
		ring_batch_free(*batch);
	vec_release(&drain->drained.batches);
	workers_free(drain->workers);
	vec_each(&drain->shares, share)
		vec_release(&share->readers);
	vec_release(&drain->shares);
	ring_buffer__free(drain->doorbell);
	guard_close(&drain->stop_fd);
	free(drain);
}

void drain_note_at(struct drain *drain, const struct event *note, u64 time_ns)
{
	pthread_mutex_lock(&drain->lock);
	if (!drain->drained.last)
		batch_queue(drain,
			    ring_batch_of_note(note, MAX(time_ns, drain->drained.watermark_ns)));
	pthread_mutex_unlock(&drain->lock);
}

void drain_note(struct drain *drain, const struct event *note)
{
	drain_note_at(drain, note, clock_now_ns());
}

void drain_credit(struct drain *drain, size_t freed_bytes)
{
	drain->backlog_bytes -= freed_bytes;
}

void drain_return(struct drain *drain, struct ring_batch *batch)
{
	const size_t size_bytes = batch->size_bytes;

	batch->next_spent = drain->spent;
	while (!atomic_compare_exchange_weak(&drain->spent, &batch->next_spent, batch))
		continue;
	drain_credit(drain, size_bytes);
}

struct drained drain_take(struct drain *drain)
{
	pthread_mutex_lock(&drain->lock);
	drain->starved = true;
	while (!drain->drained_ready)
		pthread_cond_wait(&drain->has_drained, &drain->lock);
	struct drained drained = drain->drained;

	drain->drained.batches = (struct ring_batches){ 0 };
	drain->drained_ready = drain->starved = false;
	pthread_mutex_unlock(&drain->lock);
	return drained;
}

bool drain_is_crowded(const struct drain *drain)
{
	return drain->backlog_bytes > BACKLOG_MAX_BYTES / 2;
}

bool drain_is_full(const struct drain *drain)
{
	return drain->backlog_bytes > BACKLOG_MAX_BYTES - BACKLOG_MAX_BYTES / 4;
}
