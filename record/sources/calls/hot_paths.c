// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/hot_paths.h"

#include "record/sources/calls/deny.h"
#include "record/sources/calls/search.h"

#define BURST_ROOTS 4
#define HOT_MIN_SAMPLES 5
/* A root must have at least one sample for this many of the hottest one's. */
#define HOT_RATIO 8

/* Where a path enters the kernel's real work, and what was sampled beneath it. */
struct hot_root {
	const struct kernel_symbol *symbol;
	u64 samples;
	struct map beneath; /* of symbols, by address */
	struct symbol_list in_order;
};

static void path_learn(struct hot_paths *hot, const struct catalog *catalog,
		       const struct kernel_symbol *const *path)
{
	while (*path && (is_entry_glue((*path)->name) || (!map_get(&hot->roots, (*path)->address) &&
							  catalog_refusal(catalog, *path))))
		path++;
	if (!*path)
		return;
	struct hot_root *root = map_get(&hot->roots, (*path)->address);

	if (!root) {
		root = xcalloc(1, sizeof(*root));
		root->symbol = *path;
		map_add(&hot->roots, root->symbol->address, root);
	}
	root->samples++;
	for (path++; *path && !is_dead_end((*path)->name); path++) {
		if (map_get(&root->beneath, (*path)->address))
			continue;
		map_add(&root->beneath, (*path)->address, (void *)*path);
		vec_push(&root->in_order, *path);
	}
}

static int heat_compare(const void *left, const void *right)
{
	const struct hot_root *a = *(struct hot_root *const *)left,
			      *b = *(struct hot_root *const *)right;

	return COMPARE(b->samples, a->samples) ?: COMPARE(a->symbol, b->symbol);
}

static void probe_choose(struct calls *calls, const struct kernel_symbol *symbol, u32 flags,
			 struct probe_list *chosen)
{
	struct probe *probe = probes_add(&calls->probes, symbol);

	if (!probe || probe->failure || probe->signature.variadic)
		return;
	probe->flags = FUNCTION_BURST | flags;
	vec_push(chosen, probe);
}

/* A function that an earlier burst never saw gives its place to one that has not been tried. */
static bool is_known_cold(struct calls *calls, const struct kernel_symbol *symbol)
{
	const struct probe *probe = probes_find(&calls->probes, symbol);

	return probe && probe->flags == FUNCTION_BURST && !calls_fired(calls, probe);
}

static void inner_choose(struct calls *calls, struct search *search, size_t limit,
			 struct probe_list *chosen)
{
	size_t sampled = search->queue.count;
	struct sighting sighting;

	vec_each(chosen, root)
		search_beneath(search, (*root)->symbol, 0);
	while (chosen->count < limit && search_next(search, false, &sighting)) {
		if (search->next > sampled && is_known_cold(calls, sighting.symbol))
			continue;
		probe_choose(calls, sighting.symbol, 0, chosen);
		if (search->queue.count - search->next < 2 * limit)
			search_beneath(search, sighting.symbol, sighting.level);
	}
}

void hot_paths_choose(struct hot_paths *hot, struct calls *calls, size_t limit, bool beneath,
		      struct probe_list *chosen)
{
	AUTO_VEC struct symbol_list paths = paths_take(&calls->paths);
	AUTO_VEC VEC(struct hot_root *) ranked = { 0 };

	if (paths.count && !calls->catalog.kallsyms)
		catalog_init(&calls->catalog, recording_kallsyms(calls->recording),
			     calls->recording->loader.kernel_types);
	AUTO(search_release) struct search search = { &calls->catalog, calls_max_depth(calls) };

	for (size_t at = 0; at < paths.count; at += path_length(paths.items + at) + 1)
		path_learn(hot, &calls->catalog, paths.items + at);
	map_each(&hot->roots, slot)
		vec_push(&ranked, slot->value);
	vec_sort(&ranked, heat_compare);
	size_t count = 0;

	while (count < MIN(ranked.count, beneath ? BURST_ROOTS : limit) &&
	       ranked.items[count]->samples >=
		       MAX(HOT_MIN_SAMPLES, ranked.items[0]->samples / HOT_RATIO))
		count++;
	for (size_t i = 0; i < count; i++) {
		search_exclude(&search, ranked.items[i]->symbol);
		probe_choose(calls, ranked.items[i]->symbol, FUNCTION_ROOT, chosen);
	}
	for (size_t i = 0; i < count; i++)
		vec_each(&ranked.items[i]->in_order, symbol)
			if (search.queue.count < (i + 1) * limit / count)
				search_offer(&search, *symbol, 1);
	if (beneath)
		inner_choose(calls, &search, limit, chosen);
	/* Old samples fade, so that the choice follows the load. */
	for (size_t i = 0; count && i < ranked.count; i++)
		ranked.items[i]->samples /= 2;
}

void hot_paths_release(struct hot_paths *hot)
{
	map_each(&hot->roots, slot) {
		struct hot_root *root = slot->value;

		map_release(&root->beneath);
		vec_release(&root->in_order);
	}
	map_release_values(&hot->roots);
}
