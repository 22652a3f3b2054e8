// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/function_pattern.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"

bool function_name_matches(const char *pattern, const char *name, bool has_clones)
{
	const char *endings = has_clones ? "(." : "(";
	const size_t length = strlen(pattern);

	if (!strncmp(pattern, name, length) && strchr(endings, name[length]))
		return true;
	if (!strpbrk(pattern, "*?[\\"))
		return false;
	if (!fnmatch(pattern, name, 0))
		return true;
	if (!*name || !strpbrk(name + 1, endings))
		return false;

	AUTO_FREE char *stem = xstrndup(name, 1 + strcspn(name + 1, endings));

	return !fnmatch(pattern, stem, 0);
}
