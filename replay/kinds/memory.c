// SPDX-License-Identifier: GPL-2.0-or-later
/* Major faults, stalls for memory, and OOM kills. */
#include "replay/kinds/memory.h"

#include "replay/module.h"
#include "replay/spans/frames.h"

struct memory_span {
	struct span span;
	const char *reason;
	u64 changed_ns, serial; /* of a stall */
	bool frees;
	struct value bytes, address;
	struct text *device; /* the capture's */
	struct text *sender; /* borrowed */
};

static const struct memory_span *memory_span_of(const struct span *span)
{
	return CONTAINER_OF(span, const struct memory_span, span);
}

static struct value get_reason(const struct span *span)
{
	return span_word(span, memory_span_of(span)->reason);
}

static struct value get_bytes(const struct span *span)
{
	return memory_span_of(span)->bytes;
}

static struct value get_address(const struct span *span)
{
	return memory_span_of(span)->address;
}

static struct value get_device(const struct span *span)
{
	return value_text(memory_span_of(span)->device);
}

static struct value get_sender(const struct span *span)
{
	return value_text(memory_span_of(span)->sender);
}

const char *memory_stall_describe(const struct span *span)
{
	static const char *const words[][2] = {
		{ "file", "faulting in a page of a file" },
		{ "swap", "faulting in a page from swap" },
		{ "direct", "reclaiming memory, since the machine was short of it" },
		{ "cgroup", "reclaiming memory for its cgroup's limit" },
		{ "high", "reclaiming memory for memory.high" },
		{ "compaction", "compacting memory" },
		{ "throttled", "throttled by memory.high" },
		{ "dirty", "held back until dirty pages were written" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strcmp(words[i][0], memory_span_of(span)->reason))
			return words[i][1];
	return "faulting in a page";
}

static const struct span_class fault_class = {
	.kind = KIND_OF(fault),
	.get = { [FIELD_name] = get_reason,
		 [FIELD_reason] = get_reason,
		 [FIELD_address] = get_address },
};

static const struct span_class reclaim_class = {
	.kind = KIND_OF(reclaim),
	.get = { [FIELD_name] = get_reason,
		 [FIELD_reason] = get_reason,
		 [FIELD_bytes] = get_bytes,
		 [FIELD_device] = get_device },
};

static const struct span_class oom_class = {
	.kind = KIND_OF(oom),
	.get = { [FIELD_name] = span_comm,
		 [FIELD_reason] = get_reason,
		 [FIELD_bytes] = get_bytes,
		 [FIELD_sender] = get_sender },
};

static void on_fault(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_fault *ended = EVENT_AS(fault, event);
	struct memory_span fault = { .reason = ended->cause == FAULT_FILE   ? "file"
					       : ended->cause == FAULT_SWAP ? "swap"
									    : "other",
				     .address = value_if(!replay->capture->redacted, FORM_HEX,
							 ended->address) };

	if (!ended->elapsed_ns && event->time_ns > replay->floor_ns &&
	    replay_delivers(replay, KIND_OF(fault)))
		replay_tally(
			replay,
			"Faults that have no time, since they never slept for I/O (on x86, krec -e +memory times each from its start)",
			1);
	replay_begin_span(replay, &fault.span, &fault_class, task, event, 0);
	fault.span.start_ns -= MIN(ended->elapsed_ns, event->time_ns);
	fault.span.stack = name_hold(ended->stack);
	name_assign(&fault.span.path, ended->path);
	replay_end_span(replay, &fault.span, event->time_ns);
}

/* NULL for a sleep that only looked like throttling, and for what a newer recorder added. */
static const char *stall_reason(const struct event_reclaim_begin *begin)
{
	switch (begin->cause) {
	case RECLAIM_DIRECT:
		return "direct";
	case RECLAIM_CGROUP:
		return stack_calls(begin->stack, "_over_high", false) ||
				       stack_calls(begin->stack, "reclaim_high", false) ||
				       stack_calls(begin->stack, "high_work_func", false)
			       ? "high"
			       : "cgroup";
	case RECLAIM_COMPACTION:
		return "compaction";
	case RECLAIM_THROTTLED:
		return stack_calls(begin->stack, "_over_high", true) ? "throttled" : NULL;
	case RECLAIM_DIRTY:
		return "dirty";
	default:
		return NULL;
	}
}

static void on_stall_begin(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_reclaim_begin *begin = EVENT_AS(reclaim_begin, event);
	const struct device *device = devices_find(&replay->capture->devices, begin->device);
	struct memory_span *stall = task_state(self, task);

	if ((replay->carried &&
	     (span_is_open(&stall->span) || event->time_ns < stall->changed_ns)) ||
	    task->ended_ns)
		return;
	replay_abandon_span(replay, &stall->span);
	*stall = (struct memory_span){ .reason = stall_reason(begin),
				       .changed_ns = event->time_ns,
				       .serial = begin->serial,
				       .device = device ? device->name : NULL };
	if (!stall->reason)
		return;
	replay_begin_span(replay, &stall->span, &reclaim_class, task, event, 0);
	stall->span.stack = name_hold(begin->stack);
	if (begin->path)
		name_assign(&stall->span.path, begin->path);
	stall->frees = begin->cause <= RECLAIM_CGROUP;
}

static void on_stall_end(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_reclaim_end *end = EVENT_AS(reclaim_end, event);
	struct memory_span *stall = task_state(self, task);

	stall->changed_ns = event->time_ns;
	if (!serial_follows(stall->serial, end->serial, 0))
		replay_abandon_span(replay, &stall->span);
	if (end->withdrawn)
		span_release(&stall->span);
	if (!span_is_open(&stall->span))
		return;
	stall->bytes = value_if(stall->frees, FORM_SIZE, end->bytes);
	replay_end_span(replay, &stall->span, event->time_ns);
}

static void stall_cut(void *self, struct task *task)
{
	replay_cut_span(stage_replay(self), &((struct memory_span *)task_state(self, task))->span);
}

static void on_kill(void *self, struct task *task, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_oom_kill *killed = EVENT_AS(oom_kill, event);
	struct memory_span kill = {
		.reason = stack_calls(killed->stack, "mem_cgroup_out_of_memory", false) ? "cgroup"
			  : stack_calls(killed->stack, "out_of_memory", false)		? "direct"
											: "other",
		.bytes = value_if(killed->bytes, FORM_SIZE, killed->bytes),
		.sender = killed->sender
	};

	replay_begin_span(replay, &kill.span, &oom_class, task, event, 0);
	kill.span.stack = name_hold(killed->stack);
	replay_end_span(replay, &kill.span, event->time_ns);
}

const struct replay_module memory_module = {
	.kinds = { MAKES(fault), MAKES(reclaim), MAKES(oom) },
	.task_bytes = sizeof(struct memory_span),
	.on = { [EVENT_fault] = on_fault,
		[EVENT_reclaim_begin] = on_stall_begin,
		[EVENT_reclaim_end] = on_stall_end,
		[EVENT_oom_kill] = on_kill },
	.cut_task = stall_cut,
	.peek_task = task_span_peek,
};
