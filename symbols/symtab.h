// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The functions of an ELF file, by address. Names stay in the file until they are asked for, so a
 * table takes 16 bytes for each function.
 */
#pragma once

#include "base/map.h"
#include "symbols/elf_file.h"

struct symtab_entry {
	u64 address;
	u32 size_bytes : 30;
	u32 local : 1;
	u32 indirect : 1; /* the code only chooses the function, as the program is loaded */
	u32 name; /* an offset into the string table */
};

/* All zeros is an empty table. */
struct symtab {
	const struct elf_file *file;
	VEC(struct symtab_entry) entries;
	struct map *known; /* the names that have been asked for, by their offset */
	GElf_Shdr symbols, strings;
	bool complete; /* from .symtab: otherwise it has only the exported functions */
};

/* @file must outlive @table. What is malformed is left out. */
void symtab_load(struct symtab *table, const struct elf_file *file);
void symtab_release(struct symtab *table);

/* The name of the function that covers @address, for the caller to free, or NULL. */
char *symtab_name(const struct symtab *table, u64 address);

/* The entry that covers @address, or NULL; and that entry's own name, for the caller to free. */
const struct symtab_entry *symtab_entry_at(const struct symtab *table, u64 address);
char *symtab_entry_name(const struct symtab *table, const struct symtab_entry *entry);

/* As symtab_name(), for a variable, with "+0x8" if @address lies inside it. It reads the whole
 * table. */
char *symtab_variable(const struct symtab *table, u64 address);

/* The address of the symbol called @name, function or not. It reads the whole string table. */
bool symtab_find_address(const struct elf_file *file, const char *name, u64 *address);

/* The addresses of those of the @count @names that @file defines and exports; 0 for the rest. */
void symtab_find_exports(const struct elf_file *file, const char *const *names, size_t count,
			 u64 *addresses);

/*
 * For a vDSO, whose exported functions are often a single jump to one that has no symbol: gives
 * such a target the exported name.
 */
void symtab_follow_jumps(struct symtab *table);
