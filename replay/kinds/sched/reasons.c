// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/sched/reasons.h"

#include "replay/spans/frames.h"

struct sign {
	const char *prefix;
	int meaning;
};

/* The frame nearest the leaf decides, so a lock taken on the way to a disk is a lock. */
static const struct sign wait_signs[] = {
	{ "futex_wait", REASON_FUTEX },
	{ "futex_do_wait", REASON_FUTEX },
	{ "futex_lock_pi", REASON_FUTEX },
	{ "__mutex_lock", REASON_LOCK },
	{ "rwsem_down_", REASON_LOCK },
	{ "percpu_rwsem_wait", REASON_LOCK },
	{ "rt_mutex_slowlock", REASON_LOCK },
	{ "__down_common", REASON_LOCK },
	{ "__lock_sock", REASON_LOCK },
	{ "__vma_start_write", REASON_LOCK },
	{ "locks_lock_inode_wait", REASON_LOCK },
	{ "do_lock_file_wait", REASON_LOCK },
	{ "fcntl_setlk", REASON_LOCK },
	{ "__do_semtimedop", REASON_LOCK },
	{ "io_schedule", REASON_IO },
	{ "jbd2_log_wait_commit", REASON_IO },
	{ "wait_transaction_locked", REASON_IO },
	{ "xlog_wait", REASON_IO },
	{ "xlog_cil_force", REASON_IO },
	{ "wait_log_commit", REASON_IO },
	{ "wb_wait_for_completion", REASON_IO },
	{ "balance_dirty_pages", REASON_IO },
	{ "submit_bio_wait", REASON_IO },
	{ "read_events", REASON_IO },
	{ "io_cqring_wait", REASON_IO },
	{ "rpc_wait_bit_killable", REASON_IO },
	{ "p9_client_", REASON_IO },
	{ "request_wait_answer", REASON_IO },
	{ "vfs_fsync", REASON_IO },
	{ "do_fsync", REASON_IO },
	{ "do_nanosleep", REASON_SLEEP },
	{ "msleep", REASON_SLEEP },
	{ "usleep_range", REASON_SLEEP },
	{ "sigsuspend", REASON_SLEEP },
	{ "do_sigtimedwait", REASON_SLEEP },
	{ "__do_sys_pause", REASON_SLEEP },
	{ "__x64_sys_pause", REASON_SLEEP },
	{ "__ia32_sys_pause", REASON_SLEEP },
	{ "do_select", REASON_POLL },
	{ "do_poll", REASON_POLL },
	{ "do_sys_poll", REASON_POLL },
	{ "ep_poll", REASON_POLL },
	{ "do_epoll_wait", REASON_POLL },
	{ "pipe_read", REASON_POLL },
	{ "anon_pipe_read", REASON_POLL },
	{ "eventfd_read", REASON_POLL },
	{ "n_tty_read", REASON_POLL },
	{ "sk_wait_data", REASON_POLL },
	{ "unix_stream_read", REASON_POLL },
	{ "__skb_wait_for_more_packets", REASON_POLL },
	{ "inet_csk_accept", REASON_POLL },
	{ "do_msgrcv", REASON_POLL },
	{ NULL, REASON_OTHER },
};

static const char *const purposes[] = { NULL, "[timer]", "[I/O completion]", "[network]" };

/* A disk that completes its requests from a timer is still a disk. */
static const struct sign wake_signs[] = {
	{ "hrtimer_wakeup", 1 },
	{ "process_timeout", 1 },
	{ "call_timer_fn", 1 },
	{ "__hrtimer_run_queues", 1 },
	{ "bio_endio", 2 },
	{ "blk_update_request", 2 },
	{ "blk_mq_end_request", 2 },
	{ "__blk_mq_end_request", 2 },
	{ "blk_flush_complete_seq", 2 },
	{ "blk_complete_reqs", 2 },
	{ "iomap_dio_bio_end_io", 2 },
	{ "end_bio_bh_io_sync", 2 },
	{ "net_rx_action", 3 },
	{ NULL, 0 },
};

static int sign_find(const struct sign *signs, const struct stack *stack)
{
	for (u32 i = 0; stack && i < stack->count && object_in_kernel(stack->frames[i]->object);
	     i++) {
		const struct text *symbol = stack->frames[i]->symbol;

		for (const struct sign *sign = signs; symbol && sign->prefix; sign++)
			if (*sign->prefix == *symbol->bytes &&
			    !strncmp(symbol->bytes, sign->prefix, strlen(sign->prefix)))
				return sign->meaning;
	}
	while (signs->prefix)
		signs++;
	return signs->meaning;
}

/*
 * A program's first thread that polls or sleeps from its start to its end is the very thing that
 * was recorded. Its other threads, and one that waits for them, are parked.
 */
static bool is_parked(const struct span *span, const struct blocking *blocking, enum reason reason)
{
	return blocking->spans_capture &&
	       (blocking->under_way || span->who->tid != span->who->pid || reason == REASON_FUTEX);
}

enum reason reason_of(const struct span *span, const struct blocking *blocking)
{
	if (blocking->lock_type == LOCK_KERNEL)
		return REASON_LOCK;
	if (blocking->lock_type == LOCK_USER_MUTEX)
		return REASON_FUTEX;
	if (blocking->state == THREAD_IDLE || blocking->state == THREAD_PARKED)
		return REASON_IDLE;
	if (blocking->iowait)
		return REASON_IO;
	enum reason reason = blocking->lock_type ? REASON_FUTEX
						 : (enum reason)sign_find(wait_signs, span->stack);

	if (blocking->state != THREAD_SLEEPING || reason == REASON_LOCK || reason == REASON_IO)
		return reason;
	return span->who->flags & TASK_KERNEL || is_parked(span, blocking, reason) ? REASON_IDLE
										   : reason;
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
