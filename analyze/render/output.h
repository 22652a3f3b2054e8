// SPDX-License-Identifier: GPL-2.0-or-later
/* Where results go, and what that place can show. */
#pragma once

#include "analyze/render/progress.h"
#include "base/buffer.h"
#include "base/error.h"
#include "model/event.h"
#include <stdio.h>

enum style {
	STYLE_PLAIN,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_NOTICE,
};

struct output {
	bool keeps_earlier; /* a file at `path` moves aside, */
	char *moved_to; /* to here, which the caller frees */
	FILE *file;
	bool terminal, colour;
	bool redraws; /* it is a terminal that can move its cursor */
	size_t width; /* of the terminal; SIZE_MAX elsewhere, where nothing is cut to fit */
	struct progress *progress; /* optional: it ends with the first write */
	/* Private. */
	const char *path;
	int fd, failure;
};

/*
 * To @path, or to standard output for NULL or "-". The file is made at the first write, so a
 * command that fails leaves an older one alone. @out must not move afterwards.
 */
void output_open(struct output *out, const char *path);

/* For a command that makes a folder in place of a file: gives the path, or NULL, and writes
 * nothing. */
const char *output_take_path(struct output *out);
/* Returns false once writing has failed, as when the reader of a pipe has left. */
bool output_flush(struct output *out);

/* A closed pipe is no failure. With @create, the file is made even if nothing was written. */
bool output_close(struct output *out, bool create, struct error *err);

/* Clears the screen and measures it anew, if @out `redraws`. Returns whether it does. */
bool output_redraw(struct output *out);

/* The lines of the terminal, or SIZE_MAX. */
size_t output_height(const struct output *out);

/* The terminal's code for @style, or "". */
const char *output_style(const struct output *out, enum style style);

/* One line that is already escaped. It is cut to fit the terminal. */
void output_fitted(struct output *out, enum style style, const struct buffer *line);

/* The same for prose, which is wrapped. */
void output_wrapped(struct output *out, enum style style, const struct buffer *prose);
