// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `tasks`: the lives of threads and programs. */
#include "bpf/lib/call_stack.h"
#include "bpf/lib/guards.h"
#include "bpf/lib/memory.h"
#include "bpf/lib/path.h"
#include "bpf/lib/recorder_time.h"
#include "bpf/lib/sched.h"
#include "bpf/lib/title.h"

#define CLONE_THREAD 0x10000
#define SIGNAL_GROUP_EXIT 0x4
#define ARGS_MAX_BYTES 4096
#define RT_LOCK_FREE 0x80000000U /* READER_BIAS */

char LICENSE[] SEC("license") = "GPL";

struct linux_binprm {
	const char *filename;
} CORE;

SEC("tp_btf/task_newtask")
int krec_tasks_born(u64 *ctx)
{
	const bool is_thread = ctx[1] & CLONE_THREAD;
	u64 address = address_of((void *)ctx[0]);
	struct task_state *parent = task_current();
	u32 inherited = is_thread ? ~MEMBER_THREAD : MEMBER_COMMAND;

	/* The one process that the recorder starts while it records is its namer. */
	if (parent && parent->pid == settings.recorder_pid)
		inherited |= MEMBER_RECORDER;

	task_forget(address);
	struct task_state *state = task_claim(address);

	if (!state)
		return 0;
	state->membership = parent ? parent->membership & inherited : 0;
	state->program_open = parent && parent->program_open && is_thread;
	task_refresh(state, false);
	if (task_is_listed(state))
		task_key(state);
	title_start(state);
	if (parent && parent->membership & MEMBER_PROCESS && !state->visible && !(is_thread)) {
		struct ring *ring = ring_here();

		if (ring)
			ring->cpu.escapes++;
	}
	return 0;
}

SEC("tp_btf/task_rename")
int krec_tasks_rename(u64 *ctx)
{
	struct task_state *state = task_of((struct task_struct *)ctx[0]);

	if (!state)
		return 0;
	if (settings.names.starts && !state->visible && state->pid == state->tid) {
		state->membership |= name_lookup(address_of((void *)ctx[1]));
		task_refresh(state, false);
	}
	if (FILTER_ON)
		task_match(state, address_of((void *)ctx[1]));
	if (task_is_listed(state))
		task_announce(state, address_of((void *)ctx[1]));
	else if (state->announced)
		state->announced = ANNOUNCED_STALE;
	return 0;
}

static __always_inline void task_notice(struct task_struct *task, struct task_state *state)
{
	if (task_is_listed(state))
		task_key(state);
	if (state->visible)
		sched_found(task, state);
}

/* This names one thread of those that move. The others are noticed at their next event. */
SEC("?tp_btf/cgroup_attach_task")
int krec_tasks_moved(u64 *ctx)
{
	struct task_struct *task = (void *)ctx[2];
	struct task_state *state = task_of(task);

	if (state)
		task_notice(task, state);
	return 0;
}

/* An idle CPU gives no samples, so the time since its last one says nothing of missed ones. */
static __always_inline void idle_end(void)
{
	struct ring *ring = ring_here();

	if (ring)
		ring->cpu.sampled_ns = 0;
}

/* The perf events of a CPU die when it goes offline, and the recorder must open new ones. */
SEC("?tp_btf/cpuhp_exit")
int krec_tasks_hotplug(u64 *ctx)
{
	struct ring *ring = bpf_map_lookup_elem(&rings, &(u32){ ctx[0] });

	/* Only on its way up is a CPU in the very state whose callback has run. */
	if (ring && (int)ctx[1] == (int)ctx[2])
		ring->cpu.hotplug_ns = bpf_ktime_get_ns();
	return 0;
}

static __always_inline void task_end(const struct task_struct *task, const struct task_state *state)
{
	struct record record;
	struct event_task_end *event =
		state->announced ? RECORD_OPEN(&record, tasks, task_end, state->key, 0) : NULL;

	if (event) {
		event->serial = switch_serial(task);
		record_close(&record);
	}
	task_forget(state->task);
}

static __always_inline void sleep_note(void *ctx, struct task_struct *task,
				       struct task_state *state)
{
	const bool iowait = BPF_CORE_READ_BITFIELD(task, in_iowait);

	if (SOURCE_ON(block) && state->bios.queued_ns) {
		state->bios.has_waited = iowait;
		state->bios.queued_ns = iowait ? state->bios.queued_ns : 0;
	}
	if (SOURCE_ON(memory))
		memory_sleep(ctx, state, iowait);
}

SEC("tp_btf/sched_switch")
int krec_tasks_switch(u64 *ctx)
{
	struct task_struct *leaving = (void *)ctx[1], *coming = (void *)ctx[2];
	struct task_state *state = task_of(leaving);

	if (SOURCE_ON(calls))
		preemption_begin(state, (u8)ctx[0] || !leaving->__state);
	if (SOURCE_ON(calls) && state && !(u8)ctx[0])
		missed_root_drop(&state->calls);
	if (SOURCE_ON(cpu) && state && state->flags & TASK_IDLE)
		idle_end();
	guards_switch_out(leaving, state, (u8)ctx[0]);

	struct ring *ring = SOURCE_ON(sched) ? ring_here() : NULL;

	if (ring)
		runner_note(&ring->cpu.runner, leaving, state, coming);
	if (state)
		sched_catch_up(leaving, state);
	if (state && leaving->__state & TASK_DEAD) {
		task_end(leaving, state);
	} else if (state) {
		title_watch(state);
		if (!(u8)ctx[0] && leaving->__state)
			sleep_note(ctx, leaving, state);
		sched_switch_out(ctx, leaving, state, (u8)ctx[0], coming);
	}
	state = task_of(coming);
	u64 recorder_ns = SOURCE_ON(calls) ? preemption_end(state) : 0;

	if (state)
		sched_switch_in(state, switch_serial(coming), recorder_ns, 0);
	if (SOURCE_ON(memory) && state)
		memory_switch_in(state);
	guards_switch_in(state);
	return 0;
}

/* The size of what can be kept of a program's arguments. */
static __always_inline u64 args_size(const struct mm_struct *mm, struct event_exec *event)
{
	u64 size_bytes = mm->arg_end - mm->arg_start;

	OPAQUE(size_bytes);
	if (size_bytes <= ARGS_MAX_BYTES)
		return size_bytes;
	if (!without_args)
		event->flags |= EXEC_ARGS_CUT;
	return ARGS_MAX_BYTES;
}

/* Ends the process's program, if that was recorded, without starting another. */
static __always_inline void program_leave(struct task_struct *task, struct task_state *state)
{
	struct record record;

	if (!state->program_open)
		return;
	u32 key = task_key(state);
	struct event_exec *event = RECORD_OPEN(&record, tasks, exec, key, 0);

	if (!event)
		return;
	event->process = process_key(task);
	event->serial = SERIAL_OF(task->self_exec_id);
	event->flags = EXEC_UNSEEN;
	record_close(&record);
}

/* Has the recorder open a new program's files, which may be gone as soon as the process is. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} exec_bell SEC(".maps");

SEC("tp_btf/sched_process_exec")
int krec_tasks_exec(u64 *ctx)
{
	struct task_struct *task = (void *)ctx[0];
	const struct linux_binprm *program = (void *)ctx[2];
	const struct mm_struct *mm = task->mm;
	struct task_state *state = task_of(task);
	struct record record;

	if (!state)
		return 0;
	/* A function of the old program will never return. */
	if (FRAME_IS_USER(&state->calls.frames[0]))
		state->calls.count = 0;
	if (state->membership & MEMBER_AWAITED)
		state->membership |= MEMBER_COMMAND;
	state->membership &= ~MEMBER_NAMED;
	/* A thread that was not the leader has just taken its id. */
	if (state->membership & MEMBER_AWAITED || settings.names.starts ||
	    state->tid != state->pid || state->flags & TASK_KERNEL)
		task_refresh(state, false);
	state->membership &= ~MEMBER_AWAITED;
	state->futex.address = 0;
	if (state->visible)
		bpf_ringbuf_output(&exec_bell, &(u32){ 0 }, sizeof(u32), 0);
	title_start(state);
	if (task_in_scope(state))
		task_notice(task, state);
	if (!task_keeps(state, KIND_exec)) {
		program_leave(task, state);
		return 0;
	}
	u32 key = task_key(state);
	struct event_exec *event =
		RECORD_OPEN(&record, tasks, exec, key, PATH_MAX_BYTES + ARGS_MAX_BYTES);

	if (!event)
		return 0;
	state->program_open = true;
	event->process = process_key(task);
	event->serial = SERIAL_OF(task->self_exec_id);
	event->path = record_add_string(&record, program->filename, PATH_MAX_BYTES);
	u64 size_bytes = args_size(mm, event);

	if (!without_args &&
	    !bpf_probe_read_user(record_end(&record), size_bytes, (void *)mm->arg_start))
		event->args = record_added(&record, WIRE_BYTES, size_bytes);
	record_close(&record);
	return 0;
}

SEC("tp_btf/sched_process_exit")
int krec_tasks_exit(u64 *ctx)
{
	struct task_struct *task = (void *)ctx[0];
	struct signal_struct *signal = task->signal;
	struct task_state *state = task_of(task);
	struct record record;

	if (!state || !(state->program_open || task_keeps(state, KIND_exec)) ||
	    state->flags & TASK_KERNEL || signal->live.counter)
		return 0;
	u32 key = task_key(state);
	struct event_process_exit *event = RECORD_OPEN(&record, tasks, process_exit, key, 0);

	if (!event)
		return 0;
	event->process = process_key(task);
	event->serial = SERIAL_OF(task->self_exec_id);
	event->status =
		signal->flags & SIGNAL_GROUP_EXIT ? signal->group_exit_code : task->exit_code;
	record_close(&record);
	return 0;
}

SEC("iter/task")
int krec_tasks_census(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!task || task->exit_state)
		return 0;
	struct task_state *state = task_of(task);

	if (state)
		task_notice(task, state);
	return 0;
}

static __always_inline bool mmap_lock_is_free(const struct mm_struct *mm)
{
	const struct rw_semaphore___rt *lock = (const void *)&mm->mmap_lock;

	if (bpf_core_field_exists(lock->rwbase))
		return (u32)BPF_CORE_READ(lock, rwbase.readers.counter) == RT_LOCK_FREE;
	return !mm->mmap_lock.count.counter;
}

/* The last process for which another thread spoke. */
u32 last_without_leader;

/* Whether this thread is the one to record its process's program. The first may have exited. */
static __always_inline bool thread_speaks(struct task_struct *task, const struct task_state *state)
{
	if (task->pid == task->tgid || state->membership & MEMBER_THREAD)
		return true;
	if (!BPF_CORE_READ(task, group_leader, exit_state) ||
	    last_without_leader == (u32)task->tgid)
		return false;
	last_without_leader = task->tgid;
	return true;
}

/* Separate from the program that lists threads, because reading another process's memory may sleep.
 */
SEC("iter.s/task")
int krec_tasks_programs(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct record record;

	if (!task || task->exit_state)
		return 0;
	struct task_state *state = task_find(address_of(task));
	struct mm_struct *mm = task->mm;

	if (!state || !state->visible || state->program_open || state->flags & TASK_KERNEL || !mm)
		return 0;
	bool speaks = thread_speaks(task, state);
	struct task_state *owner =
		speaks ? state : task_find((u64)BPF_CORE_READ(task, group_leader));

	/* The program's span will have the CPU of this event, which is not the thread's. */
	if (FILTER_ON &&
	    !(owner && filter_keeps(KIND_exec, &owner->filtered, bpf_get_smp_processor_id())))
		return 0;
	state->program_open = true;
	if (!speaks)
		return 0;
	u32 key = task_key(state);
	struct event_exec *event =
		RECORD_OPEN(&record, tasks, exec, key, PATH_ROOM_BYTES + ARGS_MAX_BYTES);

	if (!event)
		return 0;
	event->process = process_key(task);
	event->serial = SERIAL_OF(task->self_exec_id);
	event->flags = EXEC_UNDER_WAY;
	event->path = record_add_file(&record, BPF_CORE_READ(mm, exe_file));
	u64 size_bytes = args_size(mm, event);

	/* A process that is stuck with its mmap_lock held must not stop the recorder too. */
	if (!without_args && mmap_lock_is_free(mm) &&
	    !bpf_copy_from_user_task(record_end(&record), size_bytes, (void *)mm->arg_start, task,
				     0))
		event->args = record_added(&record, WIRE_BYTES, size_bytes);
	record_close(&record);
	return 0;
}

SEC("iter.s/task")
int krec_tasks_titles(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	union title title = { 0 };

	if (!task || task->exit_state)
		return 0;

	struct task_state *state = task_find(address_of(task));
	struct mm_struct *mm = task->mm;

	if (!state || !mm || !title_is_wanted(state) || state->title.hash || !mmap_lock_is_free(mm))
		return 0;

	u64 size_bytes = title_room(mm);

	if (size_bytes &&
	    !bpf_copy_from_user_task(&title, size_bytes, (void *)mm->arg_start, task, 0))
		title_note(state, mm, &title);
	return 0;
}
