// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What is usual in a capture, which a first pass learns so that a second can tell what is not.
 *
 * Threads that do the same job are a crew. A thread pauses when it waits of its own accord: for
 * input, for time to pass or for a child. Its CPU time between two pauses is a turn.
 */
#pragma once

#include "analyze/aggregate/diagnosis/shares.h"
#include "analyze/aggregate/walk.h"
#include "base/histogram.h"
#include "base/units.h"
#include "replay/kinds/sched/sched.h"

/* Nothing shorter is ever called unusual. */
#define NOTABLE_NS (5 * NS_PER_MS)

struct crew {
	u64 key;
	u64 pauses, input_waits, responses_served;
	u64 active_ns; /* outside its pauses */
	u64 woken; /* how often by a known task */
	u64 routine_samples; /* in short turns, or closely between reads and writes of sockets */
	u64 transfers; /* its samples in such a call */
	u64 long_turns;
	u64 long_turn_samples, long_turn_transfers; /* and how many of those were transfers */
	u64 runs, run_samples; /* the series of samples between two such, and their sum */
	u64 pauses_replayed; /* so far in the second pass */
};

/* A thread in the pass that is under way. */
struct pace {
	struct identity *who; /* for which `crew` was found; held */
	struct crew *crew;
	u64 pause_kind; /* of its last pause, or 0 if it has made none */
	u64 turn_from_ns, turn_ns;
	bool turn_is_broken; /* by loss, or by a burst of probes */
	bool turn_is_chosen; /* by the user's filters */
	bool is_older; /* than the capture */

	u64 samples, transfers; /* in its turn */
	u64 responses_served;
	size_t run; /* the samples since the last pause or transfer */
	struct stack
		*pending[4]; /* held: the first of those, which are routine if no more follow */

	size_t last_state; /* one more than its place in the diagnosis, or 0 */

	/* A wait for a lock that has timed out, and may start again. The site is held. */
	struct time_range timed_out;
	struct text *timed_out_site;

	/* The times in which it neither paused nor finished a request, though they were not brief.
	 */
	u64 progress_ns;
	struct time_range stalls[8];
	size_t stall_count;
};

struct service {
	struct histogram durations[2]; /* for clients, and for the server */
	struct shares servers;
};

/* All zeros knows nothing. */
struct habits {
	struct map crews, paces, turns, services;
	struct map counts; /* of anything else, by a hash of it */
};

/* The first pass gives each span to this, and then calls habits_rewind(). */
void habits_add(struct habits *habits, const struct span *span);
void habits_rewind(struct habits *habits);
void habits_release(struct habits *habits);

#define HABITS_FIELDS FIELD_SET(HAS(name), HAS(stack), HAS(waker), HAS(lock), HAS(site), HAS(role))

struct crew *habits_crew(struct habits *habits, const struct identity *who);
struct pace *habits_pace(struct habits *habits, const struct span *span);
struct service *habits_service(struct habits *habits, const struct span *response);

/* Whether it is one of krec's own threads. */
bool thread_is_recorder(const struct identity *who);

/* A hash that is the same for names that differ only in their numbers. */
u64 name_family(const struct text *name);

static inline bool response_is_served(const struct span *response)
{
	return text_equals(span_field(response, FIELD_role).text, "server");
}

bool wait_is_pause(const struct span *wait);

/* Moves @pace past a span of its thread's state. A pause ends its turn. */
void pace_advance(struct pace *pace, const struct span *state);

/* The median of the turns like the one that @pace is in, or UINT64_MAX if there were too few. */
u64 habits_usual_turn_ns(const struct habits *habits, const struct pace *pace);

/* The same for the turns of its crew that follow a wait for input. */
u64 habits_usual_request_ns(const struct habits *habits, const struct pace *pace);

/* The parts of the pauses of its crew, and of its own thread, that were at the place of @wait. */
struct place_shares {
	double of_crew, of_thread;
	double inputs; /* and the part of the thread's that were waits for input */
};

struct place_shares habits_place_shares(const struct habits *habits, const struct crew *crew,
					const struct span *wait);

/* Whether the threads that wait at this place also end each other's waits there, as for a pool. */
bool habits_hand_over(const struct habits *habits, const struct text *site,
		      const struct text *lock);

/* Whether one often wakes the other, so that they are parts of one job. */
bool habits_are_partners(struct habits *habits, const struct identity *a, const struct identity *b);

/* The chance that a routine sample of @crew has @function on its stack. */
double habits_function_chance(const struct habits *habits, const struct crew *crew,
			      const struct text *function);

/* How many long turns of @crew ended with a few samples, of which the last had @function. */
u64 habits_function_endings(const struct habits *habits, const struct crew *crew,
			    const struct text *function);

/* Whether a sample was taken in a call that moves data through a socket or a pipe, or waits for it.
 */
bool sample_transfers(const struct stack *stack);
