// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/render/table.h"

#include <ctype.h>
#include <stdarg.h>
#include <strings.h>

#include "analyze/render/values.h"
#include "base/options.h"
#include "base/suggest.h"
#include "model/field_set.h"

void table_release(struct table *table)
{
	vec_each(&table->cells, cell)
		value_drop(*cell);
	vec_release(&table->cells);
	vec_release(&table->columns);
	vec_release(&table->levels);
	list_release(&table->strings);
}

struct table_column field_column(const struct field_info *field)
{
	static const u32 shows[] = {
		[VALUE_TEXT] = SHOW_LEFT,
		[VALUE_ERRNO] = SHOW_LEFT,
		[VALUE_STACK] = SHOW_LEFT | SHOW_BELOW,
	};

	return (struct table_column){ field->key, field == FIELD_OF(time) ? SHOW_ASCENDING
									  : shows[field->type] };
}

void table_add_column(struct table *table, struct table_column column)
{
	/* Rows can be grouped by a field that they also add up, such as bytes. */
	for (size_t i = 0; i < table->columns.count; i++)
		if (!strcmp(table->columns.items[i].key, column.key))
			column.key = table_printf(table, "sum_%s", column.key).string;
	vec_push(&table->columns, column);
}

void table_add_columns(struct table *table, const struct table_column *columns)
{
	for (; columns && columns->key; columns++)
		table_add_column(table, *columns);
}

void table_add(struct table *table, struct value value)
{
	vec_push(&table->cells, value_hold(value));
}

struct value table_printf(struct table *table, const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	int length = vasprintf(&string, format, arguments);
	va_end(arguments);
	if (length < 0)
		return NO_VALUE;
	vec_push(&table->strings, string);
	return value_string(string);
}

static bool column_is_called(const struct table_column *column, const char *name)
{
	size_t length = strlen(name);

	if (column->title && !strcasecmp(name, column->title))
		return true;
	return !strncasecmp(column->key, name, length) &&
	       (!column->key[length] || !strcmp(column->key + length, "_ns"));
}

bool sort_key_parse(const struct table_columns *columns, const char *text, struct sort_key *key,
		    struct error *err)
{
	AUTO_FREE char *name = xstrndup(text, strcspn(text, ":"));
	const char *direction = text + strlen(name);
	struct suggestions near = { .wanted = name };

	if (*direction && strcmp(direction, ":asc") != 0 && strcmp(direction, ":desc") != 0)
		return fail(err, ERR_USAGE, "--sort: write %s:asc or %s:desc", name, name);
	vec_each(columns, column) {
		suggest_consider(&near, column->key);
		if (!column_is_called(column, name))
			continue;
		key->column = (size_t)(column - columns->items);
		key->descending = *direction ? !strcmp(direction, ":desc")
					     : !(column->show & (SHOW_LEFT | SHOW_ASCENDING));
		return true;
	}
	error_set(err, ERR_USAGE, "--sort: there is no column '%s'", name);
	if (suggest_append(&near, err))
		return false;
	vec_each(columns, column)
		error_append(err, "%s%s", column == columns->items ? "; choose from " : ", ",
			     column->key);
	return false;
}

struct ordering {
	size_t columns, sections;
	struct sort_key key;
	size_t tie_column; /* or `columns` */
};

static int cells_compare(const struct value *a, const struct value *b, size_t count)
{
	int order = 0;

	for (size_t i = 0; i < count && !order; i++)
		order = value_compare(a[i], b[i]);
	return order;
}

static int row_order(const void *row_a, const void *row_b, void *context)
{
	const struct ordering *by = context;
	const struct value *a = row_a, *b = row_b;
	struct value key_a = a[by->key.column], key_b = b[by->key.column];
	int order = cells_compare(a, b, by->sections) ?: COMPARE(!key_a.form, !key_b.form);

	if (!order)
		order = by->key.descending ? value_compare(key_b, key_a)
					   : value_compare(key_a, key_b);
	if (!order && by->tie_column < by->columns)
		order = value_compare(b[by->tie_column], a[by->tie_column]);
	return order ?: cells_compare(a, b, by->columns);
}

void table_sort(struct table *table, size_t sections, struct sort_key key)
{
	struct ordering by = { table->columns.count, sections, key };

	while (by.tie_column < by.columns &&
	       !(table->columns.items[by.tie_column].show & SHOW_BREAKS_TIES))
		by.tie_column++;
	if (table_rows(table))
		qsort_r(table->cells.items, table_rows(table), by.columns * sizeof(struct value),
			row_order, &by);
}

void table_limit(struct table *table, size_t sections, size_t limit)
{
	size_t columns = table->columns.count, rows = table_rows(table), kept = 0, in_section = 0;

	for (size_t i = 0; i < rows; i++) {
		struct value *row = table_row(table, i);

		if (kept && cells_compare(table_row(table, kept - 1), row, sections))
			in_section = 0;
		if (in_section++ < limit) {
			memmove(table_row(table, kept++), row, columns * sizeof(*row));
			continue;
		}
		for (size_t column = 0; column < columns; column++)
			value_drop(row[column]);
	}
	table->omitted += rows - kept;
	table->cells.count = kept * columns;
}

bool column_is_shown(const struct table *table, size_t column)
{
	u32 show = table->columns.items[column].show;
	bool any = !(show & SHOW_IF_ANY);

	for (size_t row = 0; !any && row < table_rows(table); row++)
		any = table_row(table, row)[column].bits;
	return any && !(show & SHOW_DATA_ONLY);
}

void cell_add_text(struct buffer *out, const struct table_column *column, const struct value *cell)
{
	if (cell)
		return value_add_text(out, *cell);
	if (column->title)
		return buffer_add_string(out, column->title);
	for (const char *at = column->key; *at && strcmp(at, "_ns") != 0; at++)
		buffer_add_byte(out, (u8)toupper((u8)*at));
}
