// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `krec --filter`. A source asks just before it opens a span, and keeps the closing event of any
 * span that it opened:
 *
 *	if (!filter_keeps(KIND_runq, &state->filtered, cpu))
 *
 * task_keeps() in bpf/lib/task.h is that and task_in_scope() in one.
 *
 * A kind with values of its own describes the span first, under `if (FILTER_ON)`:
 *
 *	struct filter_span *span = filter_span_open(&state->filtered, cpu);
 *	if (!span)
 *		return false;
 *	filter_set_op(span, IO_WRITE);
 *	return filter_span_close(span, KIND_io);
 *
 * Each kind also needs a row in record/scope/scope_filter.c that lists what its source supplies;
 *krec refuses to filter any other. Without a filter, the verifier removes all of this as dead code.
 */
#pragma once

#include "bpf/lib/ring.h"
#include "model/filter.h"

/* The longest text, which is a cgroup's path, and how much of it one call scans. */
#define FILTER_TEXT_BYTES 1312
#define FILTER_SCAN_BYTES 32
#define FILTER_TEXT_PARTS 17
/* How many runs can interrupt or preempt one another on a CPU. */
#define FILTER_SPANS 16

const volatile struct filter_plan filter_plan;

#define FILTER_ON (filter_plan.on)

/* The recorder sizes and fills these. */
#define FILTER_ARRAY(name, value_type) \
	struct { \
		__uint(type, BPF_MAP_TYPE_ARRAY); \
		__uint(max_entries, 1); \
		__type(key, u32); \
		__type(value, value_type); \
	} name SEC(".maps")

FILTER_ARRAY(filter_steps, struct filter_step);
FILTER_ARRAY(filter_states, struct pattern_state);
FILTER_ARRAY(filter_syscalls, u64);

/* What a filter knows of a task. A source may copy it, to judge a span after the task has gone. */
struct filter_task {
	u64 matches, syscall_matches; /* the first is for comm and cgroup */
	u32 pid, tid;
	bool has_ids, in_syscall;
};

/* Kernel strings to be joined by slashes, the last one first. An address of 0 is an empty one. */
struct filter_text {
	u64 parts[FILTER_TEXT_PARTS];
	u32 count;
	/* Where a scan is */
	u32 part, first_state, state;
	u64 address;
};

static __always_inline bool filter_scan_part(struct filter_text *text, u64 part)
{
	OPAQUE(part);
	if (part >= FILTER_TEXT_PARTS)
		return false;
	text->part = part;
	text->address = text->parts[part];
	return true;
}

static __always_inline const struct pattern_state *filter_scan_state(const struct filter_text *text)
{
	u32 key = text->first_state + text->state;

	return bpf_map_lookup_elem(&filter_states, &key);
}

/*
 * Takes a few bytes, and returns whether to go on. Two short loops verify quickly, and unlike
 * bpf_loop() they suit programs that are loaded again from their bare instructions.
 */
GLOBAL_FUNCTION int filter_scan(struct filter_text *text)
{
	if (!FILTER_ON || !text)
		return false;
#pragma clang loop unroll(disable)
	for (int i = 0; i < FILTER_SCAN_BYTES; i++) {
		const struct pattern_state *state = filter_scan_state(text);
		u8 byte = 0;

		bpf_probe_read_kernel(&byte, 1, (void *)text->address++);
		if (!state || (!byte && !filter_scan_part(text, text->part - 1)))
			return false;
		text->state = state->next[byte ?: '/'];
	}
	return text->state != PATTERN_DEAD;
}

/* Adds to the set @matches the patterns on @field that @text matches. */
GLOBAL_FUNCTION int filter_match(struct filter_text *text, int field, u64 *matches)
{
	if (!FILTER_ON || !text || !matches)
		return 0;
	for (u32 i = 0; i < filter_plan.pattern_count && i < FILTER_MAX_PATTERNS; i++) {
		if (filter_plan.patterns[i].field != field ||
		    !filter_scan_part(text, text->count - 1))
			continue;
		text->first_state = filter_plan.patterns[i].first_state;
		text->state = PATTERN_START;
#pragma clang loop unroll(disable)
		for (int done = 0; done < FILTER_TEXT_BYTES && filter_scan(text);
		     done += FILTER_SCAN_BYTES)
			continue;

		const struct pattern_state *state = filter_scan_state(text);

		if (state)
			*matches |= (u64)state->accepts << i;
	}
	return 0;
}

/* A span that is about to start, and the state of the filter's run over it. */
struct filter_span {
	u64 in_use;
	u64 present, matches; /* sets of fields, and of patterns */
	u32 pid, tid, cpu, at;
	s64 sector, bytes;
	s64 slots[FILTER_KERNEL_SLOTS];
	struct filter_text text;
};

/* They are not on the stack, where a program and all that it calls have 512 bytes between them. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, FILTER_SPANS);
	__type(key, u32);
	__type(value, struct filter_span);
} filter_spans SEC(".maps");

static __always_inline s64 filter_number(const struct filter_span *span, enum field field)
{
	switch (field) {
	case FIELD_pid:
		return span->pid;
	case FIELD_tid:
		return span->tid;
	case FIELD_cpu:
		return span->cpu;
	case FIELD_sector:
		return span->sector;
	default:
		return span->bytes;
	}
}

static __always_inline enum filter_outcome filter_step_run(const struct filter_step *step,
							   struct filter_span *span)
{
	u64 slot = step->slot;

	OPAQUE(slot);
	if (slot >= FILTER_KERNEL_SLOTS - 1)
		return FILTER_ABSENT;
	s64 *a = &span->slots[slot];

	if (!step_reads_field(step))
		return filter_calculate(step, a, a[1]);
	if (!(span->present >> (step->field & 63) & 1))
		return FILTER_ABSENT;
	if (step->opcode == FILTER_MATCHES)
		return span->matches >> (step->low & 63) & 1 ? FILTER_YES : FILTER_NO;
	*a = filter_number(span, step->field);
	return step->opcode == FILTER_LOAD ? FILTER_YES : filter_within(step, *a);
}

GLOBAL_FUNCTION int filter_advance(struct filter_span *span)
{
	if (!FILTER_ON || !span)
		return 0;
	u32 at = span->at;
	const struct filter_step *step = bpf_map_lookup_elem(&filter_steps, &at);

	span->at = step ? filter_successor(step, filter_step_run(step, span)) : FILTER_REJECT;
	return 0;
}

GLOBAL_FUNCTION int filter_run(struct filter_span *span)
{
	if (!FILTER_ON || !span)
		return true;
	for (u32 i = 0; i < filter_plan.longest_run && span->at >= FILTER_FIRST_STEP; i++)
		filter_advance(span);
	return span->at == FILTER_ACCEPT;
}

static __always_inline void filter_span_fill(struct filter_span *span,
					     const struct filter_task *task, u32 cpu)
{
	span->present = FIELD_BIT(cpu);
	span->matches = 0;
	span->cpu = cpu;
	if (!task)
		return;
	span->present |= FIELD_BIT(comm) | FIELD_BIT(cgroup) |
			 task->has_ids * (FIELD_BIT(pid) | FIELD_BIT(tid)) |
			 task->in_syscall * FIELD_BIT(syscall);
	span->matches = task->matches | task->syscall_matches;
	span->pid = task->pid;
	span->tid = task->tid;
}

GLOBAL_FUNCTION int filter_span_claim(const struct filter_task *task, int cpu)
{
#pragma clang loop unroll(disable)
	for (u32 i = 0; FILTER_ON && i < FILTER_SPANS; i++) {
		u32 key = i;
		struct filter_span *span = bpf_map_lookup_elem(&filter_spans, &key);

		if (span && !__sync_val_compare_and_swap(&span->in_use, 0, 1)) {
			filter_span_fill(span, task, cpu);
			return (int)i;
		}
	}
	if (FILTER_ON)
		count_skipped(SOURCE_tasks);
	return FILTER_SPANS;
}

/* @task is NULL for a span that has none. Without room, it returns NULL with the loss counted. */
static __always_inline struct filter_span *filter_span_open(const struct filter_task *task, u32 cpu)
{
	u32 key = filter_span_claim(task, cpu);

	return bpf_map_lookup_elem(&filter_spans, &key);
}

static __always_inline void filter_span_release(struct filter_span *span)
{
	__sync_lock_test_and_set(&span->in_use, 0);
}

/* @choice counts from 0 in the field's FIELD_CHOICES. For `op`, an enum io_op is that number. */
static __always_inline void filter_set_op(struct filter_span *span, u64 choice)
{
	span->present |= FIELD_BIT(op);
	span->matches |= filter_plan.op_matches[choice % FILTER_MAX_CHOICES];
}

static __always_inline void filter_set_state(struct filter_span *span, u64 choice)
{
	span->present |= FIELD_BIT(state);
	span->matches |= filter_plan.state_matches[choice % FILTER_MAX_CHOICES];
}

/* @field is one of FILTER_SCANNED_FIELDS, and @string is in the kernel's memory. */
static __always_inline void filter_set_text(struct filter_span *span, enum field field,
					    const char *string)
{
	span->present |= 1ULL << field;
	span->text.parts[0] = address_of(string);
	span->text.count = 1;
	filter_match(&span->text, field, &span->matches);
}

#define FILTER_SET_NUMBER(span, name, value) \
	((span)->present |= FIELD_BIT(name), (span)->name = (value))

/* Returns whether to record it, as a span of @kind. */
static __always_inline bool filter_span_close(struct filter_span *span, enum kind kind)
{
	span->at = filter_plan.entries[kind];

	bool keep = filter_run(span);

	filter_span_release(span);
	return keep;
}

/* Whether to record a span of @kind that @task starts on @cpu, and that has no values of its own.
 */
static __always_inline bool filter_keeps(enum kind kind, const struct filter_task *task, u32 cpu)
{
	if (!FILTER_ON)
		return true;
	if (filter_plan.entries[kind] < FILTER_FIRST_STEP)
		return filter_plan.entries[kind] == FILTER_ACCEPT;

	struct filter_span *span = filter_span_open(task, cpu);

	return span && filter_span_close(span, kind);
}

/*
 * The source of system calls brackets every call with these two, whether or not it keeps it, so
 * that all kinds can be filtered by `syscall`. @id is as given to scope_filter_name_syscall().
 */
static __always_inline void filter_syscall_enter(struct filter_task *task, u32 id)
{
	if (!FILTER_ON)
		return;
	const u64 *matches = bpf_map_lookup_elem(&filter_syscalls, &id);

	task->syscall_matches = matches ? *matches : 0;
	task->in_syscall = true;
}

static __always_inline void filter_syscall_leave(struct filter_task *task)
{
	if (FILTER_ON)
		task->in_syscall = false;
}
