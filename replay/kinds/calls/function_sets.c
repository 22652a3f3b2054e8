// SPDX-License-Identifier: GPL-2.0-or-later
/* Paths and sets of functions, of which equal ones share an address. */
#include "replay/kinds/calls/call.h"

static size_t path_bytes(size_t count)
{
	return sizeof(struct call_path) + count * sizeof(struct function *);
}

static bool path_equals(const void *a, const void *b)
{
	const struct call_path *known = a, *wanted = b;

	return known->count == wanted->count && !memcmp(known, wanted, path_bytes(wanted->count));
}

static size_t live_set_bytes(size_t word_count)
{
	return sizeof(struct live_set) + word_count * sizeof(u64);
}

static bool live_set_equals(const void *a, const void *b)
{
	const struct live_set *known = a, *wanted = b;

	return known->word_count == wanted->word_count &&
	       !memcmp(known, wanted, live_set_bytes(wanted->word_count));
}

struct call_path *call_path_new(size_t count)
{
	struct call_path *path = xmalloc(path_bytes(count));

	path->count = count;
	return path;
}

struct live_set *live_set_new(size_t function_count, bool wide)
{
	struct live_set *set = xcalloc(1, live_set_bytes(function_count / 64 + 1));

	set->wide = wide;
	return set;
}

static void *intern(struct map *known, void *candidate, size_t size_bytes,
		    bool (*equals)(const void *, const void *))
{
	const u64 hash = hash_bytes(candidate, size_bytes);
	void *found = map_find(known, hash, equals, candidate);

	if (found) {
		free(candidate);
		return found;
	}
	map_add(known, hash, candidate);
	return candidate;
}

const struct call_path *call_path_intern(struct functions *functions, struct call_path *path)
{
	return intern(&functions->paths, path, path_bytes(path->count), path_equals);
}

const struct live_set *live_set_intern(struct functions *functions, struct live_set *set)
{
	return intern(&functions->live_sets, set, live_set_bytes(set->word_count), live_set_equals);
}
