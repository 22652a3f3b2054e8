// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes part of a capture as a whole one, with its own start, clock and account of loss. */
#pragma once

#include "format/writer.h"

struct excerpt;

struct excerpt_options {
	struct names *names;
	u64 from_ns, to_ns; /* half-open, from the source's start */
	struct writer_sink sink;
	bool open_ended; /* the source is known to be growing, so its missing end is no damage */
	/* Optional. It gives excerpt_put() whatever is to take the event's place, at its time. */
	void (*edit)(void *context, struct excerpt *excerpt, const struct event *event);
	void *context;
};

struct excerpt_totals {
	u64 duration_ns, events, bytes, lost;
};

/* Damage in the source becomes a `loss` event. Unknown events and fields are left out. */
bool excerpt_write(int fd, const struct excerpt_options *options, struct excerpt_totals *totals,
		   struct error *err);

void excerpt_put(struct excerpt *excerpt, const struct event *event);
