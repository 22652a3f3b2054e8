// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `counters`. Each CPU has one set of counters, however many tasks and cgroups there
 * are, and what they gain between two switches is the running task's.
 */
#include "bpf/wire/counters.h"
#include "bpf/lib/task.h"

const volatile struct counters_settings counters_settings;

/* The recorder sizes and fills this. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(u32));
} counters_events SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, READING_COUNT);
	__type(key, u32);
	__type(value, struct counts);
} counters_readings SEC(".maps");

static __always_inline struct counts *counts_kept(u32 which)
{
	return bpf_map_lookup_elem(&counters_readings, &which);
}

/* Brings counter @index of @last up to date, and adds what it gained to @gains. */
GLOBAL_FUNCTION int counter_advance(u64 index, struct counts *last, struct counts *gains)
{
	u32 element = index * counters_settings.cpus + bpf_get_smp_processor_id();
	struct bpf_perf_event_value now = { 0 };

	if (counters_settings.knows_pauses) {
		if (bpf_perf_event_read_value(&counters_events, element, &now, sizeof(now)))
			return false;
	} else {
		now.counter = bpf_perf_event_read(&counters_events, element);
		if ((s64)now.counter < 0)
			return false;
	}
	OPAQUE(index);
	if (!last || index >= COUNTERS_MAX)
		return false;
	if (gains) {
		gains->values[index] += now.counter - last->values[index];
		gains->paused_ns[index] += now.enabled - now.running - last->paused_ns[index];
	}
	last->values[index] = now.counter;
	last->paused_ns[index] = now.enabled - now.running;
	return true;
}

/* Returns whether all could be read. @gains may be NULL. */
static __always_inline bool counters_advance(struct counts *last, struct counts *gains, u64 now_ns)
{
	int all = true;

	for (u32 i = 0; i < counters_settings.count && i < COUNTERS_MAX; i++)
		all &= counter_advance(i, last, gains);
	if (gains)
		gains->time_ns += now_ns - last->time_ns;
	last->time_ns = all ? now_ns : 0;
	return all;
}

/*
 * Charges the running task. A CPU's first reading, and one after a failure, only sets the base.
 * @switches is 1 at a context switch that is to count as the task's.
 */
GLOBAL_FUNCTION int counters_charge(struct task_state *state, u64 switches)
{
	struct counts *last = counts_kept(READING_LAST_SWITCH);
	struct event_counts *event = NULL;
	struct record record;

	if (!last || !counters_settings.count || !cpu_in_scope(bpf_get_smp_processor_id()))
		return 0;
	if (last->time_ns && task_keeps(state, KIND_oncpu) && !(state->flags & TASK_IDLE)) {
		u32 key = task_key(state);

		event = RECORD_OPEN(&record, counters, counts, key, 0);
	}
	if (!event) {
		counters_advance(last, NULL, bpf_ktime_get_ns());
		return 0;
	}
	if (!counters_advance(last, (void *)&event->elapsed_ns, event->head.time_ns))
		count_skipped(SOURCE_counters);
	if (counters_settings.switches < COUNTERS_MAX)
		(&event->value0)[counters_settings.switches % COUNTERS_MAX] += switches;
	record_close(&record);
	return 0;
}

/* Before the source `tasks` forgets a task that has died. */
SEC("tp_btf/sched_switch")
int krec_counters_switch_first(u64 *ctx)
{
	struct task_struct *leaving = (void *)ctx[1];
	struct counts *last = counts_kept(READING_LAST_SWITCH);

	/* Like `perf stat`, this leaves out a task's last switch. */
	counters_charge(task_of(leaving), !(leaving->__state & TASK_DEAD));
	/* The kernel counts the switch just after this tracepoint, as if it were the next task's.
	 */
	if (last && counters_settings.switches < COUNTERS_MAX)
		last->values[counters_settings.switches % COUNTERS_MAX]++;
	return 0;
}

/* What a task has done so far belongs to its old name. */
SEC("tp_btf/task_rename")
int krec_counters_rename_first(u64 *ctx __attribute__((unused)))
{
	return counters_charge(task_find(bpf_get_current_task()), 0);
}

/* Before COMMAND comes into scope, so that it is not charged for what krec did to start it. */
SEC("tp_btf/sched_process_exec")
int krec_counters_exec_first(u64 *ctx __attribute__((unused)))
{
	return counters_charge(task_find(bpf_get_current_task()), 0);
}

/* The recorder runs this on each CPU now and then, for the sake of tasks that never leave it. */
SEC("raw_tp")
int krec_counters_flush(void *ctx __attribute__((unused)))
{
	return counters_charge(task_find(bpf_get_current_task()), 0);
}

/* These two go around the program of --bpf-prog. */
SEC("?fentry")
int krec_counters_program_entry(void *ctx __attribute__((unused)))
{
	struct counts *entry = counts_kept(READING_PROGRAM_ENTRY);

	if (entry)
		counters_advance(entry, NULL, bpf_ktime_get_ns());
	return 0;
}

SEC("?fexit")
int krec_counters_program_exit(void *ctx __attribute__((unused)))
{
	struct counts *entry = counts_kept(READING_PROGRAM_ENTRY);
	struct counts *sum = counts_kept(READING_PROGRAM_SUM);

	if (!entry || !sum || !entry->time_ns)
		return 0;
	counters_advance(entry, sum, bpf_ktime_get_ns());
	entry->time_ns = 0;
	return 0;
}
