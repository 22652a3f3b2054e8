// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `kwork`: work items, and when softirqs were raised. bpf/sources/interrupts.bpf.c
 * records the handlers themselves.
 */
#include "bpf/lib/kwork.h"

struct work_struct {
	void *func;
} CORE;

/* When each item was queued. One that is cancelled never runs, so the oldest give way. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 16384);
	__type(key, u64);
	__type(value, u64);
} kwork_queued SEC(".maps");

SEC("tp_btf/softirq_raise")
int krec_kwork_raise(u64 *ctx)
{
	u64 *raised_ns = softirq_raised(ctx[0]);

	if (raised_ns && !*raised_ns)
		*raised_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/workqueue_queue_work")
int krec_kwork_queue(u64 *ctx)
{
	u64 item = address_of((void *)ctx[2]), now_ns = bpf_ktime_get_ns();

	bpf_map_update_elem(&kwork_queued, &item, &now_ns, BPF_ANY);
	return 0;
}

SEC("tp_btf/workqueue_execute_start")
int krec_kwork_begin(u64 *ctx)
{
	u64 item = address_of((void *)ctx[0]);
	const u64 *queued = bpf_map_lookup_elem(&kwork_queued, &item);
	u64 queued_ns = queued ? *queued : 0;
	struct task_state *state = task_current();
	struct record record;

	bpf_map_delete_elem(&kwork_queued, &item);
	if (state && state->work) {
		count_unmatched(SOURCE_kwork, 1);
		state->work = 0;
	}
	if (!task_keeps(state, KIND_work))
		return 0;
	u32 key = task_key(state);
	struct event_work_begin *event = RECORD_OPEN(&record, kwork, work_begin, key, 0);

	if (!event)
		return 0;
	state->work = item;
	event->serial = SERIAL_OF(++state->works_recorded);
	event->name = (u64)BPF_CORE_READ((struct work_struct *)item, func);
	event->delay_ns = delay_until(&event->head, queued_ns);
	record_close(&record);
	return 0;
}

SEC("tp_btf/workqueue_execute_end")
int krec_kwork_end(u64 *ctx)
{
	struct task_state *state = task_find(bpf_get_current_task());
	struct record record;

	if (!state || !state->work)
		return 0;
	bool same = state->work == address_of((void *)ctx[0]);

	state->work = 0;
	if (!same) {
		count_unmatched(SOURCE_kwork, 1);
		return 0;
	}
	struct event_work_end *event = RECORD_OPEN(&record, kwork, work_end, state->key, 0);

	if (!event)
		return 0;
	event->serial = SERIAL_OF(state->works_recorded);
	record_close(&record);
	return 0;
}
