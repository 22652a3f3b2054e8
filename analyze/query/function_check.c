// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/function_check.h"

#include <string.h>

#include "base/suggest.h"

static bool pattern_check(const struct functions *functions, const char *pattern, const char *label,
			  struct error *err)
{
	struct suggestions near = { .wanted = pattern };
	const struct text *why = NULL;

	vec_each(&functions->all, slot) {
		const struct function *function = *slot;
		bool matches = function_matches(function, pattern);

		if (matches && function->ever_live)
			return true;
		if (matches)
			why = function->note;
		else if (function->ever_live)
			suggest_consider(&near, function->name->bytes);
	}
	error_set(err, ERR_FAILED, "%s was not measured in %s", pattern, label);
	if (why)
		error_append(err, ": %.300s", why->bytes);
	suggest_append(&near, err);
	error_append(err,
		     "\n`kanalyze stacktimes` lists the functions on offer. Measure this one with: "
		     "krec -f %s%s%s -- COMMAND",
		     strpbrk(pattern, "*?[ (<") ? "'" : "", pattern,
		     strpbrk(pattern, "*?[ (<") ? "'" : "");
	return false;
}

bool functions_check(const struct functions *functions, const char *label, struct error *err)
{
	vec_each(functions->patterns, pattern)
		if (!pattern_check(functions, *pattern, label, err))
			return false;
	return true;
}
