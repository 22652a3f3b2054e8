// SPDX-License-Identifier: GPL-2.0-or-later
/* The file or stream that receives the capture. */
#pragma once

#include "base/error.h"
#include "model/event.h"
#include "record/output/syncer.h"

struct output {
	const char *path;
	int fd;
	bool is_file; /* a regular file that we made */
	char *moved_to; /* where the file that was at the path went, or NULL */
	unsigned last_number; /* of the last FILE.N that it made */
	struct syncer *syncer; /* NULL for what is no file */
};

static inline bool output_is_stdout(const char *path)
{
	return !__builtin_strcmp(path, "-") || !__builtin_strcmp(path, "/dev/stdout");
}

/* Whether @path is a pipe, a device or a descriptor, rather than a file to be made. */
bool output_is_stream(const char *path);

/* Finds what would stop output_open(), without changing anything. */
bool output_check(const char *path, struct error *err);

/* Never follows a symbolic link at @path, and never overwrites a file. */
bool output_open(struct output *output, const char *path, struct error *err);
bool output_write(struct output *output, const void *data, size_t size_bytes, struct error *err);

/* Goes on in a new file. The caller frees @moved_to: where the last one went, or NULL. */
bool output_reopen(struct output *output, char **moved_to, struct error *err);

/* Waits for the disk, and reports what it had not yet said about earlier writes. */
bool output_close(struct output *output, struct error *err);
void output_release(struct output *output);
