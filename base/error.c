// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_AT(err, at, format) \
	do { \
		va_list arguments; \
		va_start(arguments, format); \
		vsnprintf((err)->text + (at), sizeof((err)->text) - (at), format, arguments); \
		va_end(arguments); \
	} while (0)

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
	err->kind = kind;
	FORMAT_AT(err, 0, format);
}

void error_set_errno(struct error *err, const char *format, ...)
{
	int cause = errno;

	err->kind = ERR_FAILED;
	FORMAT_AT(err, 0, format);
	error_append(err, ": %s", strerror(cause));
	errno = cause;
}

void error_append(struct error *err, const char *format, ...)
{
	size_t used = strlen(err->text);

	FORMAT_AT(err, used, format);
}

void error_prepend(struct error *err, const char *format, ...)
{
	struct error old = *err;

	FORMAT_AT(err, 0, format);
	error_append(err, "%s", old.text);
}
