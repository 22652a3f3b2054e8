// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole reads and writes. On failure errno says why. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* Appends the rest of @fd to @out. */
bool fd_read_all(int fd, struct buffer *out);
bool fd_write_all(int fd, const void *data, size_t size_bytes);

/* The file's contents with a NUL in place of any final newline, or NULL. The caller frees it. */
char *file_read_string(const char *path_format, ...) PRINTF_LIKE(1, 2);
