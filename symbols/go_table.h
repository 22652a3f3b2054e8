// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of functions that every Go program carries, from Go 1.18 on. Stripping leaves it. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/unwind.h"

#define GO_INLINE_MAX_DEPTH 32

/* All zeros is a file without one. */
struct go_table {
	const struct elf_file *file;
	u8 *bytes;
	size_t size_bytes;
	bool is_before_1_20;
	bool is_unknown; /* it is Go's, of another version */
	u64 function_count, text_address, inline_trees_address;
	u64 names_offset, values_offset, functions_offset;
};

struct go_code {
	const char *names[GO_INLINE_MAX_DEPTH]; /* the innermost inlined one first; they live in the
						   table */
	size_t count;
	struct unwind_rule *rule; /* for free(); NULL where the frame pointer must serve */
};

/* @file must outlive @table. */
void go_table_load(struct go_table *table, const struct elf_file *file);
void go_table_release(struct go_table *table);

/* Fails where no function of Go covers @address. */
bool go_table_find(const struct go_table *table, u64 address, struct go_code *code);
