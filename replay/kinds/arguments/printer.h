// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints a tracepoint's line as the kernel's own format says. libtraceevent trusts its formats, and
 * ours come from a file, so it runs in a child process. A format that it crashes or hangs on costs
 * only the lines of that kind.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "format/event_types.h"

/* Start with { .serve = trace_events_serve }. Without that, it prints nothing. */
struct printer {
	void (*serve)(int socket);
	pid_t child;
	int socket;
	unsigned deaths;
	u64 last_id;
	struct buffer request;
};

/* How the events of one type are printed. */
struct print_format {
	struct text *text; /* a reference, or NULL */
	VEC(int) columns;
	u64 id; /* 0 until a child has seen it */
	unsigned sent_after_deaths;
	bool failed;
};

/* @columns names fields of @info, with commas. */
void print_format_init(struct print_format *format, struct text *text, const char *columns,
		       const struct event_info *info);
void print_format_release(struct print_format *format);

/* Appends the line of @event. False if the format cannot give it. */
bool printer_print(struct printer *printer, struct print_format *format, const struct event *event,
		   struct buffer *out);
void printer_release(struct printer *printer);

/* Appends one message from the other side. False at the end, or after @timeout_ms. */
bool printer_receive(int socket, int timeout_ms, struct buffer *out);
