// SPDX-License-Identifier: GPL-2.0-or-later
/* An event that the user has named: a tracepoint, a USDT probe or a sampled counter. */
#pragma once

#include "record/sources/arguments/layout.h"

struct counter_type;
struct pairing;

/* A place where it fires. Only a USDT probe can have several. */
struct event_site {
	struct hit_plan plan;
	u32 index; /* of that plan in the kernel */
	char *path;
	u64 offset, semaphore; /* in that file */
};

struct named_event {
	char *name, *summary; /* of its kind */
	enum hit_origin origin;
	VEC(struct event_site) sites;
	struct arguments arguments;
	char *format, *format_columns; /* for its `kind_format`, or NULL */
	u64 id; /* of a tracepoint */
	const struct counter_type *counter;
	u64 period; /* or 0 for a fixed rate */
	bool is_exact; /* it was named without a glob, so the recording needs it */
	bool is_recorded; /* for itself, and not only as an end of a span */
	VEC(struct pairing *) begins, ends;
	struct layout layout;
	int stack; /* a column, or -1 */
};

struct named_events {
	VEC_MEMBERS(struct named_event *);
};

static inline bool named_event_is_syscall(const struct named_event *event)
{
	return !strncmp(event->name, "syscalls:", strlen("syscalls:"));
}

/* The name of the BPF program that records it. */
const char *named_event_program(const struct named_event *event);

struct named_event *named_event_new(enum hit_origin origin, const char *name);
void named_event_free(struct named_event *event);
struct named_event *named_events_find(const struct named_events *events, const char *name);

/* Frees the events too. */
void named_events_release(struct named_events *events);

/* Its name, as -e takes it, and its fields. */
void named_event_print(const struct named_event *event, FILE *out);

/* Declares a kind that has the arguments of @event. Only its name and properties are given. */
void named_event_declare(const struct named_event *event, const char *kind, const char *summary,
			 u32 properties, struct recording *recording);
