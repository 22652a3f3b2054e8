// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `syscalls`. Its programs run first at an entry and last at an exit, so that what other
 * sources record at the same tracepoints lies inside the call.
 *
 * An exit is recorded only if the task's state says that its entry was. So the return of a fork's
 * child makes no event, and that of sigreturn, which has lost its number, needs none.
 */
#include "bpf/sources/syscall_descriptors.h"
#include "bpf/sources/syscall_texts.h"

const volatile struct syscall_plans syscall_plans;
u8 syscall_described[SYSCALL_IDS + 1];

static __always_inline u64 syscall_plan_index(u64 id)
{
	OPAQUE(id);
	return id < SYSCALL_IDS ? id : SYSCALL_IDS;
}

/* The recorder fills in the rest. */
GLOBAL_FUNCTION int syscall_describe(u64 id)
{
	struct record record;

	if (id >= SYSCALL_IDS)
		return 0;
	struct event_syscall_layout *event = RECORD_OPEN(&record, syscalls, syscall_layout, 0, 0);

	if (!event)
		return 0;
	event->call = id;
	record_close(&record);
	syscall_described[syscall_plan_index(id)] = true;
	return 0;
}

static __always_inline void syscall_arguments_copy(u64 *out, const struct pt_regs *registers,
						   u64 id, u32 count)
{
#pragma unroll
	for (u32 i = 0; i < SYSCALL_MAX_ARGUMENTS; i++)
		if (i < count)
			out[i] = syscall_argument(registers, SYSCALL_IS_32_BIT(id), (int)i);
}

/* The verifier lets no function have a pointer to constants. */
static __always_inline struct syscall_plan syscall_plan_at(u64 index)
{
	return *(const struct syscall_plan *)&syscall_plans.plans[index];
}

/* Returns whether the entry needs room for texts. */
GLOBAL_FUNCTION int syscall_texts_find(struct task_syscall *call,
				       const struct syscall_entry_values *values)
{
	if (!values)
		return false;
	const struct syscall_plan plan = syscall_plan_at(syscall_plan_index(values->id));
	int any = false;

#pragma unroll
	for (int i = 0; i < SYSCALL_MAX_TEXTS; i++)
		any |= syscall_text_find(call, values, &plan, i);
	return any;
}

/* False if the entry must be left out. */
GLOBAL_FUNCTION int syscall_descriptors_describe(struct task_state *state,
						 const struct syscall_entry_values *values)
{
	if (!state || !values)
		return true;
	const u64 index = syscall_plan_index(values->id);
	const u32 descriptors = syscall_plans.plans[index].descriptors;
	const int is_only = !(descriptors & (descriptors - 1)) &&
			    !syscall_plans.plans[index].returns_descriptor;

	state->syscall.used_slots = 0;
#pragma unroll
	for (int i = 0; i < SYSCALL_MAX_ARGUMENTS; i++)
		if (descriptors >> i & 1 &&
		    !descriptor_describe(state, (s32)values->arguments[i], is_only))
			return false;
	return true;
}

/* For an entry that is being recorded. Returns its serial. */
static __always_inline u64 syscall_open(struct task_state *state, u64 index,
					enum syscall_phase phase)
{
	state->syscall.phase = phase;
	state->syscall.plan = index;
	state->syscall.doubts = state->doubts;
	return SERIAL_OF(++state->syscall.recorded);
}

/* `unread` is set. */
GLOBAL_FUNCTION int syscall_record_full(struct task_state *state,
					const struct syscall_entry_values *values, u64 flags)
{
	struct record record;

	if (!state || !values)
		return 0;
	const struct syscall_plan plan = syscall_plan_at(syscall_plan_index(values->id));
	struct event_syscall_enter_full *event =
		RECORD_OPEN(&record, syscalls, syscall_enter_full, state->key, TEXTS_ROOM_BYTES);

	if (!event)
		return 0;
	event->call = values->id;
	__builtin_memcpy(&event->arg0, values->arguments, sizeof(values->arguments));
	event->flags = flags;
	/* Only the task itself can read its strings, so those of one that was found must wait. */
	bool unread =
		flags || syscall_texts_add(&record, &state->syscall, &plan, &event->text0, false);

	event->serial = syscall_open(state, syscall_plan_index(values->id),
				     unread ? PHASE_UNREAD : PHASE_OPEN);
	record_close(&record);
	return 0;
}

/* Whether to record the call. If so, the capture now has its task and its layout. */
static __always_inline bool syscall_admit(struct task_state *state, u64 index)
{
	if (!syscall_plans.plans[index].selected || state->membership & MEMBER_RECORDER ||
	    !task_keeps(state, KIND_syscall))
		return false;
	if (__builtin_expect(!syscall_described[index], 0))
		syscall_describe(index);
	task_key(state);
	return true;
}

static __always_inline bool syscall_is_open(const struct task_syscall *call)
{
	return call->phase == PHASE_OPEN || call->phase == PHASE_UNREAD;
}

static __always_inline int syscalls_enter(void *ctx __attribute__((unused)),
					  const struct pt_regs *registers, u64 number)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = task_find(address_of(task));
	u64 id = SYSCALL_ID(number, syscall_is_32_bit(task, registers));
	u64 index = syscall_plan_index(id);
	struct record record;

	if (!state)
		return 0;
	if (UNLIKELY(syscall_is_open(&state->syscall)))
		count_unmatched(SOURCE_syscalls, 1);
	filter_syscall_enter(&state->filtered, index);
	if (!state->visible) {
		state->syscall.phase = PHASE_OUTSIDE;
		state->syscall.plan = index;
		return 0;
	}
	state->syscall.phase = PHASE_NONE;
	if (!syscall_admit(state, index))
		return 0;
	u32 count = syscall_plans.plans[index].argument_count;

	if (syscall_plans.plans[index].texts[0] || syscall_plans.plans[index].descriptors) {
		struct syscall_entry_values values = { .id = id };

		syscall_arguments_copy(values.arguments, registers, id, count);
		if (!syscall_descriptors_describe(state, &values))
			return 0;
		if (syscall_plans.plans[index].texts[0] &&
		    syscall_texts_find(&state->syscall, &values)) {
			syscall_record_full(state, &values, 0);
			return 0;
		}
	}
	if (count) {
		struct event_syscall_enter_args *event =
			RECORD_OPEN(&record, syscalls, syscall_enter_args, state->key, 0);

		if (!event)
			return 0;
		event->call = id;
		event->serial = syscall_open(state, index, PHASE_OPEN);
		syscall_arguments_copy((u64 *)&event->arg0, registers, id, count);
	} else {
		struct event_syscall_enter *event =
			RECORD_OPEN(&record, syscalls, syscall_enter, state->key, 0);

		if (!event)
			return 0;
		event->call = id;
		event->serial = syscall_open(state, index, PHASE_OPEN);
	}
	record_close(&record);
	return 0;
}

/* The rare work before an exit. A string that was paged out at the entry is in memory by now. */
GLOBAL_FUNCTION int syscall_catch_up(struct task_state *state, s64 result)
{
	struct record record;

	if (!state)
		return 0;
	struct task_syscall *call = &state->syscall;
	u64 index = syscall_plan_index(call->plan);

	if (call->phase == PHASE_OUTSIDE) {
		const struct syscall_entry_values values = { .id = index };

		call->phase = PHASE_NONE;
		__builtin_memset(call->unread, 0, sizeof(call->unread));
		if (index < SYSCALL_IDS && syscall_admit(state, index))
			syscall_record_full(state, &values,
					    SYSCALL_UNDER_WAY | SYSCALL_ARGS_UNKNOWN);
		return 0;
	}
	const struct syscall_plan plan = syscall_plan_at(index);

	syscall_times_forget(call, &plan);

	if (!(call->unread[0] | call->unread[1] | call->unread[2]) ||
	    (plan.replaces_memory && !result) || (plan.texts[0] >= TEXT_ADDRESS_OUT && result < 0))
		return 0;
	struct event_syscall_strings *event =
		RECORD_OPEN(&record, syscalls, syscall_strings, state->key, TEXTS_ROOM_BYTES);

	if (!event)
		return 0;
	syscall_texts_add(&record, call, &plan, &event->text0, result >= 0);
	record_close(&record);
	return 0;
}

/* Whether the exit can be that of the recorded entry. An exec may change the number and the ABI. */
static __always_inline bool syscall_exit_fits(const struct task_state *state, s32 number)
{
	u64 index = syscall_plan_index(state->syscall.plan);

	return state->syscall.doubts == state->doubts &&
	       (SYSCALL_NUMBER(index) == number || number == -1 || index == SYSCALL_IDS ||
		syscall_plans.plans[index].replaces_memory);
}

static __always_inline int syscalls_exit(void *ctx __attribute__((unused)),
					 const struct pt_regs *registers, s64 result)
{
	struct task_state *state = task_find(bpf_get_current_task());
	struct record record;

	if (!state)
		return 0;
	if (state->syscall.phase == PHASE_OUTSIDE && !state->visible)
		state->syscall.phase = PHASE_NONE;
	if (syscall_is_open(&state->syscall) &&
	    UNLIKELY(!syscall_exit_fits(state, syscall_number(registers)))) {
		count_unmatched(SOURCE_syscalls, 1);
		state->syscall.phase = PHASE_NONE;
	}
	if (__builtin_expect(state->syscall.phase > PHASE_OPEN, 0))
		syscall_catch_up(state, result);
	filter_syscall_leave(&state->filtered);
	if (!state->syscall.phase)
		return 0;
	state->syscall.phase = PHASE_NONE;
	if (syscall_plans.plans[syscall_plan_index(state->syscall.plan)].returns_descriptor &&
	    !descriptor_describe(state, (s32)result, false))
		return 0;
	struct event_syscall_exit *event =
		RECORD_OPEN(&record, syscalls, syscall_exit, state->key, 0);

	if (!event)
		return 0;
	event->ret = result;
	event->serial = SERIAL_OF(state->syscall.recorded);
	record_close(&record);
	return 0;
}

SYSCALL_PROGRAMS(syscalls, enter_first, exit_last)

/* Finds the calls that are under way as the capture starts. */
SEC("iter/task")
int krec_syscalls_census(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!task || task->exit_state || !task->mm)
		return 0;
	const struct pt_regs *registers = user_registers(task);
	struct task_state *state = task_find(address_of(task));
	s32 number = syscall_under_way(task, registers);

	if (!state || !state->visible || state->syscall.phase || state->flags & TASK_KERNEL ||
	    number < 0)
		return 0;
	struct syscall_entry_values values = { .id = SYSCALL_ID(number, syscall_is_32_bit(
										task, registers)) };
	u64 index = syscall_plan_index(values.id);

	filter_syscall_enter(&state->filtered, index);
	if (!syscall_admit(state, index))
		return 0;
	syscall_arguments_copy(values.arguments, registers, values.id,
			       syscall_plans.plans[index].argument_count);
	syscall_texts_find(&state->syscall, &values);
	if (syscall_descriptors_describe(state, &values))
		syscall_record_full(state, &values, SYSCALL_UNDER_WAY);
	return 0;
}
