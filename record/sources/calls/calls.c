// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/calls.h"

#include <poll.h>

#include "base/units.h"
#include "record/priority.h"

#define SLOW_ATTACH_NS (60 * NS_PER_MS)

bool calls_patch_slowly(const struct calls *calls)
{
	return calls->attach_ns > SLOW_ATTACH_NS;
}

void calls_arm(struct calls *calls, u32 generation)
{
	vec_each(&calls->recording->rings.readers, reader)
		__atomic_store_n(&reader->ring->calls.generation, generation, __ATOMIC_SEQ_CST);
}

bool calls_fired(struct calls *calls, const struct probe *probe)
{
	const struct calls_shared *shared = backends_shared(&calls->backends);

	return shared && __atomic_load_n(&shared->fired[probe->id], __ATOMIC_RELAXED);
}

u64 calls_hits(const struct calls *calls)
{
	u64 hits = 0;

	vec_each(&calls->recording->rings.readers, reader)
		hits += __atomic_load_n(&reader->ring->calls.hits, __ATOMIC_RELAXED);
	return hits;
}

void calls_hurry(void)
{
	priority_raise((u32)gettid());
}

bool calls_pause(struct calls *calls, u64 duration_ns)
{
	struct timespec pause = { (time_t)(duration_ns / NS_PER_S),
				  (long)(duration_ns % NS_PER_S) };

	ppoll(&(struct pollfd){ .fd = calls->wake_fd, .events = POLLIN }, 1, &pause, NULL);
	return !calls->stopping;
}

static u64 interrupt_trees(const struct calls *calls)
{
	u64 trees = 0;

	vec_each(&calls->recording->rings.readers, reader)
		trees += __atomic_load_n(&reader->ring->calls.interrupt_trees, __ATOMIC_RELAXED);
	return trees;
}

/*
 * The kernel skips a function that an interrupt, or a probe's own helper, enters while a probe
 * runs. Such a call is beneath a root only if the root was entered in that interrupt too. So the
 * skips of inner functions are a loss in any period in which a root was, whether or not its probe
 * ran.
 */
void calls_count_skipped(struct calls *calls)
{
	struct skipped now = backends_skipped(&calls->backends), *before = &calls->skipped;
	u64 roots = now.nested_roots - before->nested_roots;
	u64 inner = now.nested_others - before->nested_others, trees = interrupt_trees(calls);

	if (inner && !roots && trees == calls->interrupt_trees) {
		calls->harmless_skips += TAKE_LEAVING(inner, 0);
		recording_fact(calls->recording, "calls_nested_skips", "%s",
			       count_format(calls->harmless_skips).text);
	}
	recording_lose(calls->recording, SOURCE_calls, LOSS_SKIPPED,
		       now.for_want_of_return_probes - before->for_want_of_return_probes + roots +
			       inner,
		       calls->skipped_read_ns);
	*before = now;
	calls->interrupt_trees = trees;
	calls->skipped_read_ns = clock_now_ns();
}
