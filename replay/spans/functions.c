// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/spans/functions.h"

#include <fnmatch.h>

#include "replay/spans/frames.h"
#include "symbols/function_pattern.h"

bool function_pattern_matches(const char *pattern, const struct text *name,
			      const struct text *object)
{
	const char *slash = strrchr(pattern, '/');
	const char *file = slash ? slash + 1 : pattern, *colon = strchr(file, ':');

	if (function_name_matches(pattern, name->bytes, false))
		return true;
	if (!colon || !object)
		return false;

	/* PATH:FUNC. The path was another machine's, so only its last part is compared. */
	AUTO_FREE char *wanted = xstrndup(file, (size_t)(colon - file));

	return !fnmatch(wanted, path_last_part(object), 0) &&
	       function_name_matches(colon + 1, name->bytes, false);
}

bool function_matches(const struct function *function, const char *pattern)
{
	return function_pattern_matches(pattern, function->name, function->object) ||
	       (function->alias && function_name_matches(pattern, function->alias->bytes, false));
}

static void function_select(const struct functions *functions, struct function *function)
{
	function->selected |= !functions->patterns->count;
	vec_each(functions->patterns, pattern)
		function->selected |= function_matches(function, *pattern);
}

static bool function_equals(const void *value, const void *wanted)
{
	const struct function *a = value, *b = wanted;

	return a->name == b->name && a->object == b->object;
}

struct function *functions_intern(struct functions *functions, struct text *name,
				  struct text *object)
{
	struct function wanted = { .index = (u32)functions->all.count,
				   .name = name,
				   .object = object };
	struct function *function =
		map_find(&functions->by_name, name->name.hash, function_equals, &wanted);

	if (function)
		return function;
	function = xmemdup(&wanted, sizeof(wanted));
	name_hold(name);
	name_hold(object);
	function_select(functions, function);
	map_add(&functions->by_name, name->name.hash, function);
	vec_push(&functions->all, function);
	return function;
}

void function_add_alias(const struct functions *functions, struct function *function,
			struct text *alias)
{
	if (!alias || alias == function->alias)
		return;
	name_assign(&function->alias, alias);
	function_select(functions, function);
}

void functions_recount(struct functions *functions)
{
	if (!TAKE_LEAVING(functions->counts_are_old, false))
		return;
	vec_each(&functions->all, function) {
		(*function)->live_ns = 0;
		(*function)->counts = (struct call_counts){ 0 };
	}
}

void functions_release(struct functions *functions)
{
	vec_each(&functions->all, slot) {
		name_drop((*slot)->name);
		name_drop((*slot)->object);
		name_drop((*slot)->alias);
		name_drop((*slot)->note);
	}
	vec_release(&functions->all);
	map_release_values(&functions->by_name);
	map_release_values(&functions->paths);
	map_release_values(&functions->live_sets);
}
