// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/scope/name_globs.h"

#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"

#define NAME_MAX_CHARACTERS 15

/* How much of @glob stands for its first character. */
static size_t token_length(const char *glob)
{
	const size_t first = 1 + (glob[1] == '!' || glob[1] == '^');
	const char *end = *glob == '[' && glob[first] ? strchr(glob + first + 1, ']') : NULL;

	return end ? (size_t)(end - glob) + 1 : 1U + (*glob == '\\' && glob[1]);
}

/* It takes the bits from *@bit on, and leaves that at 0 if they run out. */
static void glob_add(struct name_matcher *matcher, const char *glob, u64 *bit)
{
	matcher->starts |= *bit;
	for (size_t characters = 0; *glob; glob += token_length(glob)) {
		if (*glob == '*') {
			matcher->stars |= *bit;
			continue;
		}
		if (characters++ == NAME_MAX_CHARACTERS) {
			matcher->long_ends |= *bit;
			return;
		}

		AUTO_FREE char *token = xstrndup(glob, token_length(glob));

		*bit <<= 1;
		for (size_t byte = 1; byte < ARRAY_SIZE(matcher->steps); byte++)
			if (!fnmatch(token, (char[]){ (char)byte, 0 }, 0))
				matcher->steps[byte] |= *bit;
	}
	matcher->ends |= *bit;
}

bool name_globs_compile(const struct strings *globs, struct name_matcher *matcher,
			struct error *err)
{
	u64 bit = 1;

	vec_each(globs, glob) {
		if (!**glob)
			return fail(err, ERR_USAGE, "--comm: the name is empty");
		glob_add(matcher, *glob, &bit);
		if (!bit)
			return fail(
				err, ERR_USAGE,
				"--comm: the names have over 60 characters together; shorten them with *");
		bit <<= 1;
	}
	return true;
}
