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

/* Returns whether any of @span lies in what is being analyzed. */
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
	span->duration_ns = end_ns - MIN(span->start_ns, end_ns);
	if (span->class->traits & TRAIT_CUT_BY_LOSS)
		span->partial |= span->start_ns <
				 replay->lost_until_ns[kind_info(span->class->kind)->source];
	return true;
}

static void span_deliver(struct replay *replay, const struct span *span)
{
	const struct pass *pass = replay->pass;
	struct analysis *analysis = replay->analysis;
	u32 kind = 1U << span->class->kind;

	if (replay->observed & kind)
		vec_each(&replay->stages, stage)
			if ((*stage)->module->observes & kind)
				(*stage)->module->observe(*stage, span);
	if (replay->delivered & kind && !analysis->stopped &&
	    (pass->unfiltered ||
	     (analysis_accepts(analysis, span) &&
	      (kind != KIND_BIT(offcpu) || !apart_takes(&analysis->apart, span)))))
		pass->span(pass->context, span);
	vocabulary_sweep(&analysis->vocabulary);
}

void replay_end_span(struct replay *replay, struct span *span, u64 end_ns)
{
	if (replay->kinds >> span->class->kind & 1 && span_clip(replay, span, end_ns))
		span_deliver(replay, span);
	span_release(span);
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
