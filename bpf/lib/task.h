// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the programs remember about each task: its key, whether it is in scope, and its open spans.
 *
 * States live in an array indexed by a hash of the task's address, with a hash map for collisions.
 * That is several times cheaper than task storage, which may also refuse a nested program. A state
 * is made when a task is born or first seen, and freed at its last context switch.
 */
#pragma once

#include "bpf/lib/cgroup.h"
#include "bpf/lib/filter.h"
#include "bpf/lib/ring.h"
#include "bpf/wire/syscalls.h"

#define TASK_SLOT_BITS 13
#define PID_MAX_LEVELS 8

enum announcement {
	ANNOUNCED_NEVER,
	ANNOUNCED_STALE, /* its attributes have changed since, or the event was lost */
	ANNOUNCED_CURRENT,
};

/*
 * For bpf/lib/stack.h. A place is a hash of the user's instruction and stack pointers, and a last
 * bit for whether the thread blocks. One that shares its bit with a brief one goes without a copy.
 */
#define WAIT_PLACE_BITS 10
#define WAIT_PLACE_WORDS ((1 << WAIT_PLACE_BITS) / 64)

struct wait_history {
	u64 last_ns;
	u16 last_place;
	u64 brief_places[WAIT_PLACE_WORDS]; /* a bit for each */
};

/* For bpf/lib/title.h. */
struct title_watch {
	u32 hash;
	u16 jiffies; /* at the last look */
	u8 looks, changes;
};

#define QUOTA_LEVELS 2

/* For bpf/lib/quota.h. */
struct quota_watch {
	u32 throttles[QUOTA_LEVELS]; /* of its cgroups that have a quota, when it joined a run queue
				      */
	u32 unlimited_until; /* in jiffies: it had none not long ago */
};

/* For bpf/lib/futex.h: the last futex that other processes could share. */
struct futex_place {
	u64 address;
	u64 inode, offset; /* the first is 0 in private memory */
};

/* For bpf/sources/block_origins.h. */
struct task_bios {
	u64 queued_ns; /* of its last bio; 0 once it has waited for anything but I/O */
	u64 operation, inode; /* the last that it submitted through io_uring */
	bool has_waited; /* for I/O, since `queued_ns` */
};

/* For bpf/lib/memory.h. */
struct task_memory {
	u64 fault_ns, fault_mark;
	u64 victim; /* the address of the last task that the kernel killed on its behalf */
	u8 stall; /* enum stall_phase */
	u8 stalls_recorded;
};

struct task_state {
	u64 task; /* its address */
	u64 cgroups; /* the address of its css_set when it was last refreshed */
	u32 key;
	u8 membership;
	bool visible; /* in scope, but for the CPU */
	u8 announced;
	u8 flags; /* enum task_flag */
	u32 pid, tid;
	u32 parent; /* the low half of its address, when the task was last announced */
	bool sched_open; /* the analyzer has a span of this thread open */
	bool program_open;
	bool holds_guard; /* see bpf/lib/guards.h */
	u8 doubts; /* how often the kernel may have skipped its system calls */
	u8 files_recorded, works_recorded;
	bool running; /* between the two switches that we saw */
	bool slept; /* its last recorded switch was to wait */
	u8 woken; /* the serial of its last wake-up since it got a CPU, or 0 */
	struct open_handler softirq; /* only where softirqs are preemptible */
	u64 work; /* the address of the item whose start was recorded, or 0 */
	/* Only under a filter; see bpf/lib/sched.h. */
	bool sched_judged;
	u32 wake_phase;
	struct task_syscall syscall;
	struct filter_task filtered;
	struct wait_history waits;
	u64 blocked_ns; /* when it last left a CPU, or 0; all ones once it has run again */
	u64 queued_ns; /* when it joined a run queue, or 0 */
	u64 off_runtime_ns; /* its CPU time plus 1 while it is known to be off a CPU, or 0 */
	struct title_watch title;
	struct quota_watch quota;
	struct futex_place futex;
	struct task_bios bios;
	struct task_memory memory;
	struct contention contention;
	struct call_stack calls; /* last, since its frames are never cleared */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << TASK_SLOT_BITS);
	__type(key, u32);
	__type(value, struct task_state);
} task_slots SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1 << 17);
	__type(key, u64);
	__type(value, struct task_state);
} task_overflow SEC(".maps");

/* The recorder sizes and fills this. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, u64);
	__type(value, u32);
} scope_ids SEC(".maps");

u32 last_task_key;
const struct task_state blank_task_state;

static __always_inline struct task_state *task_slot(u64 address)
{
	u32 index = (address * 0x9e3779b97f4a7c15ULL) >> (64 - TASK_SLOT_BITS);

	return bpf_map_lookup_elem(&task_slots, &index);
}

/* The state of the task at @address, if it has one. This is the cheap way, for hot paths. */
static __always_inline struct task_state *task_find(u64 address)
{
	struct task_state *state = task_slot(address);

	if (__builtin_expect(state && state->task == address, 1))
		return state;
	return bpf_map_lookup_elem(&task_overflow, &address);
}

static __always_inline bool cpu_in_scope(u32 cpu)
{
	return !settings.by_cpu || settings.cpus[cpu / 64 % (SCOPE_MAX_CPUS / 64)] >> cpu % 64 & 1;
}

/* Whether a span that starts now, on this CPU, is recorded. */
static __always_inline bool task_in_scope(const struct task_state *state)
{
	return state && state->visible &&
	       (!settings.by_cpu || cpu_in_scope(bpf_get_smp_processor_id()));
}

/* The same, and --filter too, for a @kind that has no values of its own to test. */
static __always_inline bool task_keeps(const struct task_state *state, enum kind kind)
{
	return task_in_scope(state) &&
	       (!FILTER_ON || filter_keeps(kind, &state->filtered, bpf_get_smp_processor_id()));
}

/* Whether its attributes are recorded at once. Under a filter they wait for a span that matches. */
static __always_inline bool task_is_listed(const struct task_state *state)
{
	return state->visible && (!FILTER_ON || state->announced);
}

/* task_in_scope() for sources whose events the recorder's own work would multiply. */
static __always_inline bool task_in_scope_not_us(const struct task_state *state)
{
	return task_in_scope(state) && !(state->membership & MEMBER_RECORDER);
}

/* The number of the struct pid at @address in the recorder's PID namespace, or 0. */
GLOBAL_FUNCTION int pid_number(u64 address)
{
	struct pid *pid = (void *)address;
	u32 level = BPF_CORE_READ(pid, level);
	void *numbers = (void *)pid + bpf_core_field_offset(struct pid, numbers);

	for (u64 i = 0; i <= level && i < PID_MAX_LEVELS; i++) {
		struct upid *upid = numbers + i * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(upid, ns, ns.inum) == settings.pid_namespace)
			return BPF_CORE_READ(upid, nr);
	}
	return 0;
}

static __always_inline int task_id(u64 task_address)
{
	return pid_number((u64)BPF_CORE_READ((struct task_struct *)task_address, thread_pid));
}

/* An exec keeps both of these, whichever thread makes it. */
static __always_inline u64 process_key(struct task_struct *task)
{
	return BPF_CORE_READ(task, group_leader, start_time) >> 10 << 22 |
	       BPF_CORE_READ(task, tgid);
}

/* Matches the filter's patterns against the texts that task_announce() would record. */
GLOBAL_FUNCTION int task_match(struct task_state *state, u64 new_comm)
{
	static const char cut_mark[] = WIRE_CUT_MARK;

	if (!FILTER_ON || !state)
		return 0;
	struct task_struct *task = (void *)state->task;
	struct kernfs_node *node = cgroup_node_of(task);
	struct filter_span *span = filter_span_open(NULL, 0);
	u64 level = 0;

	if (!span)
		return 0;
	filter_set_text(span, FIELD_comm,
			new_comm ? (void *)new_comm
				 : (void *)task + bpf_core_field_offset(task->comm));
	span->text.parts[0] = span->text.parts[1] = 0;
	for (; level < CGROUP_MAX_LEVELS && cgroup_above(node); level++) {
		span->text.parts[level] = (u64)BPF_CORE_READ(node, name);
		span->text.parts[level + 1] =
			level + 1 == CGROUP_MAX_LEVELS ? address_of(cut_mark) : 0;
		node = cgroup_above(node);
	}
	span->text.count = (level ?: 1) + 1;
	filter_match(&span->text, FIELD_cgroup, &span->matches);
	state->filtered.matches = span->matches;
	state->filtered.pid = state->pid;
	state->filtered.tid = state->tid;
	state->filtered.has_ids = !(state->flags & TASK_FOREIGN);
	filter_span_release(span);
	return 0;
}

/* Records the task's attributes. @new_comm is the address of a name that it is about to take, or 0.
 * If nothing else has changed, it leaves the parent and the cgroup for the recorder to fill in. */
GLOBAL_FUNCTION int task_announce(struct task_state *state, u64 new_comm)
{
	if (!state)
		return 0;
	struct task_struct *task = (void *)state->task;
	struct record record;
	struct event_task *event =
		RECORD_OPEN(&record, tasks, task, state->key, COMM_BYTES + CGROUP_ROOM_BYTES);

	if (!event) {
		state->announced = state->announced ? ANNOUNCED_STALE : ANNOUNCED_NEVER;
		return 0;
	}
	event->process = process_key(task);

	const struct task_struct *parent = BPF_CORE_READ(task, real_parent);
	const bool is_renamed = new_comm && state->announced == ANNOUNCED_CURRENT &&
				state->visible && state->parent == (u32)(u64)parent;

	state->announced = ANNOUNCED_CURRENT;
	state->parent = (u32)(u64)parent;
	event->pid = state->pid;
	event->tid = state->tid;
	event->flags = state->flags | (state->visible ? 0 : TASK_OUTSIDE);
	bpf_probe_read_kernel_str(record_end(&record), COMM_BYTES,
				  new_comm ? (void *)new_comm
					   : (void *)task + bpf_core_field_offset(task->comm));
	event->comm = record_added(&record, WIRE_STRING, COMM_BYTES);
	if (state->visible && !is_renamed) {
		event->ppid = task_id((u64)BPF_CORE_READ(parent, group_leader));
		event->cgroup = record_add_cgroup(&record, cgroup_node_of(task));
	}
	record_close(&record);
	return 0;
}

static __always_inline u32 scope_lookup(bool is_thread, u32 id)
{
	u64 key = SCOPE_KEY(is_thread, id);
	u32 *membership = id ? bpf_map_lookup_elem(&scope_ids, &key) : NULL;

	return membership ? *membership : 0;
}

/* Whether the task's process, or its parent, descends from COMMAND. The kernel can skip a birth. */
static __always_inline u32 descent_lookup(struct task_struct *task)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	const struct task_state *elder =
		task_find((u64)(leader == task ? BPF_CORE_READ(task, real_parent) : leader));

	return elder ? elder->membership & MEMBER_COMMAND : 0;
}

/* The membership that --comm gives to a process with the name at @address. */
GLOBAL_FUNCTION int name_lookup(u64 address)
{
	u8 name[COMM_BYTES] = { 0 };
	u64 matched = settings.names.starts;

	bpf_probe_read_kernel_str(name, sizeof(name), (void *)address);
	for (int i = 0; i < COMM_BYTES - 1; i++) {
		if (!name[i])
			return matched & settings.names.ends ? settings.named_membership : 0;
		matched = (matched << 1 & settings.names.steps[name[i]]) |
			  (matched & settings.names.stars);
	}
	/* The kernel may have cut the name short, so one that has matched all the way will do. */
	return matched & (settings.names.ends | settings.names.long_ends)
		       ? settings.named_membership
		       : 0;
}

/* Works out ids and scope again. A task that was @found, not born, may be one that was named. */
GLOBAL_FUNCTION int task_refresh(struct task_state *state, int found)
{
	if (!state)
		return 0;
	struct task_struct *task = (void *)state->task;

	if (!state->key)
		__sync_val_compare_and_swap(&state->key, 0,
					    __sync_fetch_and_add(&last_task_key, 1) + 1);
	state->tid = task_id((u64)task);
	state->pid = task_id((u64)BPF_CORE_READ(task, group_leader));
	if (!BPF_CORE_READ(task, pid))
		state->flags = TASK_IDLE | TASK_KERNEL;
	else
		state->flags = (BPF_CORE_READ(task, flags) & PF_KTHREAD ? TASK_KERNEL : 0) |
			       (state->tid ? 0 : TASK_FOREIGN);
	if (found)
		state->membership |= scope_lookup(false, state->pid) |
				     scope_lookup(true, state->tid) | descent_lookup(task);

	if (settings.names.starts && !(state->membership & MEMBER_RECORDER))
		state->membership |= name_lookup((u64)BPF_CORE_READ(task, group_leader) +
						 bpf_core_field_offset(task->comm));
	u32 named = state->membership &
		    (MEMBER_COMMAND | MEMBER_PROCESS | MEMBER_THREAD | MEMBER_NAMED);

	state->visible = (named || !settings.by_task) && !(state->membership & MEMBER_EXCLUDED) &&
			 cgroup_in_scope(task);
	if (FILTER_ON)
		task_match(state, 0);
	state->cgroups = (u64)BPF_CORE_READ(task, cgroups);
	if (state->announced)
		state->announced = ANNOUNCED_STALE;
	return 0;
}

/* The task's state, which is blank but for `task` if it is new. */
static __always_inline struct task_state *task_claim(u64 address)
{
	struct task_state *state = task_find(address);

	if (state)
		return state;
	state = task_slot(address);
	if (state) {
		u64 owner = __sync_val_compare_and_swap(&state->task, 0, address);

		if (!owner || owner == address)
			return state;
	}
	bpf_map_update_elem(&task_overflow, &address, &blank_task_state, BPF_NOEXIST);
	state = bpf_map_lookup_elem(&task_overflow, &address);
	if (state)
		state->task = address;
	else
		count_skipped(SOURCE_tasks);
	return state;
}

static __always_inline void task_forget(u64 address)
{
	struct task_state *state = task_slot(address);

	if (!state || state->task != address) {
		bpf_map_delete_elem(&task_overflow, &address);
		return;
	}
	__builtin_memset(&state->cgroups, 0,
			 __builtin_offsetof(struct task_state, calls.frames[1]) -
				 sizeof(state->task));
	__sync_lock_test_and_set(&state->task, 0);
}

GLOBAL_FUNCTION int task_meet(u64 address)
{
	struct task_state *state = task_claim(address);

	return task_refresh(state, state && !state->cgroups);
}

/* The state of @task, made or brought up to date if need be. */
static __always_inline struct task_state *task_of(struct task_struct *task)
{
	u64 address = address_of(task);
	struct task_state *state = task_find(address);

	if (__builtin_expect(state && state->cgroups == (u64)BPF_CORE_READ(task, cgroups), 1))
		return state;
	if (task->__state & TASK_DEAD)
		return state;
	task_meet(address);
	return task_find(address);
}

static __always_inline struct task_state *task_current(void)
{
	return task_of(bpf_get_current_task_btf());
}

/* The key by which an event names the task. Call it before opening that event's record. */
static __always_inline u32 task_key(struct task_state *state)
{
	if (__builtin_expect(state->announced != ANNOUNCED_CURRENT, 0))
		task_announce(state, 0);
	return state->key;
}

/*
 * For rare events of the default sources, these two save the verifier much time at start-up. They
 * rely on the context switch, which keeps each task's state current and announces it.
 */
static __always_inline struct task_state *task_current_as_known(void)
{
	return task_find(bpf_get_current_task());
}

static __always_inline u32 task_key_as_known(struct task_state *state)
{
	return FILTER_ON || !SOURCE_ON(sched) ? task_key(state) : state->key;
}
