// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the wide stage or a survey saw beneath the roots comes first. Later probes come from the
 * functions on paths between probes and in sampled stacks, which shows indirect calls, and from the
 * callees of probes that have fired.
 */
#include "record/sources/calls/growth.h"

#include "base/units.h"
#include "record/sources/calls/deny.h"
#include "record/sources/calls/survey.h"
#include "record/sources/calls/tree.h"
#include "record/sources/calls/wide.h"

#define GROW_PERIOD_NS (400 * NS_PER_MS)
#define SURVEY_TRIES 3
/* Where probes are attached one by one, this many more are allowed for what a survey saw. */
#define SURVEY_ROOM 160
#define SURVEY_ENOUGH 8 /* functions, for one by sampling */

struct growth {
	struct calls *calls;
	unsigned surveys_left;
	bool surveyed;
	struct numbers recorded; /* each ring's position at the last look */
};

static void samples_learn(struct calls *calls, struct search *search)
{
	AUTO_VEC struct symbol_list paths = paths_take(&calls->paths);
	u32 level = 0;

	vec_each(&paths, symbol) {
		const struct probe *probe = *symbol ? probes_find(&calls->probes, *symbol) : NULL;

		if (probe && probe->flags & FUNCTION_ROOT)
			level = 1;
		else if (!*symbol || is_dead_end((*symbol)->name))
			level = 0;
		else if (level && probe_is_taken(probe))
			level++;
		else if (level && !catalog_refusal(&calls->catalog, *symbol))
			search_offer(search, *symbol, level++);
	}
}

static void fired_learn(struct calls *calls, struct search *search)
{
	struct probe_list *unexplored = &calls->unexplored;

	for (size_t i = unexplored->count; i--;) {
		const struct probe *probe = unexplored->items[i];

		if (!calls_fired(calls, probe))
			continue;
		search_beneath(search, probe->symbol, probe->level);
		unexplored->items[i] = unexplored->items[--unexplored->count];
	}
}

static void paths_learn(struct calls *calls, struct search *search)
{
	AUTO_VEC struct sightings untimed = callers_take(&calls->callers);

	vec_each(&untimed, sighting)
		search_offer(search, sighting->symbol, sighting->level);
}

/* The CPU that has recorded most since the last look. */
static u16 busiest_cpu(struct growth *growth)
{
	const struct rings *rings = &growth->calls->recording->rings;
	u64 most = 0;
	u16 cpu = 0;

	vec_extend(&growth->recorded, rings->readers.count);
	for (size_t i = 0; i < rings->readers.count; i++) {
		u64 head = __atomic_load_n(&rings->readers.items[i].ring->head, __ATOMIC_RELAXED);
		u64 grown = head - TAKE_LEAVING(growth->recorded.items[i], head);

		cpu = grown > most ? rings->readers.items[i].cpu : cpu;
		most = MAX(most, grown);
	}
	return cpu;
}

static bool any_has_fired(struct calls *calls)
{
	vec_each(&calls->probes.all, probe)
		if (calls_fired(calls, *probe))
			return true;
	return false;
}

static void survey_learn(struct growth *growth, struct search *search)
{
	struct calls *calls = growth->calls;
	u16 cpu = busiest_cpu(growth);

	if (!growth->surveys_left || !any_has_fired(calls))
		return;
	bool traces = !calls_patch_slowly(calls);

	if (growth->surveys_left-- == SURVEY_TRIES && traces)
		console_inform(
			&calls->recording->console,
			"tracing every kernel call for a moment, which slows every process, to find what lies beneath the roots; --no-wide turns this off");
	size_t before = search->queue.count;

	if (!survey_run(calls, traces ? SURVEY_TRACING : SURVEY_SAMPLING, cpu, search))
		growth->surveys_left = 0;
	if (search->queue.count < before + (traces ? 1 : SURVEY_ENOUGH))
		return;
	growth->surveys_left = 0;
	growth->surveyed = traces;
	calls->room += SURVEY_ROOM;
}

static void grow_once(struct growth *growth)
{
	struct calls *calls = growth->calls;
	AUTO(search_release) struct search search = { &calls->catalog, calls_max_depth(calls) };
	AUTO_VEC struct probe_list batch = { 0 };
	bool at_once = calls->inner_backend == BACKEND_MULTI, was_surveyed = growth->surveyed;

	vec_each(&calls->probes.all, probe)
		if ((*probe)->symbol && probe_is_taken(*probe))
			search_exclude(&search, (*probe)->symbol);
		else if ((*probe)->is_wide && calls_fired(calls, *probe))
			search_offer(&search, (*probe)->symbol, 1);
	survey_learn(growth, &search);
	paths_learn(calls, &search);
	samples_learn(calls, &search);
	/* Most callees are never called, which matters only where probes are slow to attach. */
	if (at_once || !growth->surveyed)
		fired_learn(calls, &search);
	/* Where probes are cheap, looking further ahead saves rounds. */
	size_t ahead = at_once ? 2 * search.queue.count : 0;

	search_harvest(calls, &search, ahead > 0, MAX(ahead, search.queue.count), &batch);
	inner_attach(calls, &batch, true);
	if (batch.count && !calls->room && !calls->options.max_functions)
		recording_cover(
			calls->recording, SOURCE_calls,
			"the limit on probes beneath the roots was reached, so time in others counts as their callers'; --max-functions raises it");
	else if (growth->surveyed && !was_surveyed && !calls->stopping)
		recording_fact(calls->recording, "calls_search", "survey");
}

/* All that was seen keeps a probe, however much it is. What a scan finds comes on top. */
static void narrow_down(struct calls *calls)
{
	AUTO(search_release) struct search search = { &calls->catalog, calls_max_depth(calls) };
	AUTO_VEC struct probe_list narrow = { 0 }, scanned = { 0 };

	wide_watch(calls, &narrow);
	if (calls->stopping)
		return;
	if (!narrow.count)
		recording_fact(calls->recording, "calls_search", "scan");
	vec_each(&narrow, probe)
		search_exclude(&search, (*probe)->symbol);
	vec_each(&calls->guessed, probe)
		search_offer(&search, (*probe)->symbol, (*probe)->level);
	search_harvest(calls, &search, false, search.queue.count, &scanned);
	calls->room -= scanned.count;
	vec_each(&scanned, probe)
		vec_push(&narrow, *probe);
	wide_narrow(calls, &narrow);
	vec_each(&narrow, probe)
		if ((*probe)->live)
			vec_push(&calls->unexplored, *probe);
}

void growth_run(struct calls *calls)
{
	struct growth growth = { calls };

	if (calls->wide_count)
		narrow_down(calls);
	else if (wide_is_wanted(calls) && calls->room)
		growth.surveys_left = SURVEY_TRIES;
	if (growth.surveys_left)
		calls_hurry();
	/* Kprobes share one program, so they are far quicker to attach. */
	if (calls->inner_backend == BACKEND_FENTRY && calls_patch_slowly(calls) &&
	    !calls->options.backend && !calls->backends.refusals[BACKEND_KPROBE])
		calls->inner_backend = BACKEND_KPROBE;
	while (calls->room && calls_max_depth(calls) && calls_pause(calls, GROW_PERIOD_NS))
		grow_once(&growth);
	vec_release(&growth.recorded);
}
