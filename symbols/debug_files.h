// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds files by build id. A file from another build is never returned, whatever it is called. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "symbols/elf_file.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

/* Opens @path if it is an ELF file with @build_id. Undo it with debug_file_close(). */
bool debug_file_open(struct elf_file *file, const char *path, const char *build_id);

/* The same for @directory/.build-id/ab/cdef.debug, where distributions put them. */
bool debug_file_open_in(struct elf_file *file, const char *directory, const char *build_id);

/* Takes a file that is all zeros, too. */
void debug_file_close(struct elf_file *file);

/* The ELF files under some directories. All zeros is an empty index. */
struct debug_index {
	struct map files;
	struct strings perf_maps; /* the paths of those called perf-*.map or jit-*.dump */
};

/* Adds @path, or every file beneath it. */
bool debug_index_add(struct debug_index *index, const char *path, struct error *err);

/* The paths of the files with @build_id, in the order found, or NULL. */
const struct strings *debug_index_find(const struct debug_index *index, const char *build_id);

void debug_index_release(struct debug_index *index);

/* Whether @text could be a build id, and so is safe in a path or a URL. */
bool build_id_is_valid(const char *text);
