// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>

bool fd_read_all(int fd, struct buffer *out)
{
	for (;;) {
		vec_reserve(out, out->count + 4096);
		ssize_t got = read(fd, out->items + out->count, out->capacity - out->count);

		if (got > 0)
			out->count += (size_t)got;
		else if (!got || errno != EINTR)
			return !got;
	}
}

bool fd_write_all(int fd, const void *data, size_t size_bytes)
{
	for (size_t done = 0; done < size_bytes;) {
		ssize_t wrote = write(fd, (const char *)data + done, size_bytes - done);

		if (wrote >= 0)
			done += (size_t)wrote;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

char *file_read_string(const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct buffer text = { 0 };

	if (fd < 0 || !fd_read_all(fd, &text)) {
		vec_release(&text);
		return NULL;
	}
	if (text.count && vec_last(&text) == '\n')
		text.count--;
	return buffer_string(&text);
}
