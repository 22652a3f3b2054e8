// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/commands.h"

#include "base/suggest.h"

#define COMMAND_ROW(name) &name##_command,
static const struct command *const table[] = { COMMANDS(COMMAND_ROW) };

const struct commands commands = { table, ARRAY_SIZE(table) };

const struct command *command_find(const char *name, struct error *err)
{
	struct suggestions near = { .wanted = name };

	vec_each(&commands, slot) {
		if (!strcmp(name, (*slot)->name))
			return *slot;
		suggest_consider(&near, (*slot)->name);
	}
	if (path_names_capture(name)) {
		error_set(err, ERR_USAGE, "the command comes first, as in `kanalyze info %s`",
			  name);
		return NULL;
	}
	error_set(err, ERR_USAGE, "there is no command '%s'", name);
	suggest_append(&near, err);
	return NULL;
}
