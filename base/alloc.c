// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/alloc.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

__attribute__((weak)) const int out_of_memory_status = 1;

void *xchecked(void *memory)
{
	if (memory)
		return memory;
	fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
	_exit(*(const volatile int *)&out_of_memory_status);
}

void *xmalloc(size_t size_bytes)
{
	return xchecked(malloc(size_bytes ?: 1));
}

void *xcalloc(size_t count, size_t size_bytes)
{
	return xchecked(calloc(count ?: 1, size_bytes ?: 1));
}

void *xrealloc(void *old, size_t size_bytes)
{
	return xchecked(realloc(old, size_bytes ?: 1));
}

void *xmemdup(const void *data, size_t size_bytes)
{
	void *copy = xmalloc(size_bytes);

	return size_bytes ? memcpy(copy, data, size_bytes) : copy;
}

char *xstrdup(const char *string)
{
	return xchecked(strdup(string));
}

char *xstrndup(const char *string, size_t length)
{
	return xchecked(strndup(string, length));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	int length = vasprintf(&string, format, arguments);
	va_end(arguments);
	return xchecked(length < 0 ? NULL : string);
}
