// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The critical path behind some spans. Each moment of a span is what its thread was doing; each
 * moment of a wait is, in turn, what the waker was doing, or the disk, or whoever had the CPU.
 */
#pragma once

#include "analyze/query/pass.h"

enum link_type {
	LINK_RUNNING,
	LINK_QUEUED,
	LINK_BLOCKED,
	LINK_REQUEST,
	LINK_RIVAL, /* another task had the CPU */
	LINK_WAKER, /* a timer or an interrupt ended the wait */
	LINK_END, /* the evidence ends; the label says why */
};

struct sampled_function {
	struct text *name;
	u64 count;
};

struct link {
	enum link_type type;
	struct identity *who; /* the thread that it is about, or NULL */
	struct text *label;
	u64 total_ns; /* that of its children, if it has any, adds up to this */
	VEC(struct link *) children;
	VEC(struct sampled_function) samples; /* of a running link */
};

struct chain {
	struct link root;
	u64 spans; /* how many it explains */
	size_t link_count;
	struct map links; /* by parent, thread and label */
};

struct chain_request {
	u32 kinds;
	const struct numbers *tids; /* empty for any thread */
	u64 min_ns; /* shorter spans are left out */
};

/* The kinds whose spans are a part of one thread's time. */
#define CHAIN_KINDS \
	(KIND_BIT(oncpu) | KIND_BIT(offcpu) | KIND_BIT(runq) | KIND_BIT(call) | \
	 KIND_BIT(syscall) | KIND_BIT(file) | KIND_BIT(lock) | KIND_BIT(work) | KIND_BIT(swapin) | \
	 KIND_BIT(exec) | KIND_BIT(tcp))

/* @chain starts as all zeros. Afterwards each link's children are in order, the longest first. */
bool chain_collect(struct chain *chain, struct analysis *analysis,
		   const struct chain_request *request, struct error *err);
void chain_release(struct chain *chain);
#define AUTO_CHAIN AUTO(chain_release)
