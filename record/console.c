// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/console.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "base/terminal.h"

#define LINE_MAX_BYTES 4096

enum line_kind {
	LINE_LASTING,
	LINE_STATUS,
};

void console_init(struct console *console, bool quiet)
{
	*console = (struct console){
		.is_terminal = terminal_shows_status(),
		.quiet = quiet,
	};
	pthread_mutex_init(&console->lock, NULL);
}

static int status_width(void)
{
	struct winsize size;
	int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? 80 : size.ws_col;

	return MAX(columns - (int)sizeof("krec: "), 0);
}

static void line_print(struct console *console, enum line_kind kind, const char *format,
		       va_list arguments)
{
	char line[LINE_MAX_BYTES];

	vsnprintf(line, sizeof(line), format, arguments);
	/* Names of files and tasks must not become commands to the terminal. */
	for (char *at = line; *at; at++)
		if (((unsigned char)*at < ' ' && *at != '\n') || *at == 0x7f)
			*at = '?';
	pthread_mutex_lock(&console->lock);
	const char *erase = console->status_shown ? TERMINAL_ERASE_LINE : "";

	/* The cursor goes back to the margin, where COMMAND's own output expects it. */
	if (kind == LINE_STATUS)
		fprintf(stderr, "%skrec: %.*s\r", erase, status_width(), line);
	else
		fprintf(stderr, "%skrec: %s\n", erase, line);
	console->status_shown = kind == LINE_STATUS;
	pthread_mutex_unlock(&console->lock);
}

#define PRINT_IF(condition, console, kind, format) \
	do { \
		va_list arguments; \
		va_start(arguments, format); \
		if (condition) \
			line_print(console, kind, format, arguments); \
		va_end(arguments); \
	} while (0)

void console_say(struct console *console, const char *format, ...)
{
	PRINT_IF(true, console, LINE_LASTING, format);
}

void console_inform(struct console *console, const char *format, ...)
{
	PRINT_IF(!console->quiet, console, LINE_LASTING, format);
}

void console_status(struct console *console, const char *format, ...)
{
	PRINT_IF(console->is_terminal && !console->quiet, console, LINE_STATUS, format);
}

void console_clear(struct console *console)
{
	pthread_mutex_lock(&console->lock);
	if (TAKE_LEAVING(console->status_shown, false))
		fputs(TERMINAL_ERASE_LINE, stderr);
	pthread_mutex_unlock(&console->lock);
}
