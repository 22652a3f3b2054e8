// SPDX-License-Identifier: GPL-2.0-or-later
/* The state of the source `events`, which the files of this folder share. */
#pragma once

#include "record/sources/events/pairs.h"
#include "record/sources/events/tracepoints.h"

/* One item of -e. */
struct event_choice {
	char *pattern;
	bool adding;
};

struct open_sample {
	u32 cpu;
	int link;
};

struct events {
	struct recording *recording;
	VEC(struct event_choice) choices;
	VEC(struct pairing *) pairings;
	struct named_events samples; /* until they join the others */
	struct named_events all; /* a hit's `probe` is an index */
	struct tracepoints tracepoints;
	u32 site_count;
	VEC(int) links;
	VEC(struct open_sample) open_samples;
	struct converter converter;
	struct buffer remarks; /* sentences for the coverage */
};

/* Appends the tracepoints or USDT probes that @pattern names. It fails if there is none. */
bool events_find(struct events *events, struct recording *recording, const char *pattern,
		 struct named_events *out, struct error *err);

/* Fills `all` from the options. */
bool events_resolve(struct events *events, struct recording *recording, struct error *err);

bool events_attach(struct events *events, struct recording *recording, struct error *err);

/* Starts the samples on @cpu afresh. */
bool events_sample_cpu(struct events *events, struct recording *recording, u32 cpu,
		       struct error *err);
void events_detach(struct events *events, struct console *console);
