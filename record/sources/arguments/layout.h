// SPDX-License-Identifier: GPL-2.0-or-later
/* An event type that has arguments: its columns, its fields, and a record's values for them. */
#pragma once

#include "record/sources/arguments/arguments.h"
#include "record/sources/recording.h"

/* It must not move, since its events point to it. */
struct layout {
	struct event_info info;
	VEC(struct column_info) columns;
	enum event_type base;
	const struct arguments *arguments;
	int absent, hex; /* columns, or -1 */
	unsigned first; /* the column of the first argument */
	u64 hex_mask;
};

/* @base is EVENT_NONE for a type of its own, called @name. @name and @arguments are borrowed. */
void layout_init(struct layout *layout, enum event_type base, const char *name,
		 const struct arguments *arguments);

/* Adds a column for the caller to fill, and returns its index. layout_finish() comes last. */
unsigned layout_add(struct layout *layout, const char *name, enum column_type type);
void layout_finish(struct layout *layout);
void layout_release(struct layout *layout);

/* Declares the arguments as fields of @kind. */
void arguments_declare(const struct arguments *arguments, const char *kind,
		       struct recording *recording);

/* What the pipeline's thread keeps between records. All zeros to start with. */
struct converter {
	struct map disks; /* by device number */
	struct buffer text;
};

void converter_release(struct converter *converter);

/*
 * Makes an event of the @record that the @pipeline is showing to an observer, in which the fetches
 * that failed are @absent. The caller must event_drop() it.
 */
void layout_fill(const struct layout *layout, struct converter *converter,
		 struct pipeline *pipeline, const struct event *record, u64 absent,
		 struct any_event *out);
