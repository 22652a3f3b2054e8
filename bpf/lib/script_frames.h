// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the current thread's Python frames, if the recorder has said where its process keeps them.
 */
#pragma once

#include "bpf/lib/task.h"

static __always_inline u64 python_word(const void *memory __attribute__((unused)), u64 address)
{
	return user_word(address);
}

#include "model/python_walk.h"

/* By process id. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 8192);
	__type(key, u32);
	__type(value, struct python_layout);
} python_layouts SEC(".maps");

struct script_room {
	struct script_frame frames[SCRIPT_FRAMES_MAX];
};

/*
 * A verifier that knew these numbers would follow every step by itself, and give up. An older one
 * would follow only the first, and remove the code of the rest.
 */
static __always_inline void walk_blur(struct python_walk *walk)
{
	bpf_probe_read_kernel(&walk->interpreter,
			      sizeof(*walk) - __builtin_offsetof(struct python_walk, interpreter),
			      &walk->interpreter);
}

static long script_step(u32 index __attribute__((unused)), struct python_walk *walk)
{
	const bool has_more = python_step(walk);

	walk_blur(walk);
	return !has_more;
}

/* Returns how many. */
GLOBAL_FUNCTION int script_frames_take(struct script_room *room, u32 pid, u64 thread_pointer)
{
	const struct python_layout *layout = bpf_map_lookup_elem(&python_layouts, &pid);

	if (!room || !layout)
		return 0;

	struct python_walk walk = { .layout = layout,
				    .thread_pointer = thread_pointer,
				    .frames = room->frames };

	walk_blur(&walk);
	bpf_loop(PYTHON_STEPS_MAX, script_step, &walk, 0);
	return (int)walk.count;
}
