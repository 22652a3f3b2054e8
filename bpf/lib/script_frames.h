// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the current thread's Python frames, if the recorder has said where its process keeps them.
 */
#pragma once

#include "bpf/lib/task.h"

static __always_inline u64 python_word(const void *memory __attribute__((unused)), u64 address)
{
	u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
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

static long script_step(u32 index __attribute__((unused)), struct python_walk *walk)
{
	return !python_step(walk);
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

	bpf_loop(PYTHON_STEPS_MAX, script_step, &walk, 0);
	return (int)walk.count;
}
