// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A span is what replay makes and what reports see. Each kind embeds `struct span` first in a
 * struct of its own, and its class says how to get each field from that. Fields are computed only
 * when they are asked for.
 */
#pragma once

#include "base/buffer.h"
#include "model/field_set.h"
#include "model/kinds.h"
#include "replay/spans/capture.h"
#include "replay/spans/value.h"

/* A task's attributes at one time. Spans share it by reference. */
struct identity {
	u64 references;
	bool known; /* false until the capture describes the task */
	u64 flags; /* enum task_flag */
	u64 process, pid, tid, ppid;
	struct text *comm, *cgroup, *title;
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

struct span;
typedef struct value field_getter(const struct span *span);

struct span_class {
	const struct kind_info *kind;
	field_getter *get[FIELD_COUNT]; /* its own fields, and common ones that it has otherwise */

	/* Optional: any field that has no getter; and a line of text, if the kind has a
	 * `description`. */
	struct value (*get_other)(const struct span *span, enum field field);
	void (*describe)(const struct span *span, struct buffer *out);
};

/* A report may use a span, and the values of its fields, only while it is being delivered. */
struct span {
	const struct span_class *class;
	struct capture *capture;
	struct identity *who; /* NULL while the span is not open */
	u32 task;
	u16 cpu;
	bool partial;
	bool in_burst; /* it began during a burst of probes, which slows its kind */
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

/* The field `counted`. */
field_getter span_counted;

/* For getters: a constant string; and text made for the occasion. */
struct value span_word(const struct span *span, const char *word);
struct value span_text(const struct span *span, const void *bytes, size_t length);

/* Whether its kind has one of @properties. */
static inline bool span_is(const struct span *span, u32 properties)
{
	return span->class->kind->properties & properties;
}

/* Whether its duration belongs in percentiles. */
static inline bool span_is_exact(const struct span *span, bool keeps_bursts)
{
	return !span->partial && (!span->in_burst || keeps_bursts);
}

/* Appends the text for its kind's `description` column, not escaped. */
static inline void span_describe(const struct span *span, struct buffer *out)
{
	span->class->describe(span, out);
}

/* What it adds to a total of time. */
static inline u64 span_counted_ns(const struct span *span)
{
	return span->duration_ns - MIN(span->shared_ns, span->duration_ns);
}

/* Its duration without the cost of measuring it, where its kind has the field `corrected`. */
static inline struct value span_corrected(const struct span *span)
{
	field_getter *get = span->class->get[FIELD_corrected];

	return get ? get(span) : value_of(FORM_TIME, span->duration_ns);
}

/* How many spans, and the sum of their time or of another field. */
struct total {
	u64 count, amount;
};

static inline void total_add(struct total *total, const struct span *span)
{
	total->count++;
	total->amount += span_counted_ns(span);
}

static inline void total_merge(struct total *into, const struct total *from)
{
	into->count += from->count;
	into->amount += from->amount;
}
