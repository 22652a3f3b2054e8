// SPDX-License-Identifier: GPL-2.0-or-later
/* One record of a tracepoint, as perf and trace-cmd both keep it. */
#pragma once

#include <traceevent/event-parse.h>

#include "analyze/import/threads.h"

struct hit {
	struct tep_event *event;
	struct cursor bytes;
	struct thread *thread;
	struct stack *stack; /* may be NULL */
};

/* A field that is NULL, or not within the record, is 0 or empty. */
u64 hit_number(const struct hit *hit, const struct tep_format_field *field);
struct cursor hit_string(const struct hit *hit, const struct tep_format_field *field);

static inline u64 hit_number_called(const struct hit *hit, const char *name)
{
	return hit_number(hit, tep_find_any_field(hit->event, name));
}

static inline struct cursor hit_string_called(const struct hit *hit, const char *name)
{
	return hit_string(hit, tep_find_field(hit->event, name));
}

/* What the kernel's own format prints for it. */
struct text *hit_line(const struct hit *hit, struct names *names);
