// SPDX-License-Identifier: GPL-2.0-or-later
/* The names and argument layouts of this machine's system calls. */
#pragma once

#include "bpf/wire/syscalls.h"
#include "record/naming/kallsyms.h"

enum known_abi {
	ABI_X86_64,
	ABI_I386,
	ABI_ARM64,
	ABI_COUNT,
};

struct known_syscall {
	const char *name; /* NULL ends the table */
	short numbers[ABI_COUNT]; /* or -1 */
	const char *arguments; /* "NAME:FORMAT ...", or NULL if unknown */
};

extern const struct known_syscall known_syscalls[];

/* By SYSCALL_ID(). The strings are owned, and every call has a name: "syscall_999" at worst. */
struct syscall_table {
	struct syscall_row {
		char *name, *arguments;
		bool named;
	} rows[SYSCALL_IDS];
};

/* From known_syscalls[]. */
void syscall_table_init(struct syscall_table *table);
void syscall_table_release(struct syscall_table *table);

/*
 * Adds what the running kernel says of its own ABI, which covers calls that are newer than krec.
 * Returns how many calls it describes: none without /proc/kcore, or without data in kallsyms.
 */
size_t syscall_table_learn(struct syscall_table *table, const struct kallsyms *kallsyms);

/* All but `selected`. */
struct syscall_plan syscall_plan_of(const struct syscall_row *row);

const char *syscall_abi_name(u64 id);
const char *syscall_result_format(const struct syscall_row *row);
