// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/signs.h"

#include <string.h>

#include "replay/spans/value.h"

/* The frame nearest the leaf decides, so a lock taken on the way to a disk is a lock. */
static const struct sign wait_signs[] = {
	{ "futex_wait", SIGN_FUTEX },
	{ "futex_do_wait", SIGN_FUTEX },
	{ "futex_lock_pi", SIGN_FUTEX },
	{ "__mutex_lock", SIGN_LOCK },
	{ "rwsem_down_", SIGN_LOCK },
	{ "percpu_rwsem_wait", SIGN_LOCK },
	{ "rt_mutex_slowlock", SIGN_LOCK },
	{ "__down_common", SIGN_LOCK },
	{ "__lock_sock", SIGN_LOCK },
	{ "__vma_start_write", SIGN_LOCK },
	{ "locks_lock_inode_wait", SIGN_LOCK },
	{ "do_lock_file_wait", SIGN_LOCK },
	{ "fcntl_setlk", SIGN_LOCK },
	{ "__do_semtimedop", SIGN_LOCK },
	{ "io_schedule", SIGN_IO },
	{ "jbd2_log_wait_commit", SIGN_IO },
	{ "wait_transaction_locked", SIGN_IO },
	{ "xlog_wait", SIGN_IO },
	{ "xlog_cil_force", SIGN_IO },
	{ "wait_log_commit", SIGN_IO },
	{ "wb_wait_for_completion", SIGN_IO },
	{ "balance_dirty_pages", SIGN_IO },
	{ "submit_bio_wait", SIGN_IO },
	{ "read_events", SIGN_IO },
	{ "io_cqring_wait", SIGN_RING },
	{ "rpc_wait_bit_killable", SIGN_IO },
	{ "p9_client_", SIGN_IO },
	{ "request_wait_answer", SIGN_IO },
	{ "vfs_fsync", SIGN_IO },
	{ "do_fsync", SIGN_IO },
	{ "do_nanosleep", SIGN_SLEEP },
	{ "hrtimer_nanosleep", SIGN_SLEEP },
	{ "msleep", SIGN_SLEEP },
	{ "usleep_range", SIGN_SLEEP },
	{ "sigsuspend", SIGN_SIGNAL },
	{ "do_sigtimedwait", SIGN_SIGNAL },
	{ "__do_sys_pause", SIGN_SIGNAL },
	{ "__x64_sys_pause", SIGN_SIGNAL },
	{ "__ia32_sys_pause", SIGN_SIGNAL },
	{ "do_select", SIGN_POLL },
	{ "do_poll", SIGN_POLL },
	{ "do_sys_poll", SIGN_POLL },
	{ "ep_poll", SIGN_POLL },
	{ "do_epoll_wait", SIGN_POLL },
	{ "pipe_read", SIGN_READ },
	{ "anon_pipe_read", SIGN_READ },
	{ "eventfd_read", SIGN_READ },
	{ "n_tty_read", SIGN_READ },
	{ "sk_wait_data", SIGN_READ },
	{ "unix_stream_read", SIGN_READ },
	{ "__skb_wait_for_more_packets", SIGN_READ },
	{ "inet_csk_accept", SIGN_POLL },
	{ "do_msgrcv", SIGN_READ },
	{ "unix_accept", SIGN_POLL },
	{ "unix_stream_data_wait", SIGN_READ },
	{ "__unix_dgram_recvmsg", SIGN_READ },
	{ "timerfd_read", SIGN_READ },
	{ "signalfd_read", SIGN_READ },
	{ "inotify_read", SIGN_READ },
	{ "do_mq_timedreceive", SIGN_READ },
	{ "fuse_dev_do_read", SIGN_READ },
	{ "do_wait", SIGN_CHILD },
	{ "kernel_wait", SIGN_CHILD },
	{ "wait_for_vfork_done", SIGN_CHILD },
	{ "kernel_clone", SIGN_CHILD },
	{ "pipe_write", SIGN_ROOM },
	{ "anon_pipe_write", SIGN_ROOM },
	{ "pipe_wait_writable", SIGN_ROOM },
	{ "sk_stream_wait_memory", SIGN_ROOM },
	{ "sock_alloc_send_pskb", SIGN_ROOM },
	{ "unix_wait_for_peer", SIGN_ROOM },
	{ "n_tty_write", SIGN_ROOM },
	{ "do_msgsnd", SIGN_ROOM },
	{ "do_mq_timedsend", SIGN_ROOM },
	{ "mem_cgroup_handle_over_high", SIGN_MEMORY },
	{ "__mem_cgroup_handle_over_high", SIGN_MEMORY },
	{ "reclaim_throttle", SIGN_MEMORY },
	{ "try_to_free_", SIGN_MEMORY },
	{ "try_charge_memcg", SIGN_MEMORY },
	{ "__alloc_pages_slowpath", SIGN_MEMORY },
	{ "do_freezer_trap", SIGN_FROZEN },
	{ "__refrigerator", SIGN_FROZEN },
	{ NULL, SIGN_OTHER },
};

int sign_find(const struct sign *signs, const struct stack *stack)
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

bool stack_has(const struct stack *stack, const char *prefix)
{
	return sign_find((const struct sign[]){ { prefix, true }, { NULL, false } }, stack);
}

/* Where do_freezer_trap() is inlined, its caller goes to sleep. */
static bool sleeps_in_get_signal(const struct stack *stack)
{
	u32 at = 0;

	while (stack && at < stack->count && stack->frames[at]->symbol &&
	       strstr(stack->frames[at]->symbol->bytes, "schedule"))
		at++;
	return stack && at < stack->count && text_equals(stack->frames[at]->symbol, "get_signal");
}

enum wait_sign wait_sign_find(const struct stack *stack)
{
	const enum wait_sign sign = (enum wait_sign)sign_find(wait_signs, stack);

	return sign == SIGN_OTHER && sleeps_in_get_signal(stack) ? SIGN_FROZEN : sign;
}
