// SPDX-License-Identifier: GPL-2.0-or-later
/* Trees and single calls as text, JSON and CSV. */
#pragma once

#include "analyze/aggregate/forest.h"

enum tree_order {
	ORDER_TOTAL,
	ORDER_SELF,
	ORDER_CALLS,
	ORDER_NAME,
	ORDER_FIRST, /* as they were first called */
};

/* Reads --sort, where NULL means by total. */
bool tree_order_parse(const char *text, enum tree_order *order, struct error *err);
void tree_sort(struct call_node *node, enum tree_order order);

struct tree_view {
	const struct forest *forest;
	u64 depth; /* the levels to show beneath the root */
	bool all_waits; /* text has a row for every wait and interrupt, however small */
	u64 duration_ns; /* of the captures */
};

/* The lines that say what the tree is, then its table and where its time went. */
void function_tree_print(const struct tree_view *view, const struct function_tree *entry,
			 struct output *out);
void function_tree_write(const struct tree_view *view, const struct function_tree *entry,
			 struct json *json);

/* One table for every tree, with a row for each node. */
void trees_add_columns(const struct tree_view *view, struct table *table);
void function_tree_add_rows(const struct tree_view *view, const struct function_tree *entry,
			    struct table *table);

void singles_print(const struct tree_view *view, const struct function_tree *entry,
		   struct output *out);
void singles_write(const struct function_tree *entry, struct json *json);

/* The members that say which step: "type", and "name", or "waker" and "place". */
void step_key_write(const struct step_key *key, struct json *json);
