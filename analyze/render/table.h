// SPDX-License-Identifier: GPL-2.0-or-later
/* Rows of values, which print as aligned text, as JSON objects or as CSV. */
#pragma once

#include "analyze/render/output.h"
#include "model/kinds.h"

enum column_show {
	SHOW_LEFT = 1 << 0, /* aligned left, and sorted upwards by default */
	SHOW_DATA_ONLY = 1 << 1, /* in JSON and CSV */
	SHOW_TEXT_ONLY = 1 << 2,
	SHOW_IF_ANY = 1 << 3, /* text leaves it out where every value is absent or zero */
	SHOW_IF_ROOM = 1 << 4, /* a narrow terminal drops these, the last one first */
	SHOW_BELOW = 1 << 5, /* a stack: text puts its frames on lines of their own */
	SHOW_ASCENDING = 1 << 6, /* sorted upwards by default */
	SHOW_BREAKS_TIES = 1 << 7, /* of rows that sort alike, its larger value comes first */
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
	struct strings strings;
	size_t omitted; /* rows that table_limit() removed */
};

#define AUTO_TABLE AUTO(table_release)

void table_release(struct table *table);

struct table_column field_column(enum field field);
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

/* In the output's format. In JSON it is an array under @key. */
void table_print(const struct table *table, const char *key, struct output *out);

/* One row or heading without its newline, for reports that stream. */
void row_add_json(struct buffer *line, const struct table_columns *columns,
		  const struct value *row);
void row_add_csv(struct buffer *line, const struct table_columns *columns, const struct value *row);
void heading_add_csv(struct buffer *line, const struct table_columns *columns);
void column_add_title(struct buffer *out, const struct table_column *column);

/* Appends escaped @cell, padded or cut to @width columns. */
void cell_add_aligned(struct buffer *line, const struct buffer *cell, size_t width, bool left);

/* The frames of @stack, leaf first, each on an indented line. */
void stack_add_lines(struct buffer *out, struct stack *stack, size_t width);
