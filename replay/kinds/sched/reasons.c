// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/sched/reasons.h"

#include "replay/spans/frames.h"
#include "replay/spans/sites.h"

enum wake_sign {
	WAKE_OTHER,
	WAKE_TIMER,
	WAKE_COMPLETION,
	WAKE_NETWORK,
};

static const char *const purposes[] = { NULL, "[timer]", "[I/O completion]", "[network]" };

/* A disk that completes its requests from a timer is still a disk. */
static const struct sign wake_signs[] = {
	{ "hrtimer_wakeup", WAKE_TIMER },
	{ "process_timeout", WAKE_TIMER },
	{ "call_timer_fn", WAKE_TIMER },
	{ "__hrtimer_run_queues", WAKE_TIMER },
	{ "bio_endio", WAKE_COMPLETION },
	{ "blk_update_request", WAKE_COMPLETION },
	{ "blk_mq_end_request", WAKE_COMPLETION },
	{ "__blk_mq_end_request", WAKE_COMPLETION },
	{ "blk_flush_complete_seq", WAKE_COMPLETION },
	{ "blk_complete_reqs", WAKE_COMPLETION },
	{ "iomap_dio_bio_end_io", WAKE_COMPLETION },
	{ "end_bio_bh_io_sync", WAKE_COMPLETION },
	{ "net_rx_action", WAKE_NETWORK },
	{ NULL, WAKE_OTHER },
};

static const struct sign obstacle_signs[] = {
	{ "blk_mq_get_tag", OBSTACLE_TAGS },
	{ "rq_qos_wait", OBSTACLE_IO_POLICY },
	{ "ioc_rqos_throttle", OBSTACLE_IO_POLICY },
	{ "blkcg_maybe_throttle_current", OBSTACLE_IO_POLICY },
	{ "balance_dirty_pages", OBSTACLE_DIRTY_PAGES },
	{ "try_to_free_", OBSTACLE_NONE },
	{ "mem_cgroup_handle_over_high", OBSTACLE_MEMORY_HIGH },
	{ "__mem_cgroup_handle_over_high", OBSTACLE_MEMORY_HIGH },
	{ "do_swap_page", OBSTACLE_SWAP },
	{ "shmem_swapin", OBSTACLE_SWAP },
	{ NULL, OBSTACLE_NONE },
};

/*
 * A program's first thread that polls or sleeps from its start to its end is the very thing that
 * was recorded. Its other threads, and one that waits for them, are parked.
 */
static bool is_parked(const struct span *span, const struct blocking *blocking, enum reason reason)
{
	return blocking->spans_capture &&
	       (blocking->under_way || span->who->tid != span->who->pid || reason == REASON_FUTEX);
}

/* The kernel's io_schedule() only marks a wait, and io_uring marks those for sockets too. */
static enum wait_sign wait_sign(const struct stack *stack, enum wait_sign sign,
				const struct blocking *blocking)
{
	if (blocking->lock_type)
		return blocking->lock_type == LOCK_KERNEL ? SIGN_LOCK : SIGN_FUTEX;
	if (blocking->state == THREAD_SLEEPING && (sign == SIGN_IO || blocking->iowait) &&
	    stack_has(stack, "io_cqring_wait"))
		return SIGN_RING;
	return blocking->iowait && sign != SIGN_FROZEN ? SIGN_IO : sign;
}

/* The value of a futex can make anything look like a mutex, so the stack has the last word. */
static enum awaited futex_awaited(const struct blocking *blocking, u32 hints)
{
	if (hints & HINT_JOIN)
		return AWAITS_CHILD;
	if ((hints & (HINT_LOCK | HINT_IDLE)) == HINT_LOCK ||
	    (blocking->lock_type == LOCK_USER_MUTEX &&
	     (blocking->holder || !(hints & HINT_CONDITION))))
		return AWAITS_LOCK;
	return hints & HINT_PUSH ? AWAITS_ROOM : AWAITS_CONDITION;
}

static enum awaited sign_awaited(enum wait_sign sign, u32 hints, const struct blocking *blocking)
{
	static const enum awaited plain[] = {
		[SIGN_OTHER] = AWAITS_UNKNOWN, [SIGN_LOCK] = AWAITS_LOCK,
		[SIGN_IO] = AWAITS_IO,	       [SIGN_RING] = AWAITS_INPUT,
		[SIGN_SLEEP] = AWAITS_TIME,    [SIGN_SIGNAL] = AWAITS_INPUT,
		[SIGN_POLL] = AWAITS_INPUT,    [SIGN_READ] = AWAITS_INPUT,
		[SIGN_CHILD] = AWAITS_CHILD,   [SIGN_ROOM] = AWAITS_ROOM,
		[SIGN_MEMORY] = AWAITS_MEMORY, [SIGN_FROZEN] = AWAITS_CONTINUATION,
	};

	if (blocking->state == THREAD_STOPPED || blocking->state == THREAD_TRACED)
		return AWAITS_CONTINUATION;
	if (sign == SIGN_FUTEX)
		return futex_awaited(blocking, hints);
	if (sign != SIGN_LOCK &&
	    (blocking->state == THREAD_IDLE || blocking->state == THREAD_PARKED))
		return AWAITS_INPUT;
	if ((sign == SIGN_POLL || sign == SIGN_SLEEP) && hints & HINT_LOCK)
		return AWAITS_LOCK;
	if (sign == SIGN_POLL && hints & HINT_OUTPUT)
		return AWAITS_ROOM;
	if (sign == SIGN_POLL && hints & HINT_SLEEP)
		return AWAITS_TIME;
	return sign == SIGN_OTHER && blocking->state == THREAD_DISK ? AWAITS_KERNEL : plain[sign];
}

enum awaited awaited_of(struct stack *stack, const struct blocking *blocking)
{
	const struct site site = stack_site(stack);

	return sign_awaited(wait_sign(stack, site.sign, blocking), site.hints, blocking);
}

static enum reason ring_reason(const struct stack *waker_stack)
{
	const enum wake_sign sign = (enum wake_sign)sign_find(wake_signs, waker_stack);

	return sign == WAKE_TIMER || sign == WAKE_NETWORK || stack_has(waker_stack, "io_poll_wake")
		       ? REASON_POLL
		       : REASON_IO;
}

enum reason reason_of(const struct span *span, const struct blocking *blocking,
		      const struct stack *waker_stack)
{
	const struct site site = stack_site(span->stack);
	const enum wait_sign sign = wait_sign(span->stack, site.sign, blocking);
	const u32 hints = site.hints;
	const enum awaited awaited = sign_awaited(sign, hints, blocking);
	enum reason reason = sign == SIGN_FUTEX ? REASON_FUTEX : REASON_OTHER;

	if (awaited == AWAITS_LOCK)
		return sign == SIGN_FUTEX ? REASON_FUTEX : REASON_LOCK;
	if (blocking->state == THREAD_IDLE || blocking->state == THREAD_PARKED)
		return REASON_IDLE;
	if (sign == SIGN_RING)
		reason = ring_reason(waker_stack);
	else if (awaited == AWAITS_IO)
		reason = REASON_IO;
	else if (awaited == AWAITS_TIME || sign == SIGN_SIGNAL ||
		 (awaited == AWAITS_CONDITION && hints & HINT_SLEEP &&
		  sign_find(wake_signs, waker_stack) == WAKE_TIMER))
		reason = REASON_SLEEP;
	else if (awaited == AWAITS_INPUT || sign == SIGN_POLL)
		reason = REASON_POLL;
	if (blocking->state != THREAD_SLEEPING || reason == REASON_IO)
		return reason;

	/* A read may be of the answer to the thread's own question, wherever it is made. */
	const bool lacks_work = hints & HINT_IDLE && awaits_input(awaited) && sign != SIGN_READ;

	return span->who->flags & TASK_KERNEL || lacks_work || is_parked(span, blocking, reason)
		       ? REASON_IDLE
		       : reason;
}

enum obstacle obstacle_of(const struct stack *stack)
{
	return (enum obstacle)sign_find(obstacle_signs, stack);
}

bool wake_is_loopback(const struct stack *stack)
{
	return stack_has(stack, "process_backlog");
}

const char *reason_name(enum reason reason)
{
	static const char *const names[] = {
		"lock", "futex", "io", "sleep", "poll", "idle", "other"
	};

	return names[reason];
}

const char *interrupt_purpose(const struct stack *stack)
{
	return purposes[sign_find(wake_signs, stack)];
}

struct text *interrupt_handler(const struct stack *stack)
{
	for (u32 i = 1; stack && i < stack->count; i++)
		if (text_equals(stack->frames[i]->symbol, "__handle_irq_event_percpu"))
			return frame_name(stack->frames[i - 1]);
	return NULL;
}
