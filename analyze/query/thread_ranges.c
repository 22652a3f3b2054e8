// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/thread_ranges.h"

struct time_range {
	u64 start_ns, end_ns;
};

struct thread_list {
	u64 capture_id;
	u32 task;
	VEC(struct time_range) list;
};

static u64 thread_hash(const struct span *span)
{
	return hash_mix(span->capture->status.capture_id, span->task);
}

static bool thread_owns(const void *value, const void *wanted)
{
	const struct thread_list *thread = value;
	const struct span *span = wanted;

	return thread->task == span->task && thread->capture_id == span->capture->status.capture_id;
}

static bool range_holds(struct time_range outer, struct time_range inner)
{
	return outer.start_ns <= inner.start_ns && inner.end_ns <= outer.end_ns;
}

/* A sample lasts a nanosecond here, so that one taken as a range ends is outside it. */
static struct time_range range_of(const struct span *span)
{
	u64 duration_ns = span_is(span, PROPERTY_INSTANT) ? 1 : span->duration_ns;

	return (struct time_range){ span->start_ns, span->start_ns + duration_ns };
}

void thread_ranges_add(struct thread_ranges *ranges, const struct span *span)
{
	struct thread_list *thread =
		map_find(&ranges->threads, thread_hash(span), thread_owns, span);

	if (!span->task)
		return;
	if (!thread) {
		thread = xcalloc(1, sizeof(*thread));
		thread->capture_id = span->capture->status.capture_id;
		thread->task = span->task;
		map_add(&ranges->threads, thread_hash(span), thread);
	}
	/* Spans come as they end, so those inside this one came just before it. */
	while (thread->list.count && range_holds(range_of(span), vec_last(&thread->list)))
		thread->list.count--;
	vec_push(&thread->list, range_of(span));
}

static int range_compare(const void *a, const void *b)
{
	const struct time_range *first = a, *second = b;

	return COMPARE(first->start_ns, second->start_ns) ?: COMPARE(second->end_ns, first->end_ns);
}

/* Afterwards the ends rise with the starts, so only the last to start before a span can hold it. */
void thread_ranges_settle(struct thread_ranges *ranges)
{
	map_each(&ranges->threads, slot) {
		struct thread_list *thread = slot->value;
		size_t kept = 0;

		vec_sort(&thread->list, range_compare);
		vec_each(&thread->list, range)
			if (!kept || range->end_ns > thread->list.items[kept - 1].end_ns)
				thread->list.items[kept++] = *range;
		thread->list.count = kept;
	}
}

bool thread_ranges_hold(const struct thread_ranges *ranges, const struct span *span)
{
	const struct thread_list *thread =
		map_find(&ranges->threads, thread_hash(span), thread_owns, span);
	size_t low = 0, high = thread ? thread->list.count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (thread->list.items[middle].start_ns <= span->start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low && range_holds(thread->list.items[low - 1], range_of(span));
}

void thread_ranges_release(struct thread_ranges *ranges)
{
	map_each(&ranges->threads, slot)
		vec_release(&((struct thread_list *)slot->value)->list);
	map_release_values(&ranges->threads);
}
