// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/diagnosis/habits.h"

#include <ctype.h>

#include "replay/spans/frames.h"
#include "replay/spans/sites.h"

#define TITLE_WORDS 2
#define USUAL_FROM_TURNS 10
#define HANDOVERS_MIN 3
#define PARTNER_WAKES_MIN 3
#define PARTNER_PARTS 10

/* A stall must not make long runs seem usual. */
#define RUN_COUNTED_SAMPLES 10

/* Past this, what is new is no longer counted, and so never seems usual. */
#define COUNTS_MAX (1U << 21)

enum counted {
	COUNT_PLACE = 1,
	COUNT_PAUSES,
	COUNT_WAITER,
	COUNT_WOKEN,
	COUNT_HANDOVER,
	COUNT_PARTNER,
	COUNT_FUNCTION,
	COUNT_ENDING,
};

static u64 count_key(enum counted what, u64 first, u64 second)
{
	return hash_mix(hash_mix(what, first), second);
}

static u64 count_of(const struct habits *habits, u64 key)
{
	const u64 *count = map_get(&habits->counts, key);

	return count ? *count : 0;
}

/* The value under @key, which starts as zeros. */
static void *entry_of(struct map *map, u64 key, size_t size_bytes)
{
	void *entry = map_get(map, key);

	if (!entry) {
		entry = xcalloc(1, size_bytes);
		map_add(map, key, entry);
	}
	return entry;
}

static void count_up(struct habits *habits, u64 key)
{
	if (habits->counts.count < COUNTS_MAX || count_of(habits, key))
		++*(u64 *)entry_of(&habits->counts, key, sizeof(u64));
}

static u64 text_hash(const struct text *text)
{
	return text ? text->name.hash : 0;
}

static u64 words_hash(const struct text *text, unsigned words)
{
	u64 hash = 0;

	for (u32 i = 0; text && i < text->length && (text->bytes[i] != ' ' || --words); i++)
		if (!isdigit((u8)text->bytes[i]))
			hash = hash_mix(hash, (u8)text->bytes[i]);
	return hash;
}

u64 name_family(const struct text *name)
{
	return words_hash(name, UINT32_MAX);
}

bool thread_is_recorder(const struct identity *who)
{
	return who->comm && (text_equals(who->comm, "krec") ||
			     !strncmp(who->comm->bytes, "krec-", strlen("krec-")));
}

struct crew *habits_crew(struct habits *habits, const struct identity *who)
{
	const u64 key = hash_mix(name_family(who->comm), words_hash(who->title, TITLE_WORDS));
	struct crew *crew = entry_of(&habits->crews, key, sizeof(*crew));

	crew->key = key;
	return crew;
}

static u64 thread_key(const struct span *span)
{
	return hash_mix(text_hash(span->capture->name), span->task);
}

struct pace *habits_pace(struct habits *habits, const struct span *span)
{
	struct pace *pace = entry_of(&habits->paces, thread_key(span), sizeof(*pace));

	if (pace->who == span->who)
		return pace;
	if (!pace->who) {
		pace->is_older = span->start_ns <= span->capture->from_ns;
		pace->turn_from_ns = pace->progress_ns = span->start_ns;
	}
	identity_drop(pace->who);
	pace->who = identity_hold(span->who);
	pace->crew = habits_crew(habits, span->who);
	return pace;
}

struct service *habits_service(struct habits *habits, const struct span *response)
{
	return entry_of(&habits->services, text_hash(response->name), sizeof(struct service));
}

bool wait_is_pause(const struct span *wait)
{
	if (!span_is(wait, PROPERTY_BLOCKED))
		return false;

	const enum awaited awaited = offcpu_awaited(wait);

	return awaits_input(awaited) || awaited == AWAITS_TIME || awaited == AWAITS_CHILD ||
	       awaited == AWAITS_UNKNOWN;
}

bool sample_transfers(const struct stack *stack)
{
	static const char *const prefixes[] = { "sock_",	 "__sys_send",	"__sys_recv",
						"tcp_sendmsg",	 "tcp_recvmsg", "unix_stream_",
						"__sys_accept",	 "do_epoll_",	"do_sys_poll",
						"do_select",	 "pipe_",	"anon_pipe_",
						"io_submit_sqes" };

	for (u32 i = 0; stack && i < stack->count && object_in_kernel(stack->frames[i]->object);
	     i++)
		for (size_t j = 0; stack->frames[i]->symbol && j < ARRAY_SIZE(prefixes); j++)
			if (!strncmp(stack->frames[i]->symbol->bytes, prefixes[j],
				     strlen(prefixes[j])))
				return true;
	return false;
}

static void pending_drop(struct pace *pace)
{
	for (size_t i = 0; i < ARRAY_SIZE(pace->pending); i++)
		name_assign(&pace->pending[i], NULL);
	pace->run = 0;
}

void pace_advance(struct pace *pace, const struct span *state)
{
	if (span_is(state, PROPERTY_RUNNING)) {
		pace->turn_ns += state->duration_ns;
		pace->turn_is_broken |=
			state->in_burst ||
			(state->partial && state->start_ns > state->capture->from_ns &&
			 span_range(state).to_ns < state->capture->to_ns);
	}
	if (!wait_is_pause(state))
		return;
	pace->pause_kind = 1 + offcpu_awaited(state);
	pace->turn_from_ns = span_range(state).to_ns;
	pace->turn_ns = 0;
	pace->turn_is_broken = pace->turn_is_chosen = false;
	pace->samples = pace->transfers = 0;
	pending_drop(pace);
}

static void functions_count(struct habits *habits, enum counted type, const struct crew *crew,
			    struct stack *stack)
{
	const struct stack *named = stack_named(stack);
	for (u32 i = 0; named && i < named->count; i++) {
		u32 first = 0;

		while (named->frames[first] != named->frames[i])
			first++;
		if (first == i)
			count_up(habits, count_key(type, crew->key,
						   text_hash(frame_name(named->frames[i]))));
	}
}

static void pending_add(struct habits *habits, struct pace *pace)
{
	for (size_t i = 0; i < pace->run && pace->run <= ARRAY_SIZE(pace->pending); i++) {
		pace->crew->routine_samples++;
		functions_count(habits, COUNT_FUNCTION, pace->crew, pace->pending[i]);
	}
	pending_drop(pace);
}

static void sample_add(struct habits *habits, struct pace *pace, const struct span *sample)
{
	pace->samples++;
	if (sample_transfers(sample->stack)) {
		pace->crew->transfers++;
		if (pace->transfers++ && pace->run) {
			pace->crew->runs++;
			pace->crew->run_samples += MIN(pace->run, RUN_COUNTED_SAMPLES);
		}
		pending_add(habits, pace);
	} else if (pace->run++ < ARRAY_SIZE(pace->pending)) {
		name_assign(&pace->pending[pace->run - 1], sample->stack);
	}
}

static u64 turn_key(const struct pace *pace)
{
	return hash_mix(pace->crew->key, pace->pause_kind);
}

static void turn_end(struct habits *habits, struct pace *pace)
{
	if (pace->pause_kind && !pace->turn_is_broken)
		histogram_add(entry_of(&habits->turns, turn_key(pace), sizeof(struct histogram)),
			      pace->turn_ns);
	if (pace->turn_ns >= NOTABLE_NS) {
		pace->crew->long_turns++;
		pace->crew->long_turn_samples += pace->samples;
		pace->crew->long_turn_transfers += pace->transfers;
		if (pace->run && pace->run <= ARRAY_SIZE(pace->pending))
			functions_count(habits, COUNT_ENDING, pace->crew,
					pace->pending[pace->run - 1]);
	} else {
		pending_add(habits, pace);
	}
}

static u64 place_key(u64 owner, const struct span *wait)
{
	return count_key(COUNT_PLACE, hash_mix(owner, offcpu_awaited(wait)),
			 text_hash(stack_site(wait->stack).name));
}

static u64 handover_key(const struct text *site, const struct text *lock)
{
	return hash_mix(text_hash(site), text_hash(lock));
}

static void handover_note(struct habits *habits, const struct span *wait,
			  const struct identity *waker)
{
	const struct site site = stack_site(wait->stack);
	const struct text *lock = span_field(wait, FIELD_lock).text;
	const u64 key = handover_key(site.name, lock);

	if (site.hints & HINT_IDLE || (!lock && (!site.name || site.hints & HINT_ANY_LOCK)))
		return;
	count_up(habits, count_key(COUNT_WAITER, key, wait->who->tid));
	if (!waker)
		return;
	count_up(habits, count_key(COUNT_WOKEN, key, 0));
	if (count_of(habits, count_key(COUNT_WAITER, key, waker->tid)))
		count_up(habits, count_key(COUNT_HANDOVER, key, 0));
}

static void pause_add(struct habits *habits, struct pace *pace, const struct span *wait)
{
	const struct identity *waker = offcpu_waker(wait);
	const enum awaited awaited = offcpu_awaited(wait);

	turn_end(habits, pace);
	pace->crew->pauses++;
	pace->crew->input_waits += awaits_input(awaited);
	count_up(habits, place_key(pace->crew->key, wait));
	count_up(habits, place_key(thread_key(wait), wait));
	count_up(habits, count_key(COUNT_PAUSES, thread_key(wait), awaits_input(awaited)));
	if (awaited == AWAITS_CONDITION)
		handover_note(habits, wait, waker);
	if (!waker)
		return;
	pace->crew->woken++;
	count_up(habits, count_key(COUNT_PARTNER, pace->crew->key, name_family(waker->comm)));
}

static void response_add(struct habits *habits, struct pace *pace, const struct span *response)
{
	struct service *service = habits_service(habits, response);
	const bool served = response_is_served(response);

	if (!response->partial)
		histogram_add(&service->durations[served], response->duration_ns);
	if (served)
		shares_add(&service->servers, response->who, NULL, 1);
	pace->crew->responses_served += served;
}

void habits_add(struct habits *habits, const struct span *span)
{
	if (span_is(span, PROPERTY_REQUEST))
		return;

	struct pace *pace = habits_pace(habits, span);

	if (span_is(span, PROPERTY_SAMPLE))
		return sample_add(habits, pace, span);
	if (span_is(span, PROPERTY_EXCHANGE))
		return response_add(habits, pace, span);
	if (wait_is_pause(span))
		pause_add(habits, pace, span);
	else
		pace->crew->active_ns += span->duration_ns;
	pace_advance(pace, span);
}

void habits_rewind(struct habits *habits)
{
	map_each(&habits->paces, slot) {
		pending_drop(slot->value);
		name_drop(((struct pace *)slot->value)->timed_out_site);
		identity_drop(((struct pace *)slot->value)->who);
	}
	map_release_values(&habits->paces);
}

void habits_release(struct habits *habits)
{
	habits_rewind(habits);
	map_each(&habits->turns, slot)
		histogram_release(slot->value);
	map_each(&habits->services, slot) {
		struct service *service = slot->value;

		histogram_release(&service->durations[0]);
		histogram_release(&service->durations[1]);
		shares_release(&service->servers);
	}
	map_release_values(&habits->turns);
	map_release_values(&habits->services);
	map_release_values(&habits->crews);
	map_release_values(&habits->counts);
}

u64 habits_usual_turn_ns(const struct habits *habits, const struct pace *pace)
{
	const struct histogram *turns = map_get(&habits->turns, turn_key(pace));

	return turns && turns->count >= USUAL_FROM_TURNS ? histogram_percentile(turns, 500)
							 : UINT64_MAX;
}

u64 habits_usual_request_ns(const struct habits *habits, const struct pace *pace)
{
	return habits_usual_turn_ns(
		habits, &(struct pace){ .crew = pace->crew, .pause_kind = 1 + AWAITS_INPUT });
}

struct place_shares habits_place_shares(const struct habits *habits, const struct crew *crew,
					const struct span *wait)
{
	const u64 inputs = count_of(habits, count_key(COUNT_PAUSES, thread_key(wait), true));
	const double pauses = (double)MAX(
		inputs + count_of(habits, count_key(COUNT_PAUSES, thread_key(wait), false)), 1);

	return (struct place_shares){
		(double)count_of(habits, place_key(crew->key, wait)) / (double)MAX(crew->pauses, 1),
		(double)count_of(habits, place_key(thread_key(wait), wait)) / pauses,
		(double)inputs / pauses
	};
}

bool habits_hand_over(const struct habits *habits, const struct text *site, const struct text *lock)
{
	const u64 key = handover_key(site, lock),
		  handovers = count_of(habits, count_key(COUNT_HANDOVER, key, 0));

	return handovers >= HANDOVERS_MIN &&
	       2 * handovers >= count_of(habits, count_key(COUNT_WOKEN, key, 0));
}

static bool is_often_woken_by(struct habits *habits, const struct identity *who,
			      const struct identity *waker)
{
	const struct crew *crew = habits_crew(habits, who);
	const u64 wakes =
		count_of(habits, count_key(COUNT_PARTNER, crew->key, name_family(waker->comm)));

	return wakes >= PARTNER_WAKES_MIN && wakes * PARTNER_PARTS >= crew->woken;
}

bool habits_are_partners(struct habits *habits, const struct identity *a, const struct identity *b)
{
	return is_often_woken_by(habits, a, b) || is_often_woken_by(habits, b, a);
}

/* By Laplace's rule, which allows for there being few samples. */
double habits_function_chance(const struct habits *habits, const struct crew *crew,
			      const struct text *function)
{
	return (double)(count_of(habits,
				 count_key(COUNT_FUNCTION, crew->key, text_hash(function))) +
			1) /
	       (double)(crew->routine_samples + 2);
}

u64 habits_function_endings(const struct habits *habits, const struct crew *crew,
			    const struct text *function)
{
	return count_of(habits, count_key(COUNT_ENDING, crew->key, text_hash(function)));
}
