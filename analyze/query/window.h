// SPDX-License-Identifier: GPL-2.0-or-later
/* --time FROM,TO: a half-open part of each capture. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "model/event.h"
#include "replay/spans/capture.h"

enum bound_type {
	BOUND_OPEN,
	BOUND_RELATIVE, /* from the capture's start */
	BOUND_DATE, /* Unix time */
	BOUND_LOCAL_CLOCK, /* from midnight, in the local zone, on the capture's day */
	BOUND_ZONED_CLOCK, /* from midnight UTC */
};

struct bound {
	enum bound_type type;
	u64 ns;
};

struct window {
	struct bound from, to;
};

/* Into a struct window. */
bool option_window(const char *value, void *into, struct error *err);

static inline bool window_is_set(const struct window *window)
{
	return window->from.type || window->to.type;
}

static inline bool window_needs_clock(const struct window *window)
{
	return window->from.type > BOUND_RELATIVE || window->to.type > BOUND_RELATIVE;
}

struct wall_clock {
	u64 start_ns; /* Unix time */
	struct clock_steps steps;
	u64 duration_ns; /* needed only with steps */
};

/* In nanoseconds from the start. Of a time that the clock showed twice, the first is meant. */
void window_resolve(const struct window *window, const struct wall_clock *clock, u64 *from_ns,
		    u64 *to_ns);

struct date {
	char text[48];
};

/* "2025-03-01T14:05:09.250+01:00", in the local zone. */
struct date date_format(u64 unix_ns);
