// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A span is what replay makes and what reports see. Each kind embeds `struct span` first in a
 * struct of its own, and its class says how to get each field from that. Fields are computed only
 * when they are asked for.
 */
#pragma once

#include "model/kinds.h"
#include "replay/spans/capture.h"
#include "replay/spans/value.h"

/* A task's attributes at one time. Spans share it by reference. */
struct identity {
	u64 references;
	bool known; /* false until the capture describes the task */
	u64 flags; /* enum task_flag */
	u64 process, pid, tid, ppid;
	struct text *comm, *cgroup;
};

void identity_free(struct identity *identity);

static inline struct identity *identity_hold(struct identity *identity)
{
	if (identity)
		identity->references++;
	return identity;
}

static inline void identity_drop(struct identity *identity)
{
	if (identity && !--identity->references)
		identity_free(identity);
}

static inline bool identity_has_ids(const struct identity *identity)
{
	return identity->known && !(identity->flags & TASK_FOREIGN);
}

enum span_trait {
	TRAIT_INSTANT = 1, /* it happens at its start, and its duration is only a weight */
	TRAIT_CUT_BY_LOSS = 2, /* lost events of its source could hide its true end */
	TRAIT_SLOWED_BY_BURSTS = 4, /* krec's probes lengthen it: see `in_burst` */
};

struct span;
typedef struct value field_getter(const struct span *span);

struct span_class {
	enum kind kind;
	u32 traits;
	field_getter *get[FIELD_COUNT]; /* its own fields, and common ones that it has otherwise */
};

/* A report may use a span, and the values of its fields, only while it is being delivered. */
struct span {
	const struct span_class *class;
	struct capture *capture;
	struct identity *who; /* NULL while the span is not open */
	u32 task;
	u16 cpu;
	bool partial;
	bool in_burst; /* it began in a burst of probes: it counts, but not in percentiles */
	u64 id, parent;
	u64 start_ns, duration_ns;
	u64 shared_ns; /* of its duration, what a nested or enclosing span counts: not for totals */
	/* References, or NULL. */
	struct text *name, *syscall, *path;
	struct stack *stack;
};

struct value span_field(const struct span *span, enum field field);

/* The `comm` field, as a getter for kinds that are named after their thread. */
field_getter span_comm, span_function;

/* For getters: a constant string; and text made for the occasion. */
struct value span_word(const struct span *span, const char *word);
struct value span_text(const struct span *span, const void *bytes, size_t length);

/* Whether its duration belongs in percentiles. */
static inline bool span_is_exact(const struct span *span)
{
	return !span->partial && !span->in_burst;
}

/* What it adds to a total of time. */
static inline u64 span_counted_ns(const struct span *span)
{
	return span->duration_ns - MIN(span->shared_ns, span->duration_ns);
}
