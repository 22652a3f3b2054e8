// SPDX-License-Identifier: GPL-2.0-or-later
/* The way out of replay: every span is clipped, tested and delivered here. */
#include "replay/module.h"

void span_release(struct span *span)
{
	identity_drop(span->who);
	name_drop(span->name);
	name_drop(span->syscall);
	name_drop(span->path);
	name_drop(span->stack);
	span->who = NULL;
	span->name = span->syscall = span->path = NULL;
	span->stack = NULL;
}

/* Returns whether any of @span lies in the window. */
static bool span_clip(const struct replay *replay, struct span *span, u64 end_ns)
{
	if (UNLIKELY(span->start_ns < replay->floor_ns)) {
		if (end_ns <= replay->floor_ns)
			return false;
		span->start_ns = replay->floor_ns;
		span->partial = true;
		/* After a seek, only some of the spans around it would be known. */
		span->parent = 0;
	}
	if (UNLIKELY(end_ns > replay->capture->to_ns) && !span_is(span, PROPERTY_INSTANT)) {
		end_ns = replay->capture->to_ns;
		span->partial = true;
	}
	span->duration_ns = end_ns - MIN(span->start_ns, end_ns);
	if (span_is(span, PROPERTY_CUT_BY_LOSS))
		span->partial |= span->start_ns < replay->lost_until_ns[span->class->kind->source];
	return true;
}

inline bool replay_close_span(struct replay *replay, struct span *span, u64 end_ns)
{
	const u8 use = replay->uses[span->class->kind->id];

	if (!use || !span_clip(replay, span, end_ns))
		return false;
	if (use & USE_OBSERVED)
		vec_each(&replay->stages, stage)
			if (span_is(span, (*stage)->module->observes))
				(*stage)->module->observe(*stage, span);
	return use & USE_DELIVERED;
}

inline void replay_deliver_span(struct replay *replay, const struct span *span)
{
	if (replay_accepts(replay, span))
		replay->request->consumer.span(replay->request->consumer.context, span);
}

void replay_end_span(struct replay *replay, struct span *span, u64 end_ns)
{
	if (replay_close_span(replay, span, end_ns))
		replay_deliver_span(replay, span);
	vocabulary_sweep(&replay->tables->vocabulary);
	span_release(span);
}

void replay_tell_missing(const struct replay *replay, struct missing missing)
{
	const struct replay_consumer *consumer = &replay->request->consumer;

	missing.capture = replay->capture;
	if (consumer->missing)
		consumer->missing(consumer->context, &missing);
}

void replay_cut_span(struct replay *replay, struct span *span)
{
	if (!span_is_open(span))
		return;
	span->partial = true;
	replay_end_span(replay, span, replay->now_ns);
}

void replay_abandon_span(struct replay *replay, struct span *span)
{
	if (!span_is_open(span))
		return;
	span->partial = true;
	replay_end_span(replay, span, span->start_ns);
}
