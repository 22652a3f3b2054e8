// SPDX-License-Identifier: GPL-2.0-or-later
/* The critical path behind some spans: the paths of walk.h, as one tree. */
#pragma once

#include "analyze/aggregate/walk.h"
#include "analyze/query/pass.h"
#include "base/tree.h"

struct sampled_function {
	struct text *name;
	u64 count;
};

struct link {
	TREE_NODE(struct link);
	struct link_key key;
	u64 total_ns; /* that of its children, if it has any, adds up to this */
	VEC(struct sampled_function) samples; /* of a running link */
};

struct chain {
	struct link root;
	u64 spans; /* how many it explains */
	size_t link_count;
	struct identity *who; /* held: of its first span */
	u64 time_ns; /* of that span, from its capture's start */
};

struct chain_request {
	struct kinds kinds; /* with PROPERTY_THREAD_BOUND */
	const struct numbers *tids; /* empty for any thread */
	u64 min_ns; /* shorter spans are left out */
};

/* An id that was used again names several threads. Chain N is of the Nth thread with each id. */
struct chains {
	VEC_MEMBERS(struct chain *);
};

/* @chains starts as all zeros. Afterwards each link's children are in order, the longest first. */
bool chains_collect(struct chains *chains, struct analysis *analysis,
		    const struct chain_request *request, struct error *err);
void chains_release(struct chains *chains);

void chain_merge(struct chain *into, const struct chain *from);
