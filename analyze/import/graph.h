// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source `calls`, from the records of function_graph. The kernel times a call just before it
 * makes each record, and only the exit has those times, so the survey keeps them for the entries.
 */
#pragma once

#include "analyze/import/hit.h"

/* The records of one CPU. */
struct graph_stream {
	VEC(u32) leads_ns; /* by how much each call began before its entry's record */
	size_t dated;
};

/* All zeros to start. */
struct graph {
	struct map functions; /* by address */
	VEC(struct graph_stream) streams;
	bool has_near_lead, has_negative_lead, has_results;
	bool has_call_times; /* they are on the records' clock */
};

bool graph_takes(const struct tep_event *event);

/* When it really happened. Ask once for each record, in the order of its stream. */
u64 graph_date(struct graph *graph, const struct hit *hit, u32 stream, u64 record_ns);

void graph_convert(struct graph *graph, struct threads *threads, struct import *import,
		   const struct hit *hit, u32 stream, u64 record_ns);

/* After the survey. */
void graph_declare(struct graph *graph, struct import *import, struct tep_handle *tep,
		   bool has_switches);
void graph_release(struct graph *graph);
