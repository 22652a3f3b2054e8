// SPDX-License-Identifier: GPL-2.0-or-later
/* One capture's probes: which function each id is, when it was live, and what it costs. */
#pragma once

#include "replay/kinds/calls/call.h"
#include "replay/module.h"

struct probe {
	struct function *function; /* NULL until it is defined */
	u64 changed_ns;
	bool live;
	u8 backend, return_type;
	u16 lookup_steps;
};

struct liveness {
	u32 live_probes; /* a function's clones each have one */
	u64 since_ns;
};

struct probe_cost {
	bool known;
	u64 inside_ns, outside_ns, noise_ns, tail_ns;
};

/* How a call was reached. */
struct approach {
	const struct call_path *via; /* NULL if directly */
	bool tail;
	bool in_scheduler; /* by way of __schedule */
	bool unknown; /* in part or at all */
};

/* Start with { replay }. */
struct probes {
	struct replay *replay;
	VEC(struct probe) by_id;
	VEC(struct liveness) by_function;
	struct probe_cost costs[BACKEND_COUNT + 1]; /* the last is for back ends that are unknown */
	VEC(struct approach) paths; /* by id */
	bool wide, changing, rough;
	u32 step_ps; /* the cost of each of a probe's `lookup_steps` */
	u64 wide_since_ns, settled_since_ns, probing_ns;
	u64 changed_ns;
	const struct live_set *current; /* since `changed_ns`; NULL until it is needed */
};

void probes_finish(struct probes *probes);

void probes_define(struct probes *probes, const struct event_function *event);
void probes_calibrate(struct probes *probes, const struct event_calibration *event);

void probes_define_path(struct probes *probes, const struct event_call_path *event);
void probes_follow_stage(struct probes *probes, const struct event_probing *event);

/* Private. */
const struct call_path *probes_unknown_path(struct probes *probes);

static inline struct approach probes_path(struct probes *probes, u64 id)
{
	if (UNLIKELY(id == PATH_UNKNOWN))
		return (struct approach){ probes_unknown_path(probes), .unknown = true };
	return id < probes->paths.count ? probes->paths.items[id] : (struct approach){ 0 };
}

static inline bool probes_settled_since(const struct probes *probes, u64 start_ns)
{
	return !probes->changing && probes->settled_since_ns <= start_ns;
}

/* Stands in for a definition that was lost. */
const struct probe *probes_invent(struct probes *probes, u64 id);

static inline const struct probe *probes_get(struct probes *probes, u64 id)
{
	if (LIKELY(id < probes->by_id.count && probes->by_id.items[id].function))
		return &probes->by_id.items[id];
	return probes_invent(probes, id);
}

static inline bool probes_live_since(const struct probes *probes, const struct function *function,
				     u64 start_ns)
{
	const struct liveness *liveness = &probes->by_function.items[function->index];

	return liveness->live_probes && liveness->since_ns <= start_ns;
}

/* The functions that have been live from @start_ns until now. It lasts as long as the tables. */
const struct live_set *probes_live_set(struct probes *probes, u64 start_ns);

/* A return value as its type reads. */
struct value return_value(enum return_type type, s64 ret);
