// SPDX-License-Identifier: GPL-2.0-or-later
/* What the kernel keeps about each system call for its own trace events. */
#include "record/sources/calls/kernel_text.h"
#include "record/sources/syscalls/table.h"

#define METADATA_PREFIX "__syscall_meta__"

/* The start of struct syscall_metadata, which has been the same since Linux 2.6.33. */
struct metadata {
	u64 name;
	s32 number, argument_count;
	u64 types, names;
};

struct word {
	char text[64];
};

/* The string that entry @index of the kernel's @array points to; empty if it cannot be read. */
static struct word word_read(const struct kernel_text *memory, u64 array, int index)
{
	struct word word = { 0 };
	u64 address = 0;

	kernel_text_read(memory, array + (u64)index * sizeof(u64), &address, sizeof(address));
	kernel_text_read(memory, address, word.text, sizeof(word.text) - 1);
	return word;
}

/* Only a name says that a pointer is a string: any other may be a buffer of a file's contents. */
static const char *format_guess(const char *type, const char *name)
{
	if (!strcmp(type, "const char *") && (strstr(name, "path") || !strcmp(name, "filename")))
		return "path";
	if (strchr(type, '*'))
		return "ptr";
	if (!strcmp(name, "dfd"))
		return "at";
	if (!strcmp(name, "fd"))
		return "fd";
	if (strstr(name, "flags"))
		return "hex";
	if (!strcmp(type, "size_t"))
		return "size";
	return !strcmp(type, "int") ? "int" : !strcmp(type, "unsigned int") ? "uint" : "hex";
}

/* The kernel's names, with the table's formats where it has as many arguments. */
static char *arguments_read(const struct kernel_text *memory, const struct metadata *metadata,
			    const struct syscall_row *row)
{
	bool alike = syscall_plan_of(row).argument_count == metadata->argument_count;
	const char *known = alike ? row->arguments : NULL;
	AUTO_BUFFER struct buffer text = { 0 };

	for (int i = 0; i < metadata->argument_count; i++) {
		struct word name = word_read(memory, metadata->names, i);

		if (!*name.text || strpbrk(name.text, ": "))
			return NULL;
		if (known)
			known = strchr(known, ':') + 1;
		const char *format =
			known
				?: format_guess(word_read(memory, metadata->types, i).text,
						name.text);

		buffer_printf(&text, "%s%s:%.*s", i ? " " : "", name.text,
			      (int)strcspn(format, " "), format);
	}
	return xstrdup(buffer_string(&text));
}

static bool row_learn(struct syscall_table *table, const struct kernel_text *memory, u64 address,
		      const char *name)
{
	struct metadata metadata;

	if (!strcmp(name, "ni_syscall") ||
	    kernel_text_read(memory, address, &metadata, sizeof(metadata)) != sizeof(metadata) ||
	    SYSCALL_ID(metadata.number, false) >= SYSCALL_IDS ||
	    (u32)metadata.argument_count > SYSCALL_MAX_ARGUMENTS)
		return false;
	struct syscall_row *row = &table->rows[SYSCALL_ID(metadata.number, false)];
	char *arguments = arguments_read(memory, &metadata, row);

	if (!arguments)
		return false;
	free(row->arguments);
	row->arguments = arguments;
	/* A known name stays, since the kernel's can be an inner one: newuname for uname. */
	if (!row->named) {
		free(row->name);
		row->name = xstrdup(name);
		row->named = true;
	}
	return true;
}

size_t syscall_table_learn(struct syscall_table *table, const struct kallsyms *kallsyms)
{
	AUTO(kernel_text_release) struct kernel_text memory = { .fd = -1 };
	size_t count = 0;

	kernel_text_init(&memory);
	vec_each(&kallsyms->symbols, symbol)
		if (!strncmp(symbol->name, METADATA_PREFIX, strlen(METADATA_PREFIX)))
			count += row_learn(table, &memory, symbol->address,
					   symbol->name + strlen(METADATA_PREFIX));
	return count;
}
