// SPDX-License-Identifier: GPL-2.0-or-later
/* --symbols and --debuginfod: what debug files can add to the frames of a capture. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "format/names.h"
#include "symbols/debug_info.h"

struct symbolizer_options {
	struct strings paths;
	bool debuginfod;
	bool lines;
};

struct symbolizer;

static inline bool symbolizer_is_wanted(const struct symbolizer_options *options)
{
	return options->paths.count || options->debuginfod || options->lines;
}

struct symbolizer *symbolizer_new(const struct symbolizer_options *options, struct error *err);
void symbolizer_free(struct symbolizer *symbolizer);

/*
 * The functions at @frame, from the innermost inlined one to the real one, or 0 if nothing is
 * known. @places has room for INLINE_MAX_DEPTH, and is valid until the next call. Without --lines
 * they have no files. Only the last can lack a name, and only if the capture has none for it.
 */
size_t symbolizer_places(struct symbolizer *symbolizer, const struct frame *frame,
			 struct source_place *places);

/* The name that a perf map gives to unnamed generated code, or NULL. */
const char *symbolizer_generated_name(struct symbolizer *symbolizer, const struct frame *frame);

/* Whether a runtime's frame is to show the line that it was at. */
bool symbolizer_takes_script_line(struct symbolizer *symbolizer);

/* After a pass: fails if --lines had neither debug files nor such frames to work on. */
bool symbolizer_check(const struct symbolizer *symbolizer, struct error *err);

/* Sentences about what could not be found, for the caller to list_release(). */
struct strings symbolizer_notes(const struct symbolizer *symbolizer);
