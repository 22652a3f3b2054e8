// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands, by name. */
#pragma once

#include "analyze/query/command.h"

struct commands {
	const struct command *const *items;
	size_t count;
};

/* In order of name. */
extern const struct commands commands;

/* NULL, with ERR_USAGE and near matches, if there is none. */
const struct command *command_find(const char *name, struct error *err);
