// SPDX-License-Identifier: GPL-2.0-or-later
/* A segment's definitions: the ids by which its events refer to texts and stacks. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "format/names.h"

/* The writer's side. All zeros is a fresh segment. */
struct defined {
	VEC(struct name *) names; /* held until the segment ends */
	size_t weight;
	struct buffer pending; /* the definitions for the open chunk */
	struct buffer record;
};

void defined_add(struct defined *defined, struct name *name);

/* Defines @name if it is new. Its id is then in `written_as`. It may be NULL. */
static inline void defined_need(struct defined *defined, void *name)
{
	if (name && UNLIKELY(!((struct name *)name)->written_as))
		defined_add(defined, name);
}

static inline void defined_visit(void *name, void *defined)
{
	defined_need(defined, name);
}

void defined_release(struct defined *defined);

/* The reader's side. */
struct definitions {
	struct names *pool;
	VEC(struct name *) by_id;
	size_t weight;
	void *lost[NAME_STACK + 1]; /* what stands in for a missing definition of each type */
};

void definitions_init(struct definitions *definitions, struct names *pool);
void definitions_clear(struct definitions *definitions);
void definitions_release(struct definitions *definitions);

/* Adds a chunk's definitions. False if they are malformed or beyond the limits. */
bool definitions_read(struct definitions *definitions, struct cursor records);

/* Borrowed until the definitions are cleared. */
static inline void *definitions_get(const struct definitions *definitions, u64 id,
				    enum name_type type)
{
	if (!id)
		return NULL;
	struct name *name = id < definitions->by_id.count ? definitions->by_id.items[id] : NULL;

	return LIKELY(name && name->type == type) ? name : definitions->lost[type];
}
