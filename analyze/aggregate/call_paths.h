// SPDX-License-Identifier: GPL-2.0-or-later
/* Trees of single paths, one from each call: down to where its error began, or up to its callers.
 */
#pragma once

#include "analyze/aggregate/groups.h"
#include "base/tree.h"
#include "replay/kinds/calls/call.h"

#define PATH_EXAMPLES 3

struct path_key {
	struct text *name;
	struct value error; /* what it returned, if that was an error */
};

struct path_node {
	TREE_NODE(struct path_node);
	struct path_key key;
	struct total all; /* the spans whose paths pass here, and their corrected time */
	u64 ends; /* those that go no further */
	bool timed;
	struct value ret; /* absent unless it was the same in all */
	struct text *args[PATH_EXAMPLES]; /* the first different ones: references, then NULL */
};

/* A group's state is a node without a name, whose children are the functions asked about. */
struct call_paths {
	struct groups groups;
	u64 calls, without_path; /* those seen; and of those, how many lack a tree or a stack */
};

#define AUTO_CALL_PATHS AUTO(call_paths_release)

void call_paths_init(struct call_paths *paths, const struct field_list *by, u64 interval_ns);
void call_paths_release(struct call_paths *paths);

/* For a call from a pass with `trees`. One that did not fail is only counted. */
void call_paths_add_error(struct call_paths *paths, const struct call *call);

/* For any span: the frames of its stack from @leaf outwards. */
void call_paths_add_callers(struct call_paths *paths, const struct span *span,
			    const struct stack *stack, u32 leaf);

void call_paths_merge(struct call_paths *into, const struct call_paths *from);
