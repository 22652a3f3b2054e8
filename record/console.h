// SPDX-License-Identifier: GPL-2.0-or-later
/* All that krec says while it works, on stderr. Any thread may use it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/compiler.h"

struct console {
	pthread_mutex_t lock;
	bool is_terminal, quiet, status_shown;
};

void console_init(struct console *console, bool quiet);

/* A line that starts with "krec: ". console_inform() is for what --quiet leaves out. */
void console_say(struct console *console, const char *format, ...) PRINTF_LIKE(2, 3);
void console_inform(struct console *console, const char *format, ...) PRINTF_LIKE(2, 3);

/* On a terminal, a line that the next one replaces. */
void console_status(struct console *console, const char *format, ...) PRINTF_LIKE(2, 3);
void console_clear(struct console *console);
