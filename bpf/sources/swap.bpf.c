// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `swap`. No tracepoint marks a swap-in, and the functions that read only submit, so
 * this times do_swap_page(), in which the fault waits.
 */
#include "bpf/lib/stack.h"

#define FAULT_MAJOR 0x4
#define FAULT_RETRY 0x400

struct swap_fault {
	u64 start_ns; /* 0 outside one */
	u64 sleeps; /* the thread's count, at the start */
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct swap_fault);
} swap_faults SEC(".maps");

static __always_inline u64 swap_sleeps(void)
{
	return bpf_get_current_task_btf()->nvcsw;
}

static __always_inline int swap_fault_begin(void)
{
	if (!task_keeps(task_current(), KIND_swapin))
		return 0;
	struct swap_fault *fault = bpf_task_storage_get(&swap_faults, bpf_get_current_task_btf(),
							NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (fault && fault->start_ns)
		count_unmatched(SOURCE_swap, 1);
	if (fault)
		*fault = (struct swap_fault){ bpf_ktime_get_ns(), swap_sleeps() };
	else
		count_skipped(SOURCE_swap);
	return 0;
}

/* A fault is major if it read the page. If it slept for a read already under way, it is retried. */
static __always_inline int swap_fault_end(void *ctx, u32 result)
{
	struct swap_fault *fault =
		bpf_task_storage_get(&swap_faults, bpf_get_current_task_btf(), NULL, 0);
	struct task_state *state = task_find(bpf_get_current_task());
	struct record record;

	if (!fault || !fault->start_ns || !state)
		return 0;
	u64 start_ns = fault->start_ns;

	fault->start_ns = 0;
	if (!(result & FAULT_MAJOR) && !(result & FAULT_RETRY && swap_sleeps() != fault->sleeps))
		return 0;
	u32 key = task_key(state);
	struct event_swapin *event = RECORD_OPEN(&record, swap, swapin, key, STACK_ROOM_BYTES);

	if (!event)
		return 0;
	event->elapsed_ns = event->head.time_ns - start_ns;
	event->stack = record_add_stack(&record, ctx, state, 0);
	record_close(&record);
	return 0;
}

SEC("?fentry/do_swap_page")
int krec_swap_fentry(void)
{
	return swap_fault_begin();
}

SEC("?fexit/do_swap_page")
int krec_swap_fexit(u64 *ctx)
{
	return swap_fault_end(ctx, (u32)ctx[1]);
}

SEC("?kprobe/do_swap_page")
int krec_swap_kprobe(void)
{
	return swap_fault_begin();
}

SEC("?kretprobe/do_swap_page")
int krec_swap_kretprobe(struct pt_regs *ctx)
{
	return swap_fault_end(ctx, (u32)REGS_RESULT(ctx));
}
