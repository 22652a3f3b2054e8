// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/kinds/arguments/arguments.h"

#include <inttypes.h>

static bool is_argument(const struct column_info *column)
{
	return column->type != COLUMN_STACK &&
	       !strncmp(column->name, ARGUMENT_PREFIX, strlen(ARGUMENT_PREFIX));
}

struct argument_columns argument_columns_find(const struct event_info *info)
{
	struct argument_columns found = { .absent = event_column_find(info, "absent", COLUMN_UINT),
					  .hex = event_column_find(info, "hex", COLUMN_UINT) };
	const int count = (int)info->column_count;

	while (found.first < count && !is_argument(&info->columns[found.first]))
		found.first++;
	for (found.end = found.first; found.end < count && is_argument(&info->columns[found.end]);)
		found.end++;
	return found;
}

static bool mask_has(const struct event *event, int mask_column, int index)
{
	return mask_column >= 0 && index < 64 &&
	       event_cells(event)[mask_column].number >> index & 1;
}

static bool has_twin(const struct event_info *info, const struct argument_columns *columns,
		     int column)
{
	const struct column_info *own = &info->columns[column];

	return column + 1 < columns->end && own->type != COLUMN_TEXT &&
	       own[1].type == COLUMN_TEXT && !strncmp(own[1].name, own->name, strlen(own->name)) &&
	       !strcmp(own[1].name + strlen(own->name), ARGUMENT_TEXT_SUFFIX);
}

struct value argument_value(const struct capture *capture, const struct event *event,
			    const struct argument_columns *columns, int column)
{
	const struct event_info *info = event_info(event);
	const union cell *cell = &event_cells(event)[column];
	const int index = column - columns->first;

	if (info->columns[column].type == COLUMN_TEXT)
		return value_text(cell->name);
	if (has_twin(info, columns, column) && cell[1].name)
		return value_text(cell[1].name);
	return value_if(!mask_has(event, columns->absent, index) &&
				!(capture->redacted && info->columns[column].private),
			mask_has(event, columns->hex, index) ? FORM_HEX : FORM_INT, cell->number);
}

/* What could be taken for more arguments, or for none, goes in quotes. */
static void text_add(struct buffer *out, const struct text *text)
{
	const bool quoted = !text->length || strpbrk(text->bytes, " ,\"\t\n");

	if (quoted)
		buffer_add_quoted(out, text->bytes, text->length);
	else
		buffer_add(out, text->bytes, text->length);
}

bool arguments_add(struct buffer *out, const struct capture *capture, const struct event *event,
		   const struct argument_columns *columns)
{
	const struct event_info *info = event_info(event);

	for (int at = columns->first; at < columns->end; at += 1 + has_twin(info, columns, at)) {
		const struct value value = argument_value(capture, event, columns, at);

		buffer_printf(out, "%s%s: ", at == columns->first ? "" : ", ",
			      info->columns[at].name + strlen(ARGUMENT_PREFIX));
		if (value.form == FORM_TEXT)
			text_add(out, value.text);
		else if (!value.form)
			buffer_add_string(out, info->columns[at].type == COLUMN_TEXT
						       ? "NULL"
						       : "[unreadable]");
		else if (value.form == FORM_HEX)
			buffer_printf(out, value.bits ? "%#" PRIx64 : "NULL", value.bits);
		else if (info->columns[at].type == COLUMN_UINT)
			buffer_printf(out, "%" PRIu64, value.bits);
		else
			buffer_printf(out, "%" PRId64, value.number);
	}
	return !capture->redacted;
}
