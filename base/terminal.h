// SPDX-License-Identifier: GPL-2.0-or-later
/* A status line on stderr, which the next one replaces. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TERMINAL_ERASE_LINE "\r\033[K"

static inline bool terminal_shows_status(void)
{
	const char *type = getenv("TERM");

	return isatty(STDERR_FILENO) && !(type && !strcmp(type, "dumb"));
}
