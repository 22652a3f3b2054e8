// SPDX-License-Identifier: GPL-2.0-or-later
/* All that one binary says about its instructions: their names, and how to find their callers. */
#pragma once

#include "symbols/go_table.h"
#include "symbols/symtab.h"

/* One instruction. */
struct code {
	struct unwind_rule *rule; /* may be NULL */
	u64 function_offset; /* in the file, of the start of a function that has no name; or 0 */
	size_t count; /* at least 1 */
	char *names[]; /* the innermost inlined function's first; the last may be NULL */
};

struct image {
	struct elf_file file, debug_file, packed_file;
	struct symtab symbols, packed_symbols;
	struct unwind_table unwind;
	struct go_table go;
};

/* Gives a descriptor of the next file that may be the debug file of @file, or -1 after the last. */
typedef int debug_file_source(void *context, const struct elf_file *file);

/* @fd stays the caller's. @image must not move. It fails, with nothing to release, for what is not
 * ELF. */
bool image_load(struct image *image, int fd, debug_file_source *source, void *context);
void image_release(struct image *image);

/* For code_free(). @offset is in the file. */
struct code *image_code_at(struct image *image, u64 offset);
void code_free(struct code *code);

/* The variable at an @offset that runs on past the code, for the caller to free; or NULL. */
char *image_variable_at(const struct image *image, u64 offset);

size_t image_memory_bytes(const struct image *image);
