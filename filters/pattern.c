// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns a pattern's program into a table of states as texts need them. A state is the set of
 * instructions that may be waiting for the next byte. The table is emptied when it grows too
 * large, so no pattern can take more than bounded memory.
 */
#include "base/map.h"
#include "filters/nfa.h"

#define INSTRUCTIONS_MAX 262144
#define STATES_MAX 4096
#define THREADS_MAX 1048576
#define STATE_UNKNOWN UINT16_MAX

struct threads {
	VEC_MEMBERS(uint32_t);
};

/* Owns its threads. */
struct state_key {
	struct threads threads;
	uint16_t state;
};

struct pattern {
	struct nfa nfa;
	VEC(struct pattern_state) states;
	VEC(struct state_key *) keys;
	struct map by_threads;
	size_t thread_count; /* in all keys */
	uint64_t *visited, visit; /* for each instruction, the last visit that reached it */
};

static int thread_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Empties @pending into the sorted set of instructions that it leads to without taking a byte. */
static struct threads threads_follow(struct pattern *pattern, struct threads *pending,
				     bool at_start, bool at_end)
{
	struct threads reached = { 0 };

	pattern->visit++;
	while (pending->count) {
		uint32_t at = pending->items[--pending->count];

		if (pattern->visited[at] == pattern->visit)
			continue;
		pattern->visited[at] = pattern->visit;

		enum nfa_opcode opcode =
			at < pattern->nfa.count ? pattern->nfa.items[at].opcode : NFA_BYTE;

		if (opcode == NFA_FORK || opcode == NFA_JUMP)
			vec_push(pending, at + (uint32_t)pattern->nfa.items[at].offset);
		if (opcode == NFA_FORK || (opcode == NFA_AT_START && at_start) ||
		    (opcode == NFA_AT_END && at_end))
			vec_push(pending, at + 1);
		else if (opcode == NFA_BYTE || opcode == NFA_AT_END)
			vec_push(&reached, at);
	}
	vec_sort(&reached, thread_compare);
	return reached;
}

static bool threads_accept(struct pattern *pattern, const struct threads *threads, bool at_start)
{
	AUTO_VEC struct threads pending = { 0 };

	vec_each(threads, at)
		vec_push(&pending, *at);

	AUTO_VEC struct threads final = threads_follow(pattern, &pending, at_start, true);

	return final.count && vec_last(&final) == pattern->nfa.count;
}

static uint64_t threads_hash(const struct threads *threads)
{
	return hash_bytes(threads->items, threads->count * sizeof(*threads->items));
}

static bool key_has_threads(const void *key, const void *wanted)
{
	const struct threads *a = &((const struct state_key *)key)->threads, *b = wanted;

	return a->count == b->count && !memcmp(a->items, b->items, a->count * sizeof(*a->items));
}

/* Takes over @threads. */
static struct state_key *state_add(struct pattern *pattern, struct threads threads)
{
	struct state_key key = { threads, (uint16_t)pattern->states.count };
	struct pattern_state state = { .accepts = threads_accept(pattern, &threads,
								 key.state == PATTERN_START) };

	if (key.state != PATTERN_DEAD)
		memset(state.next, 0xff, sizeof(state.next));
	pattern->thread_count += threads.count;
	vec_push(&pattern->states, state);
	vec_push(&pattern->keys, xmemdup(&key, sizeof(key)));
	return vec_last(&pattern->keys);
}

static void states_clear(struct pattern *pattern)
{
	vec_each(&pattern->keys, key) {
		vec_release(&(*key)->threads);
		free(*key);
	}
	vec_release(&pattern->keys);
	vec_release(&pattern->states);
	map_release(&pattern->by_threads);
	pattern->thread_count = 0;
}

static void states_reset(struct pattern *pattern)
{
	AUTO_VEC struct threads pending = { 0 };

	states_clear(pattern);
	vec_push(&pending, 0);
	state_add(pattern, (struct threads){ 0 });
	state_add(pattern, threads_follow(pattern, &pending, true, false));
}

static bool states_full(const struct pattern *pattern)
{
	return pattern->states.count >= STATES_MAX || pattern->thread_count >= THREADS_MAX;
}

/* The state after @byte. If the table was full, no other state's number holds afterwards. */
static uint16_t state_follow(struct pattern *pattern, uint16_t from, uint8_t byte)
{
	AUTO_VEC struct threads pending = { 0 };

	vec_each(&pattern->keys.items[from]->threads, at)
		if (*at < pattern->nfa.count && byte_set_has(&pattern->nfa.items[*at].bytes, byte))
			vec_push(&pending, *at + 1);

	AUTO_VEC struct threads threads = threads_follow(pattern, &pending, false, false);

	if (!threads.count)
		return pattern->states.items[from].next[byte] = PATTERN_DEAD;

	uint64_t hash = threads_hash(&threads);
	struct state_key *key = map_find(&pattern->by_threads, hash, key_has_threads, &threads);
	bool reset = !key && states_full(pattern);

	if (reset)
		states_reset(pattern);
	if (!key) {
		key = state_add(pattern, TAKE_LEAVING(threads, (struct threads){ 0 }));
		map_add(&pattern->by_threads, hash, key);
	}
	if (!reset)
		pattern->states.items[from].next[byte] = key->state;
	return key->state;
}

bool pattern_matches(struct pattern *pattern, const char *bytes, size_t length)
{
	uint16_t state = PATTERN_START;

	for (size_t i = 0; i < length && state != PATTERN_DEAD; i++) {
		uint16_t next = pattern->states.items[state].next[(uint8_t)bytes[i]];

		state = LIKELY(next != STATE_UNKNOWN)
				? next
				: state_follow(pattern, state, (uint8_t)bytes[i]);
	}
	return pattern->states.items[state].accepts;
}

const struct pattern_state *pattern_table(struct pattern *pattern, size_t most, size_t *count)
{
	states_reset(pattern);
	for (size_t state = PATTERN_START; state < pattern->states.count; state++) {
		for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
			if (states_full(pattern) || pattern->states.count > most)
				return NULL;
			state_follow(pattern, (uint16_t)state, (uint8_t)byte);
		}
	}
	*count = pattern->states.count;
	return pattern->states.items;
}

struct pattern *pattern_new(const struct source_range *texts, size_t count,
			    enum pattern_syntax syntax, size_t *total_size, struct error *err)
{
	struct pattern *pattern = xcalloc(1, sizeof(*pattern));
	size_t room = INSTRUCTIONS_MAX - MIN(*total_size, INSTRUCTIONS_MAX);

	if (!nfa_build(&pattern->nfa, texts, count, syntax, room, err)) {
		pattern_free(pattern);
		return NULL;
	}
	*total_size += pattern->nfa.count;
	pattern->visited = xcalloc(pattern->nfa.count + 1, sizeof(*pattern->visited));
	states_reset(pattern);
	return pattern;
}

void pattern_free(struct pattern *pattern)
{
	if (!pattern)
		return;
	states_clear(pattern);
	vec_release(&pattern->nfa);
	free(pattern->visited);
	free(pattern);
}
