// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The contents of a mapped file: its symbols and unwind rules. It knows nothing of the pool of
 * names, so that reading it can be left to a helper thread.
 */
#pragma once

#include "record/naming/userstacks/files.h"
#include "symbols/symtab.h"
#include "symbols/unwind.h"

/* Marks an offset that runs on from the code, and asks for the variable there. */
#define OFFSET_OF_VARIABLE (1ULL << 63)

struct image {
	struct opened_file handle; /* with the descriptor -1 for the vDSO */
	int fd;
	bool readable, is_elf;
	struct elf_file file, debug_file;
	struct symtab symbols;
	struct unwind_table unwind;
	/* The question and answers of image_look_up(). The asker takes the answers. */
	u64 offset;
	bool changed; /* since it was loaded, so that no name that is read can be believed */
	char *name;
	struct unwind_rule *rule;
};

/* Takes over the descriptor. */
struct image *image_new(const struct opened_file *handle);

/* Each takes a struct image, and can be a timed job. */
void image_load(void *job);
void image_look_up(void *job);
void image_free(void *job);

/* image_look_up(), unless that would have to wait for a disk or a server. */
bool image_look_up_at_once(struct image *image);

size_t image_memory_bytes(const struct image *image);
