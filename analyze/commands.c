// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/command.h"

#include "base/suggest.h"

REGISTRY_DECLARE(commands, struct command);

static int command_order(const void *a, const void *b)
{
	return strcmp((*(const struct command *const *)a)->name,
		      (*(const struct command *const *)b)->name);
}

struct commands commands_list(void)
{
	struct commands commands = { 0 };

	registry_each(commands, slot)
		vec_push(&commands, *slot);
	vec_sort(&commands, command_order);
	return commands;
}

const struct command *command_find(const char *name, struct error *err)
{
	struct suggestions near = { .wanted = name };

	registry_each(commands, slot) {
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
