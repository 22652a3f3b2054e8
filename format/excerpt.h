// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes part of a capture as a whole one, with its own start, clock and account of loss. */
#pragma once

#include "format/writer.h"

struct excerpt;

struct excerpt_options {
	struct names *names;
	u64 from_ns, to_ns; /* half-open, from the source's start */
	struct writer_sink sink;
	bool looks_ahead; /* it reads on to the end, for the spans of format/lookahead.h */
	bool open_ended; /* the source is known to be growing, so its missing end is no damage */
	/* Optional. It gives excerpt_put() whatever is to take the event's place, at its time. */
	void (*edit)(void *context, struct excerpt *excerpt, const struct event *event);
	void (*finish)(void *context); /* optional: the last moment to use any event */
	void *context;
};

struct excerpt_totals {
	u64 duration_ns, events, bytes, lost;
};

/* Damage in the source becomes a `loss` event. Extended events are kept whole. */
bool excerpt_write(int fd, const struct excerpt_options *options, struct excerpt_totals *totals,
		   struct error *err);

void excerpt_put(struct excerpt *excerpt, const struct event *event);
