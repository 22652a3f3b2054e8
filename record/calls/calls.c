// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/calls/calls.h"

#include <poll.h>

#include "base/units.h"

void calls_arm(struct calls *calls, u32 generation)
{
	vec_each(&calls->recorder->rings.readers, reader)
		__atomic_store_n(&reader->ring->calls.generation, generation, __ATOMIC_SEQ_CST);
}

bool calls_fired(const struct calls *calls, const struct probe *probe)
{
	vec_each(&calls->recorder->rings.readers, reader)
		if (__atomic_load_n(&reader->ring->calls.fired[probe->id % FIRED_IDS],
				    __ATOMIC_RELAXED))
			return true;
	return false;
}

u64 calls_hits(const struct calls *calls)
{
	u64 hits = 0;

	vec_each(&calls->recorder->rings.readers, reader)
		hits += __atomic_load_n(&reader->ring->calls.hits, __ATOMIC_RELAXED);
	return hits;
}

bool calls_pause(struct calls *calls, u64 duration_ns)
{
	struct timespec pause = { (time_t)(duration_ns / NS_PER_S),
				  (long)(duration_ns % NS_PER_S) };

	ppoll(&(struct pollfd){ .fd = calls->wake_fd, .events = POLLIN }, 1, &pause, NULL);
	return !calls->stopping;
}

void calls_count_skipped(struct calls *calls)
{
	struct skipped now = backends_skipped(&calls->backends), *before = &calls->skipped;

	/*
	 * The kernel also skips a function that an interrupt, or a probe's own helper, enters while
	 * that program runs. Such a call is beneath no root, so only a root's is known to be a
	 * loss.
	 */
	recorder_lose(calls->recorder, SOURCE_calls, LOSS_SKIPPED,
		      now.for_want_of_return_probes - before->for_want_of_return_probes +
			      now.nested_roots - before->nested_roots,
		      calls->skipped_read_ns);
	if (now.nested_others != before->nested_others)
		recorder_fact(calls->recorder, "calls_nested_skips", "%s",
			      count_format(now.nested_others).text);
	*before = now;
	calls->skipped_read_ns = clock_now_ns();
}
