// SPDX-License-Identifier: GPL-2.0-or-later
/* The file or stream that receives the capture. */
#pragma once

#include "format/writer.h"

struct output {
	const char *path;
	int fd;
	bool is_file; /* a regular file that we made */
	char *moved_to; /* where the file that was at the path went, or NULL */
};

static inline bool output_is_stdout(const char *path)
{
	return !__builtin_strcmp(path, "-") || !__builtin_strcmp(path, "/dev/stdout");
}

/* Finds what would stop output_open(), without changing anything. */
bool output_check(const char *path, struct error *err);

/* Never follows a symbolic link at @path, and never overwrites a file. */
bool output_open(struct output *output, const char *path, struct error *err);
struct writer_sink output_sink(struct output *output);

/* Reports what the filesystem had not yet said about earlier writes. */
bool output_close(struct output *output, struct error *err);
void output_release(struct output *output);
