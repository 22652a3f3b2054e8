// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts spans into groups by the values of some fields, and by interval. Stacks merge by name. */
#pragma once

#include "analyze/render/document.h"
#include "analyze/render/table.h"
#include "model/field_set.h"
#include "replay/adoption.h"
#include "replay/spans/span.h"

#define RECENT_GROUP_BITS 4

struct group {
	u64 interval_start_ns; /* from the capture's start; 0 without intervals */
	void *state; /* the report's own, zeroed at first */
	struct value keys[];
};

/* Set the first three members, and zero the rest. */
struct groups {
	struct field_list by;
	u64 interval_ns; /* or 0 */
	size_t state_bytes;
	u64 first_interval_ns; /* groups_find() gives no earlier one */
	bool interval_is_told; /* there is one, which people have had as a heading */
	VEC(struct group *) all; /* in order of first appearance */
	/* Private. There can be millions, so they lie in blocks, and are indexed by their numbers.
	 */
	struct strings blocks;
	size_t block_left;
	u32 *index; /* 1 more than a place in `all`, or 0 */
	size_t index_size;
	struct group *recent[1 << RECENT_GROUP_BITS]; /* or NULL */
};

/* The group of @span, in the interval in which it starts. It is made if need be. */
struct group *groups_find(struct groups *groups, const struct span *span);

/* Stacks among @keys must be named ones. */
struct group *groups_with_keys(struct groups *groups, u64 interval_start_ns,
			       const struct value *keys);

/* The group with the keys of @group in the next interval. */
struct group *groups_next_interval(struct groups *groups, const struct group *group);

/* An empty one, by the same fields. */
static inline struct groups groups_like(const struct groups *groups)
{
	return (struct groups){ groups->by, groups->interval_ns, groups->state_bytes };
}

/* Moves the keys to other tables. After that, @groups can only be merged and released. */
void groups_move(struct groups *groups, struct adoption *adoption);

/* Adds each group of @from, which is by the same fields. @merge_state gets the two states. */
void groups_merge(struct groups *into, const struct groups *from,
		  void (*merge_state)(void *context, void *into, const void *from), void *context);

/* The value of @field in @group; absent if the groups are not by it. */
struct value group_key(const struct groups *groups, const struct group *group,
		       const struct field_info *field);

/* @release_state may be NULL. */
void groups_release(struct groups *groups, void (*release_state)(void *state));

/* By interval, then by keys. */
int group_compare(const struct groups *groups, const struct group *a, const struct group *b);

/* The columns that come first in a table of groups: "interval_ns" if any, then the fields. */
void groups_add_columns(const struct groups *groups, struct table *table);
void group_add_cells(const struct groups *groups, const struct group *group, struct table *table);

/* The same as members of a JSON object; and as escaped text, "comm = cat, cpu = 1", less stacks. */
void group_write_keys(const struct groups *groups, const struct group *group, struct document *doc);
void group_add_label(const struct groups *groups, const struct group *group, struct buffer *label);

/* The label as a heading, with any stacks beneath it. Nothing, if there is only ever one group. */
void group_print_heading(const struct groups *groups, const struct group *group,
			 struct document *doc);
