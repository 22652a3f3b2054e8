// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of oncpu, runq and offcpu spans. */
#include "base/units.h"
#include "replay/kinds/sched/sched.h"
#include "replay/kinds/sched/thread.h"
#include "replay/spans/frames.h"
#include "replay/spans/sites.h"
#include "symbols/demangle.h"
#include "symbols/kernel_roles.h"

static struct value get_wait_name(const struct span *span)
{
	for (u32 i = 0; span->stack && i < span->stack->count; i++) {
		struct frame *frame = span->stack->frames[i];

		if (frame_is_inlined(frame))
			continue;
		if (!object_in_kernel(frame->object) || !frame->symbol ||
		    !kernel_function_is(frame->symbol->bytes,
					KERNEL_SCHEDULER | KERNEL_TRACING | KERNEL_PROGRAM))
			return value_text(frame_name(frame));
	}
	return span_function(span);
}

static struct value get_state(const struct span *span)
{
	static const char *const letters[] = {
		[THREAD_SLEEPING] = "S", [THREAD_DISK] = "D",	[THREAD_IDLE] = "I",
		[THREAD_STOPPED] = "T",	 [THREAD_TRACED] = "t", [THREAD_PARKED] = "P",
	};

	return span_word(span, letters[thread_of(span)->blocking.state]);
}

static struct value get_waker(const struct span *span)
{
	return value_text(thread_of(span)->waker);
}

static struct value get_waker_tid(const struct span *span)
{
	const struct identity *waker = thread_of(span)->waker_who;

	return waker && identity_has_ids(waker) ? value_of(FORM_INT, waker->tid) : NO_VALUE;
}

static enum reason wait_reason(const struct span *span)
{
	return reason_of(span, &thread_of(span)->blocking, thread_of(span)->waker_stack);
}

static struct value get_idle(const struct span *span)
{
	return value_of(FORM_BOOL, wait_reason(span) == REASON_IDLE);
}

static struct value get_waker_stack(const struct span *span)
{
	return value_stack(thread_of(span)->waker_stack);
}

static struct value get_reason(const struct span *span)
{
	return span_word(span, reason_name(wait_reason(span)));
}

/* The name starts with the variable's symbol, which may be mangled. */
static struct value get_lock(const struct span *span)
{
	struct text *lock = thread_of(span)->lock;
	const enum awaited awaited = lock ? offcpu_awaited(span) : AWAITS_UNKNOWN;

	/* Where a thread waits for work or for another's end, nothing is held. */
	if (!lock || awaited == AWAITS_CHILD ||
	    (awaited == AWAITS_CONDITION && wait_reason(span) == REASON_IDLE))
		return NO_VALUE;
	if (*lock->bytes != '_')
		return value_text(lock);
	if (!lock->name.derived) {
		size_t length = strcspn(lock->bytes, "+ ");
		AUTO_FREE char *symbol = xstrndup(lock->bytes, length),
			       *readable = demangle(symbol);
		AUTO_FREE char *whole = xasprintf("%s%s", readable ?: symbol, lock->bytes + length);

		name_derive(lock, text_from(lock->name.pool, whole));
	}
	return value_text(lock->name.derived);
}

static struct value get_request(const struct span *span)
{
	return value_if(thread_of(span)->request, FORM_INT, thread_of(span)->request);
}

static struct value get_site(const struct span *span)
{
	return value_text(stack_site(span->stack).name);
}

static struct value get_sender(const struct span *span)
{
	return thread_of(span)->blocking.state == THREAD_STOPPED
		       ? value_text(thread_of(span)->sender)
		       : NO_VALUE;
}

static struct value get_queue_reason(const struct span *span)
{
	return thread_of(span)->quota.limit_ns ? span_word(span, "throttled") : NO_VALUE;
}

/* Whoever ran while the thread was not allowed to took nothing from it. */
static const struct task *rival_of(const struct span *span)
{
	return thread_of(span)->quota.limit_ns ? NULL : thread_of(span)->rival;
}

static struct value get_rival(const struct span *span)
{
	return rival_of(span) ? value_text(rival_of(span)->who->comm) : NO_VALUE;
}

static struct value get_rival_tid(const struct span *span)
{
	const struct task *rival = rival_of(span);

	return rival && identity_has_ids(rival->who) ? value_of(FORM_INT, rival->who->tid)
						     : NO_VALUE;
}

static struct value get_quota(const struct span *span)
{
	const struct quota *quota = &thread_of(span)->quota;

	if (!quota->limit_ns)
		return NO_VALUE;

	AUTO_FREE char *words = quota_describe(quota->limit_ns, quota->period_ns);

	return span_text(span, words, strlen(words));
}

static struct value get_quota_cgroup(const struct span *span)
{
	return value_text(thread_of(span)->quota.cgroup);
}

const struct span_class oncpu_class = {
	.kind = KIND_OF(oncpu),
	.get = { [FIELD_name] = span_comm },
};

const struct span_class runq_class = {
	.kind = KIND_OF(runq),
	.get = { [FIELD_name] = span_comm,
		 [FIELD_reason] = get_queue_reason,
		 [FIELD_rival] = get_rival,
		 [FIELD_rival_tid] = get_rival_tid,
		 [FIELD_quota] = get_quota,
		 [FIELD_quota_cgroup] = get_quota_cgroup },
};

const struct span_class offcpu_class = {
	.kind = KIND_OF(offcpu),
	.get = { [FIELD_name] = get_wait_name,
		 [FIELD_state] = get_state,
		 [FIELD_reason] = get_reason,
		 [FIELD_lock] = get_lock,
		 [FIELD_waker] = get_waker,
		 [FIELD_waker_stack] = get_waker_stack,
		 [FIELD_waker_tid] = get_waker_tid,
		 [FIELD_request] = get_request,
		 [FIELD_idle] = get_idle,
		 [FIELD_site] = get_site,
		 [FIELD_sender] = get_sender },
};

u64 runq_recorder_ns(const struct span *span)
{
	return span->class == &runq_class ? MIN(thread_of(span)->recorder_ns, span->duration_ns)
					  : 0;
}

u32 offcpu_waker_key(const struct span *span)
{
	return span->class == &offcpu_class ? thread_of(span)->waker_key : 0;
}

enum awaited offcpu_awaited(const struct span *span)
{
	return awaited_of(span->stack, &thread_of(span)->blocking);
}

bool offcpu_was_signalled(const struct span *span)
{
	return thread_of(span)->blocking.signalled;
}

u64 offcpu_holder_tid(const struct span *span)
{
	return thread_of(span)->blocking.holder;
}

u32 runq_rival_key(const struct span *span)
{
	return span->class == &runq_class && rival_of(span) ? rival_of(span)->key : 0;
}
