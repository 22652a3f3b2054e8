// SPDX-License-Identifier: GPL-2.0-or-later
/* What a thread that was held up, and the threads in its chain, did meanwhile: a small timeline. */
#pragma once

#include "analyze/aggregate/walk.h"

#define SCENE_MAX_THREADS 6
#define NO_WAKER_ROW SIZE_MAX

struct scene_bar {
	struct time_range range;
	enum activity_type type;
	struct text *label; /* held, or NULL */
};

struct scene_thread {
	u32 key;
	struct identity *who; /* held */
	u64 weight_ns; /* its part in the chain */
	VEC(struct scene_bar) bars;
};

struct scene_wakeup {
	u64 time_ns;
	size_t waker_row, row;
	struct text *waker; /* held */
};

/* All zeros is an empty one. Times are from the capture's start. */
struct scene {
	struct time_range episode, range; /* the second has a margin around the first */
	VEC(struct scene_thread) threads; /* the one that was held up is first */
	VEC(struct scene_wakeup) wakeups;
	bool is_coarse; /* it leaves out threads, wake-ups, or states that are too brief to see */
};

/* Replaces @scene. It needs `history`, and a span of @capture that is being delivered. */
void scene_take(struct scene *scene, const struct capture *capture, u32 task,
		struct time_range episode);

/* Adds a thread that did one thing until the capture ended, unless it is there. */
void scene_add_state(struct scene *scene, struct identity *who, struct scene_bar bar);

void scene_release(struct scene *scene);
