// SPDX-License-Identifier: GPL-2.0-or-later
/* Trees and single calls as text, JSON and CSV. */
#pragma once

#include "analyze/aggregate/forest.h"
#include "analyze/render/document.h"

enum tree_order {
	ORDER_TOTAL,
	ORDER_SELF,
	ORDER_CALLS,
	ORDER_NAME,
	ORDER_FIRST, /* as they were first called */
};

/* Reads --sort, where NULL means by total. */
bool tree_order_parse(const char *text, enum tree_order *order, struct error *err);
void call_tree_sort(struct call_node *node, enum tree_order order, bool raw);

struct tree_view {
	const struct forest *forest;
	u64 depth; /* the levels to show beneath the root */
	bool all_waits; /* text has a row for every wait and interrupt, however small */
	u64 duration_ns; /* of the captures */
	bool raw; /* text has the times as measured */
	bool whole; /* text has a row for every function, however small; */
	size_t most_rows; /* and only for the largest, so many in all, unless this is 0 */
};

/* Unless `whole`, a function needs one part in this many of its root's time to be shown. */
#define SHOWN_PART 200
#define DEFAULT_TREE_ROWS 50

/* What a table of a tree has that needs explaining. */
struct tree_marks {
	bool noisy, skewed, late, untimed, hid_waits;
	size_t folded; /* functions without a row */
	u64 least_ns; /* with this much time, a function has a row */
};

/* A row for each node, for people. @table is empty. */
struct tree_marks call_tree_tabulate(const struct tree_view *view, const struct call_tree *tree,
				     struct table *table);
/* Appends the sentences that explain @marks. */
void tree_marks_explain(const struct tree_marks *marks, const struct call_tree *tree,
			struct strings *sentences);

/* The lines that say what the tree is, then its table and where its time went. */
void function_tree_print(const struct tree_view *view, const struct function_tree *entry,
			 struct document *doc);
void function_tree_write(const struct tree_view *view, const struct function_tree *entry,
			 struct document *doc);

/* One table for every tree, with a row for each node. */
void trees_add_columns(const struct tree_view *view, struct table *table);
void function_tree_add_rows(const struct tree_view *view, const struct function_tree *entry,
			    struct table *table);

void singles_print(const struct tree_view *view, const struct function_tree *entry,
		   struct document *doc);
void singles_write(const struct function_tree *entry, struct document *doc);

/* The members that say which step: "type", and "name", or "waker" and "place". */
void step_key_write(const struct step_key *key, struct document *doc);
