// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/functions.h"

#include "base/options.h"
#include "base/suggest.h"
#include "symbols/demangle.h"
#include "symbols/function_pattern.h"

#define REFUSAL_INDIRECT \
	"it is an indirect function, and krec cannot tell which code its resolver chooses"

/*
 * The symbol of an indirect function is a resolver, which runs once, as the program is loaded. krec
 * never runs a user's code, so it takes every function whose address the resolver takes. One that
 * makes an indirect call may choose code elsewhere, as glibc's do in the vDSO.
 */
static struct numbers implementations_find(struct code *code, const struct symtab_entry *resolver)
{
	u64 end = resolver->address + resolver->size_bytes;
	struct numbers found = { 0 };
	struct instruction instruction;
	struct extent extent;

	for (u64 address = resolver->address; address < end; address += instruction.size_bytes) {
		if (!code_decode(code, address, end, &instruction) ||
		    (instruction.flow == FLOW_CALL && !instruction.target)) {
			vec_release(&found);
			break;
		}
		if (!instruction.read_bytes && code_extent(code, instruction.reference, &extent) &&
		    extent.start == instruction.reference && !extent.is_stub)
			vec_push(&found, instruction.reference);
	}
	return found;
}

static void function_add(struct user_functions *out, struct user_function function)
{
	vec_each(out, known)
		if (known->address == function.address)
			return;
	function.name = xstrdup(function.name);
	vec_push(out, function);
}

static void symbol_add(struct user_functions *out, struct code *code,
		       const struct symtab_entry *entry, char *name)
{
	AUTO_VEC struct numbers implementations =
		entry->indirect ? implementations_find(code, entry) : (struct numbers){ 0 };
	u64 offset;

	vec_each(&implementations, address)
		function_add(out, (struct user_function){ name, *address, true });
	if (!implementations.count && code_offset(code, entry->address, &offset))
		function_add(out,
			     (struct user_function){ name, entry->address, false,
						     entry->indirect ? REFUSAL_INDIRECT : NULL });
}

static bool name_matches(const struct code *code, const char *pattern, const char *name)
{
	AUTO_FREE char *demangled = demangle(name);

	/* _start is never called, and all else would lie beneath it. */
	if ((!code->is_go && strstr(name, ".cold")) || !strcmp(name, "_start"))
		return false;
	return function_name_matches(pattern, name, !code->is_go && !strstr(name, ".resolver")) ||
	       (demangled && function_name_matches(pattern, demangled, false));
}

/* Of several names for one address, only the best is tried unless @aliases. */
static void symbols_match(struct code *code, const char *pattern, bool aliases,
			  struct user_functions *out)
{
	vec_each(&code->symbols.entries, entry) {
		AUTO_FREE char *name = symtab_entry_name(&code->symbols, entry);

		if (!name || !name_matches(code, pattern, name))
			continue;
		AUTO_FREE char *best = symtab_name(&code->symbols, entry->address);

		if (aliases || (best && !strcmp(name, best)))
			symbol_add(out, code, entry, name);
	}
}

static bool no_match(const struct code *code, const char *pattern, struct error *err)
{
	AUTO_LIST struct strings names = { 0 };
	struct suggestions near = { .wanted = pattern };

	vec_each(&code->symbols.entries, entry) {
		char *name = symtab_name(&code->symbols, entry->address);

		if (!name)
			continue;
		vec_push(&names, name);
		suggest_consider(&near, name);
	}
	error_set(err, ERR_USAGE, "%s has no function '%s'", code->path, pattern);
	if (!suggest_append(&near, err))
		error_append(err,
			     code->symbols.complete
				     ? "; it may be inlined, or in a library"
				     : "; it is stripped, so only exported functions have names");
	return false;
}

bool user_functions_find(struct code *code, const char *pattern, struct user_functions *out,
			 struct error *err)
{
	symbols_match(code, pattern, false, out);
	if (!out->count)
		symbols_match(code, pattern, true, out);
	return out->count || no_match(code, pattern, err);
}

char *user_argument_split(const char *argument, const char **pattern, struct error *err)
{
	const char *colon = strchr(strchr(argument, '/'), ':');

	if (!colon || !colon[1]) {
		error_set(err, ERR_USAGE,
			  "'%s' names no function; write PATH:FUNC, such as ./app:main", argument);
		return NULL;
	}
	*pattern = colon + 1;
	return xstrndup(argument, (size_t)(colon - argument));
}

void user_functions_release(struct user_functions *found)
{
	vec_each(found, function)
		free(function->name);
	vec_release(found);
}
