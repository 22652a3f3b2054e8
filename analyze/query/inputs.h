// SPDX-License-Identifier: GPL-2.0-or-later
/* The captures named on the command line: files, folders of them, and `-`. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

struct input {
	char *path;
	size_t operand; /* which of the paths led to it */
	int spool_fd; /* a copy of a pipe's contents, or -1 */
	int pipe_fd; /* a pipe that has been peeked into, or -1 */
	struct buffer unread; /* what was taken from that; see struct reader_options */
	bool in_folder; /* the user named its folder, and not it */
	bool drained; /* a pipe that was read without a copy */
};

struct inputs {
	VEC_MEMBERS(struct input);
};

/* A folder stands for its *.krec and *.krec.N files, in order of name. */
bool inputs_find(struct inputs *inputs, const struct strings *paths, struct error *err);
void inputs_add(struct inputs *inputs, const char *path);
void inputs_release(struct inputs *inputs);

/*
 * A descriptor at the start of @input, for the caller to close, or -1. With @again, a pipe is first
 * copied to a temporary file, so that it can be opened once more.
 */
int input_open(struct input *input, bool again, struct error *err);

/* The same, for a reader that only `peeks`. */
int input_peek(struct input *input, struct error *err);

/* Whether it is a pipe or a socket, whose writer may still be at work. */
bool input_is_stream(const struct input *input);

/* For messages: the path, or "standard input". */
const char *path_label(const char *path);
const char *input_label(const struct input *input);

/* Whether @path is one of @inputs, under any name. */
bool inputs_include(const struct inputs *inputs, const char *path);

bool path_names_capture(const char *path);
/* Whether it is a regular file, and a capture by its name or by its first bytes. */
bool path_holds_capture(const char *path);
