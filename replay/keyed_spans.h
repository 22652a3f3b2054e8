// SPDX-License-Identifier: GPL-2.0-or-later
/* Spans that are paired by a key, and not by their thread. */
#pragma once

#include "replay/module.h"

/* The start of each one's own struct, which comes from malloc(). */
struct keyed_span {
	struct span span;
	u64 key;
};

/* The start of a module's state. */
struct keyed_spans {
	struct stage stage;
	struct map open;
};

/* A zeroed one of @size_bytes that is open; or NULL if @key is taken, or too many are open. */
void *keyed_span_begin(struct keyed_spans *spans, const struct span_class *class, size_t size_bytes,
		       struct task *task, const struct event *event, u64 key);
/* Both free it. The second delivers nothing. */
void keyed_span_end(struct keyed_spans *spans, struct keyed_span *span, u64 end_ns);
void keyed_span_free(struct keyed_spans *spans, struct keyed_span *span);
/* A module's `cut` and `peek`. */
void keyed_spans_cut(void *self);
void keyed_spans_peek(void *self);
