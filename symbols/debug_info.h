// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined functions, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

#define INLINE_MAX_DEPTH 32

/* The strings live as long as the struct debug_info. Either may be NULL. */
struct source_place {
	const char *function; /* mangled where the language mangles */
	const char *file;
	int line;
};

struct unit_range {
	u64 start, end;
	Dwarf_Die unit;
};

/* All zeros is a file without DWARF. */
struct debug_info {
	Dwarf *dwarf;
	VEC(struct unit_range) ranges;
};

/* @file must outlive @info. Returns whether it has DWARF that describes any code. */
bool debug_info_load(struct debug_info *info, const struct elf_file *file);
void debug_info_release(struct debug_info *info);

/* Whether its DWARF is compressed with zstd, which libdw reads only from 0.189. */
bool debug_info_is_zstd(const struct elf_file *file);

/*
 * Fills @places, which has room for INLINE_MAX_DEPTH, from the innermost inlined function to the
 * real one around @address. Returns how many.
 */
size_t debug_info_places(const struct debug_info *info, u64 address, struct source_place *places);
