// SPDX-License-Identifier: GPL-2.0-or-later
/* The arguments that an event carries: its fields `args.NAME`, which stand side by side. */
#pragma once

#include "format/event_types.h"
#include "replay/spans/span.h"

/* Where the events of one type have them. A column is -1 if they lack it. */
struct argument_columns {
	int first, end;
	int absent, hex; /* each has a bit for the first 64 arguments */
};

struct argument_columns argument_columns_find(const struct event_info *info);

/* The argument in @column. A number whose twin has a text is that text. */
struct value argument_value(const struct capture *capture, const struct event *event,
			    const struct argument_columns *columns, int column);
/* Appends them all, as `name: value, ...`. Returns false if they were redacted. */
bool arguments_add(struct buffer *out, const struct capture *capture, const struct event *event,
		   const struct argument_columns *columns);
