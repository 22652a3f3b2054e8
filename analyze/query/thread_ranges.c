// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/thread_ranges.h"

struct period {
	u64 start_ns, end_ns;
};

struct thread_periods {
	u64 capture_id;
	u32 task;
	VEC(struct period) list;
};

static u64 thread_hash(const struct span *span)
{
	return hash_mix(span->capture->status.capture_id, span->task);
}

static bool thread_owns(const void *value, const void *wanted)
{
	const struct thread_periods *thread = value;
	const struct span *span = wanted;

	return thread->task == span->task && thread->capture_id == span->capture->status.capture_id;
}

static bool period_holds(struct period outer, struct period inner)
{
	return outer.start_ns <= inner.start_ns && inner.end_ns <= outer.end_ns;
}

/* A sample lasts a nanosecond here, so that one taken as a stretch ends is outside it. */
static struct period period_of(const struct span *span)
{
	u64 duration_ns = span->class->traits & TRAIT_INSTANT ? 1 : span->duration_ns;

	return (struct period){ span->start_ns, span->start_ns + duration_ns };
}

void periods_add(struct periods *periods, const struct span *span)
{
	struct thread_periods *thread =
		map_find(&periods->threads, thread_hash(span), thread_owns, span);

	if (!span->task)
		return;
	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->capture_id = span->capture->status.capture_id;
		thread->task = span->task;
		map_add(&periods->threads, thread_hash(span), thread);
	}
	/* Spans come as they end, so those inside this one came just before it. */
	while (thread->list.count && period_holds(period_of(span), vec_last(&thread->list)))
		thread->list.count--;
	vec_push(&thread->list, period_of(span));
}

static int period_compare(const void *a, const void *b)
{
	const struct period *first = a, *second = b;

	return COMPARE(first->start_ns, second->start_ns) ?: COMPARE(second->end_ns, first->end_ns);
}

/* Afterwards the ends rise with the starts, so only the last to start before a span can hold it. */
void periods_settle(struct periods *periods)
{
	map_each(&periods->threads, slot) {
		struct thread_periods *thread = slot->value;
		size_t kept = 0;

		vec_sort(&thread->list, period_compare);
		vec_each(&thread->list, period)
			if (!kept || period->end_ns > thread->list.items[kept - 1].end_ns)
				thread->list.items[kept++] = *period;
		thread->list.count = kept;
	}
}

bool periods_hold(const struct periods *periods, const struct span *span)
{
	const struct thread_periods *thread =
		map_find(&periods->threads, thread_hash(span), thread_owns, span);
	size_t low = 0, high = thread ? thread->list.count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (thread->list.items[middle].start_ns <= span->start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low && period_holds(thread->list.items[low - 1], period_of(span));
}

void periods_release(struct periods *periods)
{
	map_each(&periods->threads, slot)
		vec_release(&((struct thread_periods *)slot->value)->list);
	map_release_values(&periods->threads);
}
