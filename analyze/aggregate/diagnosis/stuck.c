// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits for locks that never ended. They have no waker, so their holders are known only by the
 * lock's own word. */
#include <inttypes.h>

#include "analyze/aggregate/diagnosis/diagnosis.h"
#include "replay/spans/sites.h"

#define STUCK_FROM_NS (250 * NS_PER_MS)
#define THREADS_TOLD 6

void last_state_release(struct last_state *state)
{
	identity_drop(state->episode.who);
	name_drop(state->episode.site);
	name_drop(state->lock);
	name_drop(state->activity);
}

void last_state_withdraw(struct diagnosis *diagnosis, const struct pace *pace)
{
	if (pace->last_state)
		diagnosis->last_states.items[pace->last_state - 1].capture = NULL;
}

void last_state_note(struct diagnosis *diagnosis, struct pace *pace, const struct span *state,
		     struct time_range range, bool is_chosen)
{
	const bool blocked = span_is(state, PROPERTY_BLOCKED);
	const struct activities *samples =
		&history_of_thread(state->capture, state->task).timeline->samples;
	const struct text *function =
		samples->count ? stack_site(vec_last(samples).stack).name : NULL;
	AUTO_FREE char *running =
		xasprintf("running%s%s", function ? " in " : "", function ? function->bytes : "");
	struct last_state last = { .episode = episode_of(diagnosis, state, range),
				   .capture = state->capture,
				   .awaited = blocked ? offcpu_awaited(state) : AWAITS_UNKNOWN,
				   .is_chosen = is_chosen };

	last.episode.is_unfinished = true;
	last.episode.capture = NULL;
	last.type = blocked			      ? ACTIVITY_BLOCKED
		    : span_is(state, PROPERTY_QUEUED) ? ACTIVITY_QUEUED
						      : ACTIVITY_RUNNING;

	last.activity =
		blocked ? name_hold(wait_activity(state->capture, last.awaited, state->stack))
			: text_from(&state->capture->vocabulary->pool, running);
	if (blocked) {
		last.lock = name_hold(span_field(state, FIELD_lock).text);
		last.holder_tid = offcpu_holder_tid(state);
		last.may_be_lock = last.awaited == AWAITS_CONDITION &&
				   stack_site(state->stack).hints & HINT_ANY_LOCK;
	}
	identity_hold(last.episode.who);
	name_hold(last.episode.site);
	if (pace->last_state) {
		last_state_release(&diagnosis->last_states.items[pace->last_state - 1]);
		diagnosis->last_states.items[pace->last_state - 1] = last;
	} else {
		vec_push(&diagnosis->last_states, last);
		pace->last_state = diagnosis->last_states.count;
	}
}

static bool is_stuck(const struct last_state *state)
{
	return state->awaited == AWAITS_LOCK && state->episode.duration_ns >= STUCK_FROM_NS;
}

static bool are_kin(const struct last_state *a, const struct last_state *b)
{
	return a->capture == b->capture && a->episode.who->process == b->episode.who->process;
}

/* The id is only a guess, and is believed of a thread of the same process. */
static const struct last_state *holder_of(const struct diagnosis *diagnosis,
					  const struct last_state *state)
{
	vec_each(&diagnosis->last_states, other)
		if (state->holder_tid && other->episode.who->tid == state->holder_tid &&
		    are_kin(state, other))
			return other;
	return NULL;
}

/* Whether all the threads of its process wait for one another, and two or more for what may be
 * locks. */
static bool process_hangs(const struct diagnosis *diagnosis, const struct last_state *state)
{
	unsigned locks = 0;

	vec_each(&diagnosis->last_states, other) {
		if (!are_kin(state, other))
			continue;
		if (other->episode.duration_ns <
			    MAX(STUCK_FROM_NS, capture_duration_ns(state->capture) / 2) ||
		    (other->awaited != AWAITS_LOCK && other->awaited != AWAITS_CONDITION &&
		     other->awaited != AWAITS_CHILD))
			return false;
		locks += other->may_be_lock;
	}
	return locks > 1;
}

/* A ring of holders is a deadlock. Without holders, so most likely are threads stuck on different
 * locks. */
static bool is_deadlocked(const struct diagnosis *diagnosis, const struct last_state *state,
			  bool *is_proven)
{
	const struct last_state *holder = state;

	for (size_t steps = 0; holder && is_stuck(holder) && steps <= diagnosis->last_states.count;
	     steps++)
		holder = holder_of(diagnosis, holder);
	*is_proven = holder && is_stuck(holder);
	if (holder && is_stuck(state))
		return *is_proven;
	if (state->may_be_lock)
		return process_hangs(diagnosis, state);
	vec_each(&diagnosis->last_states, other)
		if (is_stuck(other) && other->lock != state->lock && other->episode.who->comm &&
		    other->capture == state->capture &&
		    (are_kin(state, other) || name_family(other->episode.who->comm) ==
						      name_family(state->episode.who->comm)))
			return true;
	return false;
}

static char *wait_tell(const struct last_state *state, const struct last_state *holder)
{
	const struct episode *episode = &state->episode;
	struct buffer text = { 0 };

	buffer_printf(&text, "%s (%" PRIu64 ") still waits for %s",
		      episode->who->comm ? episode->who->comm->bytes : "A thread",
		      episode->who->tid, state->lock ? state->lock->bytes : "a lock");
	if (episode->site)
		buffer_printf(&text, " in %s", episode->site->bytes);
	if (holder == state)
		buffer_add_string(&text, ", which it holds itself");
	else if (holder)
		buffer_printf(&text, ", which %s (%" PRIu64 ") holds",
			      holder->episode.who->comm ? holder->episode.who->comm->bytes
							: "a thread",
			      holder->episode.who->tid);
	buffer_add_byte(&text, '.');
	return buffer_string(&text);
}

static void scene_extend(struct scene *scene, const struct last_state *state)
{
	if (state)
		scene_add_state(scene, state->episode.who,
				(struct scene_bar){ episode_range(&state->episode), state->type,
						    state->activity });
}

static void stuck_charge(struct diagnosis *diagnosis, const struct last_state *state)
{
	const struct episode *episode = &state->episode;
	const struct last_state *holder = holder_of(diagnosis, state);
	struct ledger_cause *cause;
	bool is_proven;

	if (is_deadlocked(diagnosis, state, &is_proven)) {
		cause = ledger_find(&diagnosis->ledger, CAUSE_DEADLOCK, is_proven, NULL);
		if (is_proven)
			shares_add(&cause->culprits, holder->episode.who, NULL,
				   episode->duration_ns);
	} else if (is_stuck(state)) {
		cause = ledger_cause_of(&diagnosis->ledger, CAUSE_LOCK,
					state->lock ?: episode->site);
		cause->subject_is_site = !state->lock;
		if (holder) {
			shares_add(&cause->culprits, holder->episode.who, NULL,
				   episode->duration_ns);
			shares_add(&cause->activities, NULL, holder->activity,
				   episode->duration_ns);
		}
	} else {
		return;
	}
	cause_charge(cause, episode, episode->duration_ns);
	if (cause->longest.is_unfinished) {
		scene_extend(&cause->scene, state);
		scene_extend(&cause->scene, holder);
	}
	if (cause->remarks.count < THREADS_TOLD)
		vec_push(&cause->remarks, wait_tell(state, holder));
}

void last_states_judge(struct diagnosis *diagnosis)
{
	vec_each(&diagnosis->last_states, state)
		if (state->capture && state->is_chosen && (is_stuck(state) || state->may_be_lock))
			stuck_charge(diagnosis, state);
}
