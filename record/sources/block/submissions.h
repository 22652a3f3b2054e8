// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A request's stack and file are recorded when it is made, which can be long before its issue.
 * This holds them in between, so that the capture has one event that says all about a request.
 */
#pragma once

#include "record/sources/recording.h"

struct submission {
	u64 key;
	struct text *path;
	struct stack *stack;
};

/* All zeros is an empty one. Nothing says when an entry is used up, so the oldest gives way. */
struct submissions {
	struct submission *ring;
	size_t next;
	struct map by_key;
};

void submissions_observe(struct submissions *submissions, struct recording *recording);
void submissions_release(struct submissions *submissions);
