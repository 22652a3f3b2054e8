// SPDX-License-Identifier: GPL-2.0-or-later
/* What `list` shows of a span in text. JSON and CSV have every field. */
#pragma once

#include "base/buffer.h"
#include "base/registry.h"
#include "model/schema.h"
#include "replay/spans/span.h"

/*
 * Without a layout, a line has the time, the duration, the thread, the name and the kind's own
 * fields. To give a kind another, end any file with LIST_LAYOUT().
 */
struct list_layout {
	enum kind kind;
	const enum field *fields; /* ends with FIELD_COUNT */
	/* Optional: a last column of free text, which is escaped afterwards. */
	const char *description_title;
	void (*describe)(const struct span *span, struct buffer *out);
	u64 describe_fields; /* those that `describe` reads */
};

#define LIST_LAYOUT(layout) REGISTER(list_layouts, layout)
#define LIST_FIELDS(...) ((const enum field[]){ __VA_ARGS__, FIELD_COUNT })

/* NULL if @kinds is not exactly one kind that has a layout. */
const struct list_layout *list_layout_find(u32 kinds);

/* The columns of text for @kinds. */
struct field_list list_text_fields(u32 kinds);
