// SPDX-License-Identifier: GPL-2.0-or-later
/* Kinds that an imported capture declares: one for each tracepoint, and for each sampled event. */
#pragma once

#include "analyze/import/import.h"
#include "format/extensions.h"
#include "model/fields.h"

struct declared_field {
	const char *name;
	enum column_type column;
	const char *summary; /* may be NULL */
};

struct declaration {
	const char *name, *summary;
	const char *columns, *weight; /* as in the event `kind` */
	VEC(struct declared_field) fields;
};

/* Gives the table of its events, or NULL if there are too many. Their cells are the table, the
 * stack, and then the fields. */
const struct event_info *kind_declare(struct extensions *extensions, struct import *import,
				      const struct declaration *declaration);

#define FIRST_DECLARED_CELL 2

/* Makes @event one of that kind, without its fields. */
void declared_event_start(struct any_event *event, const struct event_info *info, u32 task,
			  struct stack *stack);
