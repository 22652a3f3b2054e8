// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A process sets its title by writing over its arguments, which no tracepoint tells of. So each
 * thread looks at them when it leaves a CPU: every time while it is young, and then at most once in
 * a jiffy, or less often if they never stop changing.
 */
#pragma once

#include "bpf/lib/task.h"

#define TITLE_BYTES 128
#define TITLE_EARLY_LOOKS 16
#define TITLE_RESTLESS_CHANGES 8
#define TITLE_RESTLESS_JIFFIES 64

const volatile bool without_args;

union title {
	char bytes[TITLE_BYTES];
	u64 words[TITLE_BYTES / sizeof(u64)];
};

/*
 * A title that is longer than the arguments were runs on into the environment. In the middle of an
 * exec, the ends of both are not yet set, and there is none.
 */
static __always_inline u64 title_room(const struct mm_struct *mm)
{
	const u64 start = BPF_CORE_READ(mm, arg_start), end = BPF_CORE_READ(mm, env_end);
	u64 size_bytes = end > start ? end - start : 0;

	OPAQUE(size_bytes);
	return size_bytes < TITLE_BYTES ? size_bytes : TITLE_BYTES;
}

/* Records @title, which is from the memory @mm, if it is not the one that the task had. */
static __always_inline void title_note(struct task_state *state, const struct mm_struct *mm,
				       const union title *title)
{
	struct record record;
	u64 hash = 0;

	for (u32 i = 0; i < TITLE_BYTES / sizeof(u64); i++)
		hash = (hash ^ hash >> 32 ^ title->words[i]) * 0x9e3779b97f4a7c15ULL;
	hash = hash >> 32 | 1;
	if (hash == state->title.hash)
		return;

	u64 size_bytes = BPF_CORE_READ(mm, arg_end) - BPF_CORE_READ(mm, arg_start);
	u32 key = task_key(state);
	struct event_title *event = RECORD_OPEN(&record, tasks, title, key, TITLE_BYTES);
	u32 form = WIRE_TITLE;

	if (!event)
		return;
	state->title.changes += state->title.hash && state->title.changes < TITLE_RESTLESS_CHANGES;
	state->title.hash = hash;
	event->changes = state->title.changes;

	char *out = record_end(&record);
	u64 last = size_bytes - 1;

	__builtin_memcpy((u64 *)out, title->words, TITLE_BYTES);
	OPAQUE(last);
	if (last >= TITLE_BYTES)
		form |= title->words[TITLE_BYTES / sizeof(u64) - 1] >> 48 ? WIRE_CUT : 0;
	else if (out[last])
		form = WIRE_STRING | (out[TITLE_BYTES - 1] ? WIRE_CUT : 0);
	event->title = record_added(&record, form, TITLE_BYTES);
	if (form == WIRE_TITLE && last < TITLE_BYTES)
		event->title = WIRE_FIELD(form, WIRE_OFFSET(event->title), last);
	record_close(&record);
}

/* What the read calls is no part of a measured call, such as the fork. */
static __always_inline bool own_read(void *out, u64 size_bytes, u64 address)
{
	struct task_state *reader = SOURCE_ON(calls) ? task_current_as_known() : NULL;
	const u8 muted = reader ? reader->calls.muted : 0;

	if (reader)
		reader->calls.muted = true;

	const long failure = bpf_probe_read_user(out, size_bytes, (void *)address);

	if (reader)
		reader->calls.muted = muted;
	return !failure;
}

/* For the current task, or for one that it has just made. */
GLOBAL_FUNCTION int title_read(struct task_state *state)
{
	const struct mm_struct *mm =
		BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), mm);
	union title title = { 0 };
	u64 size_bytes = title_room(mm);

	if (state && size_bytes && own_read(&title, size_bytes, BPF_CORE_READ(mm, arg_start)))
		title_note(state, mm, &title);
	return 0;
}

static __always_inline bool title_is_wanted(const struct task_state *state)
{
	return !without_args && task_is_listed(state) && !(state->flags & TASK_KERNEL);
}

/* At a birth or an exec. */
static __always_inline void title_start(struct task_state *state)
{
	state->title = (struct title_watch){ 0 };
	if (title_is_wanted(state))
		title_read(state);
}

static __always_inline void title_watch(struct task_state *state)
{
	if (!title_is_wanted(state))
		return;

	u16 now = bpf_jiffies64(), since = now - state->title.jiffies;

	if (state->title.looks < TITLE_EARLY_LOOKS)
		state->title.looks++;
	else if (since <
		 (state->title.changes < TITLE_RESTLESS_CHANGES ? 1 : TITLE_RESTLESS_JIFFIES))
		return;
	state->title.jiffies = now;
	title_read(state);
}
