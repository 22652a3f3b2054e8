// SPDX-License-Identifier: GPL-2.0-or-later
/* Rows of values, which print as aligned text, as JSON objects or as CSV. */
#pragma once

#include "base/buffer.h"
#include "model/field_set.h"
#include "model/kinds.h"
#include "replay/spans/value.h"

enum column_show {
	SHOW_LEFT = 1 << 0, /* aligned left, and sorted upwards by default */
	SHOW_DATA_ONLY = 1 << 1, /* in JSON and CSV */
	SHOW_TEXT_ONLY = 1 << 2,
	SHOW_IF_ANY = 1 << 3, /* text leaves it out where every value is absent or zero */
	SHOW_IF_ROOM = 1 << 4, /* a narrow terminal drops these, the last one first */
	SHOW_BELOW = 1 << 5, /* a stack: text puts its frames on lines of their own */
	SHOW_ASCENDING = 1 << 6, /* sorted upwards by default */
	SHOW_BREAKS_TIES = 1 << 7, /* of rows that sort alike, its larger value comes first */
	SHOW_TREE = 1 << 8, /* the names of a tree's nodes, which are indented by `levels` */
	SHOW_WHOLE = 1 << 9, /* a stream's line wraps, rather than lose the end of this */
	SHOW_IF_PRESENT = 1 << 10, /* a stream's JSON has no key for an absent value */
};

struct table_column {
	const char *key; /* in JSON and CSV, and for --sort */
	u32 show;
	const char *title; /* by default the key in capitals, without "_ns" */
};

struct table_columns {
	VEC_MEMBERS(struct table_column);
};

/* All zeros is an empty table. Add every column, then the cells, row by row. */
struct table {
	struct table_columns columns;
	VEC(struct value) cells;
	struct numbers levels; /* of each row, if they are the nodes of a tree, parents first */
	struct strings strings;
	size_t omitted; /* rows that table_limit() removed */
};

#define AUTO_TABLE AUTO(table_release)

void table_release(struct table *table);

struct table_column field_column(const struct field_info *field);
void table_add_column(struct table *table, struct table_column column);

/* @columns ends with a NULL key. */
void table_add_columns(struct table *table, const struct table_column *columns);

/* The table takes its own reference to a text or a stack. */
void table_add(struct table *table, struct value value);

/* A string that lives as long as the table. */
struct value table_printf(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

static inline size_t table_rows(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

static inline struct value *table_row(const struct table *table, size_t row)
{
	return table->cells.items + row * table->columns.count;
}

/* Before the cells of each node of a tree. Its roots have level 0. */
static inline void table_begin_node(struct table *table, u64 level)
{
	vec_push(&table->levels, level);
}

/* 0 past the last row. */
static inline u64 table_level(const struct table *table, size_t row)
{
	return row < table->levels.count ? table->levels.items[row] : 0;
}

struct sort_key {
	size_t column;
	bool descending;
};

/* Reads --sort: "total", "total_ns:asc". Failures are ERR_USAGE. */
bool sort_key_parse(const struct table_columns *columns, const char *text, struct sort_key *key,
		    struct error *err);

/*
 * Sorts by the first @sections columns (such as the interval), then by @key with absent values
 * last, and then by every column in turn.
 */
void table_sort(struct table *table, size_t sections, struct sort_key key);

/* Keeps the first @limit rows of each run that agrees in the first @sections columns. */
void table_limit(struct table *table, size_t sections, size_t limit);

/* Whether people see it: not if it is for programs only, or is empty and optional. */
bool column_is_shown(const struct table *table, size_t column);

/* Appends @cell for people, escaped; or for NULL, the title of @column. */
void cell_add_text(struct buffer *out, const struct table_column *column, const struct value *cell);

#define STACK_INDENT 8
