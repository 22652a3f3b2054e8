// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/syscalls/table.h"

#ifdef __aarch64__
#define NATIVE_ABI ABI_ARM64
#define NATIVE_ABI_NAME "arm64"
#define COMPAT_ABI_NAME "arm"
#else
#define NATIVE_ABI ABI_X86_64
#define NATIVE_ABI_NAME "x86_64"
#define COMPAT_ABI_NAME "i386"
#endif

static void row_set(struct syscall_table *table, const struct known_syscall *known,
		    enum known_abi abi)
{
	if (known->numbers[abi] >= 0)
		table->rows[SYSCALL_ID(known->numbers[abi], abi != NATIVE_ABI)] =
			(struct syscall_row){ xstrdup(known->name),
					      known->arguments ? xstrdup(known->arguments) : NULL,
					      true };
}

void syscall_table_init(struct syscall_table *table)
{
	for (const struct known_syscall *known = known_syscalls; known->name; known++) {
		row_set(table, known, NATIVE_ABI);
#ifdef __x86_64__
		row_set(table, known, ABI_I386);
#endif
	}
	for (u64 id = 0; id < SYSCALL_IDS; id++)
		if (!table->rows[id].name)
			table->rows[id].name = xasprintf("syscall_%d", SYSCALL_NUMBER(id));
}

void syscall_table_release(struct syscall_table *table)
{
	for (u64 id = 0; id < SYSCALL_IDS; id++) {
		free(TAKE(table->rows[id].name));
		free(TAKE(table->rows[id].arguments));
	}
}

struct syscall_plan syscall_plan_of(const struct syscall_row *row)
{
	struct syscall_plan plan = { .replaces_memory = !strncmp(row->name, "execve", 6) };

	if (!row->arguments)
		return (struct syscall_plan){ .argument_count = SYSCALL_MAX_ARGUMENTS };
	for (const char *at = row->arguments; (at = strchr(at, ':')); at++) {
		if (!strncmp(at, ":path", 5) || !strncmp(at, ":text", 5))
			plan.strings |= 1U << plan.argument_count;
		plan.argument_count++;
	}
	return plan;
}

const char *syscall_abi_name(u64 id)
{
	return SYSCALL_IS_32_BIT(id) ? COMPAT_ABI_NAME : NATIVE_ABI_NAME;
}

const char *syscall_result_format(const struct syscall_row *row)
{
	static const char *const addresses[] = { "mmap", "mmap2", "mremap",
						 "brk",	 "shmat", "map_shadow_stack" };

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++)
		if (!strcmp(row->name, addresses[i]))
			return "hex";
	return !strcmp(row->name, "exit") || !strcmp(row->name, "exit_group") ? "never" : "long";
}
