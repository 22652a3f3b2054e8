// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/calls/user_functions.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/options.h"
#include "base/suggest.h"
#include "symbols/demangle.h"
#include "symbols/symtab.h"

static void function_add(struct user_functions *out, const struct elf_file *file, const char *name,
			 u64 address)
{
	vec_each(&file->code, segment)
		if (address - segment->address < segment->size_bytes)
			vec_push(&out->functions,
				 (struct user_function){ xstrdup(name), address - segment->address +
										segment->offset });
}

static bool name_matches(const char *pattern, const char *name)
{
	AUTO_FREE char *demangled = demangle(name);

	/* _start is entered without a return address, which a return probe would replace. */
	if (strstr(name, ".cold") || !strcmp(name, "_start"))
		return false;
	if (!fnmatch(pattern, name, 0) ||
	    (!strncmp(name, pattern, strlen(pattern)) && name[strlen(pattern)] == '.'))
		return true;
	if (!demangled)
		return false;
	if (!strcmp(pattern, demangled))
		return true;
	demangled[strcspn(demangled, "(")] = 0;
	return !fnmatch(pattern, demangled, 0);
}

/* Go moves its stacks, and crashes when it finds a return probe's address on one. */
static bool is_go(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".gopclntab", &header) ||
	       elf_file_section(file, ".go.buildinfo", &header);
}

static bool functions_collect(const struct elf_file *file, const char *pattern,
			      struct user_functions *out, struct error *err)
{
	AUTO(symtab_release) struct symtab table = { 0 };
	AUTO_LIST struct strings names = { 0 };
	struct suggestions near = { .wanted = pattern };
	u64 address;

	if (is_go(file))
		return fail(
			err, ERR_USAGE,
			"%s is a Go program, which a return probe can crash; its samples still have stacks",
			out->path);
	symtab_load(&table, file);
	vec_each(&table.entries, entry) {
		char *name = symtab_name(&table, entry->address);

		if (!name)
			continue;
		vec_push(&names, name);
		suggest_consider(&near, name);
		if (name_matches(pattern, name))
			function_add(out, file, name, entry->address);
	}
	/* The table has one name for each address, and this may be another. */
	if (!out->functions.count && strcmp(pattern, "_start") != 0 &&
	    symtab_find_address(file, pattern, &address))
		function_add(out, file, pattern, address);
	if (out->functions.count)
		return true;
	error_set(err, ERR_USAGE, "%s has no function '%s'", out->path, pattern);
	if (!suggest_append(&near, err))
		error_append(err,
			     table.complete
				     ? "; it may be inlined, or in a library"
				     : "; it is stripped, so only exported functions have names");
	return false;
}

bool user_functions_find(const char *argument, struct user_functions *out, struct error *err)
{
	const char *colon = strchr(strchr(argument, '/'), ':');
	struct elf_file file;

	if (!colon || !colon[1])
		return fail(err, ERR_USAGE,
			    "'%s' names no function; write PATH:FUNC, such as ./app:main",
			    argument);
	AUTO_FREE char *path = xstrndup(argument, (size_t)(colon - argument));
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	/* A path through /proc/PID/root leads into a container, and must not be resolved out of it.
	 */
	out->path = *path == '/' ? xstrdup(path) : realpath(path, NULL);
	if (fd < 0 || !out->path)
		return fail_errno(err, "cannot open %s", path);
	if (!elf_file_init(&file, fd))
		return fail(err, ERR_USAGE, "%s is not an ELF program or library", path);
	bool found = functions_collect(&file, colon + 1, out, err);

	elf_file_release(&file);
	return found;
}

void user_functions_release(struct user_functions *found)
{
	vec_each(&found->functions, function)
		free(function->name);
	vec_release(&found->functions);
	free(TAKE(found->path));
}
