// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole reads and writes, and care for files that exist already. On failure errno says why. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buffer.h"

/* Appends the rest of @fd to @out. */
bool fd_read_all(int fd, struct buffer *out);
bool fd_write_all(int fd, const void *data, size_t size_bytes);

/* The file's contents with a NUL in place of any final newline, or NULL. The caller frees it. */
char *file_read_string(const char *path_format, ...) PRINTF_LIKE(1, 2);

/* Whether both exist and are one file, by whatever names. */
bool paths_are_same_file(const char *first, const char *second);
/*
 * Whether the file at @path, of the user @owner, may have been planted to catch what we write: it
 * is another user's, in a sticky folder such as /tmp.
 */
bool path_is_planted(const char *path, uid_t owner);
/*
 * Renames @path to the first free PATH.N after @last_number, and sets both that and @moved_to,
 * which the caller frees. If there is no such file, it does nothing.
 */
bool file_move_aside(const char *path, unsigned *last_number, char **moved_to);
