// SPDX-License-Identifier: GPL-2.0-or-later
/* The namer's state, and the task that it is working on. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "record/namer/protocol.h"

struct serving {
	struct namer_status *status;
	struct map binaries, subjects; /* by their numbers */
	size_t binaries_bytes, maps_bytes;
	u64 task_count, descriptors_max;

	const struct task *task;
	VEC(struct told_mapping) mappings;
	const u64 *addresses;
	const struct script_frame *script;
	const struct user_copy *copy; /* may be NULL */
	struct buffer answer;
};

/* Returns the descriptor that was granted, if any, or -1. */
int krec_ask(const struct ask *ask, struct grant *grant);

/* These fail where nothing executable is mapped. */
bool serving_mapping(struct serving *serving, u64 address, struct told_mapping *mapping);
bool serving_mapping_named(struct serving *serving, const char *name, struct told_mapping *mapping);

/* An item starts with its type and @count numbers. A text is cut if it is very long; NULL is empty.
 */
void answer_begin(struct serving *serving, enum item_type type, const u64 *numbers, size_t count);
void answer_text(struct serving *serving, const char *text);

#define ANSWER(serving, type, ...) \
	answer_begin(serving, type, (const u64[]){ __VA_ARGS__ }, \
		     sizeof((const u64[]){ __VA_ARGS__ }) / sizeof(u64))

void answer_note(struct serving *serving, const char *sentence);
bool answer_has_room(const struct serving *serving);
