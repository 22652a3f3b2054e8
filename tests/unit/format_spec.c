// SPDX-License-Identifier: GPL-2.0-or-later
/* spec/events.md lists every event, with the fields that the model gives it. */
#include "base/file.h"
#include "format/event_types.h"
#include "tests/harness/unit.h"

static char *row_make(const struct event_info *info)
{
	static const char *const marks[] = { [COLUMN_UINT] = "",
					     [COLUMN_SINT] = " (s)",
					     [COLUMN_TEXT] = " (t)",
					     [COLUMN_STACK] = " (k)" };
	struct buffer row = { 0 };

	buffer_printf(&row, "| `%s` |", info->name);
	for (const struct column_info *field = info->columns; field->name; field++)
		buffer_printf(&row, " %s%s%s%s", field->name, marks[field->type],
			      field->private ? "*" : "", field[1].name ? "," : "");
	buffer_add_string(&row, info->role ? " | " : " | |");
	return buffer_string(&row);
}

TEST(the_spec_lists_every_event_and_field)
{
	AUTO_FREE char *spec = file_read_string("%s/spec/events.md", getenv("ROOT") ?: ".");

	ck_assert_ptr_nonnull(spec);
	const char *internal = strstr(spec, "## Never in a capture");

	for (unsigned type = 1; type < EVENT_TYPE_COUNT; type++) {
		AUTO_FREE char *row = row_make(&event_infos[type]),
			       *name = xasprintf("`%s`", event_infos[type].name);

		ck_assert_msg(strstr(spec, row) || strstr(internal, name),
			      "spec/events.md lacks: %s", row);
	}
}
