// SPDX-License-Identifier: GPL-2.0-or-later
/* The two passes, and which spans are episodes. */
#include "analyze/aggregate/diagnosis/diagnosis.h"

#include "analyze/query/pass.h"
#include "replay/spans/sites.h"

#define UNUSUAL_TIMES 10
#define QUEUED_FROM_NS NS_PER_MS
#define SLOW_RESPONSE_NS (250 * NS_PER_MS)
#define USUAL_FROM_RESPONSES 10

/* A place is rare if under this part of the pauses of a thread, and of its crew, are there. */
#define RARE_PLACE 0.2
#define SETTLED_PAUSES 10
#define SERVES_FROM_WAITS 100
#define SERVES_FROM_TRANSFERS 20
#define RARE_INPUT_PLACE 0.05
#define SLOW_INPUT_NS (40 * NS_PER_MS)

struct episode episode_of(struct diagnosis *diagnosis, const struct span *span,
			  struct time_range range)
{
	const struct crew *crew = habits_pace(&diagnosis->habits, span)->crew;

	return (struct episode){
		.number = ++diagnosis->ledger.episodes,
		.who = span->who,
		.time_ns = range.from_ns - MIN(span->capture->status.start_ns, range.from_ns),
		.duration_ns = range_ns(range),
		.site = span_is(span, PROPERTY_BLOCKED) ? stack_site(span->stack).name : NULL,
		.crew_active_ns = crew->active_ns,
		.crew_serves = crew->input_waits >= SERVES_FROM_WAITS ||
			       crew->responses_served >= SERVES_FROM_WAITS ||
			       crew->transfers >= SERVES_FROM_TRANSFERS,
		.is_unfinished = range.to_ns >= span->capture->to_ns,
		.capture = diagnosis->takes_scenes ? span->capture : NULL,
		.task = span->task,
	};
}

/*
 * A sleep, or a wait for a child or on an interpreter's lock, holds a thread up if it comes in the
 * middle of its work: at a place where it seldom pauses, or between two inputs.
 */
static void pause_judge(struct diagnosis *diagnosis, const struct pace *pace,
			const struct span *wait)
{
	const struct crew *crew = pace->crew;
	const enum awaited awaited = offcpu_awaited(wait);
	const u32 hints = stack_site(wait->stack).hints;

	if (wait->duration_ns < NOTABLE_NS || hints & HINT_IDLE || !pace->pause_kind ||
	    (awaited != AWAITS_TIME && awaited != AWAITS_CHILD &&
	     !(awaited == AWAITS_CONDITION && hints & HINT_ANY_LOCK)) ||
	    (!pace->is_older && crew->pauses_replayed < SETTLED_PAUSES) ||
	    crew->pauses_replayed + SETTLED_PAUSES > crew->pauses)
		return;

	struct episode episode = episode_of(diagnosis, wait, span_range(wait));
	const struct place_shares shares = habits_place_shares(&diagnosis->habits, crew, wait);
	const bool is_rare = shares.of_crew < RARE_PLACE && shares.of_thread <= RARE_PLACE;

	/* Clients pace themselves in just this way, so only a known server is blamed for a habit.
	 */
	episode.is_usual = !is_rare && (pace->responses_served < USUAL_FROM_RESPONSES ||
					wait->duration_ns < 4 * NOTABLE_NS);
	if (is_rare ? wait->duration_ns / UNUSUAL_TIMES >=
			      MIN(habits_usual_turn_ns(&diagnosis->habits, pace),
				  habits_usual_request_ns(&diagnosis->habits, pace))
		    : awaited != AWAITS_CONDITION && shares.of_crew >= RARE_PLACE &&
			      shares.inputs >= 2 * RARE_PLACE)
		wait_blame(diagnosis, wait, &episode);
}

/* A server that reads at a place of its own is seldom idle there: it has asked another something.
 */
static void input_judge(struct diagnosis *diagnosis, const struct pace *pace,
			const struct span *wait)
{
	const struct site site = stack_site(wait->stack);

	if (wait->duration_ns < SLOW_INPUT_NS || offcpu_awaited(wait) != AWAITS_INPUT ||
	    !site.name || site.hints & HINT_IDLE)
		return;

	const struct episode episode = episode_of(diagnosis, wait, span_range(wait));
	const struct place_shares shares =
		habits_place_shares(&diagnosis->habits, pace->crew, wait);

	if (!episode.crew_serves || MAX(shares.of_crew, shares.of_thread) >= RARE_INPUT_PLACE)
		return;

	struct ledger_cause *cause = ledger_cause_of(&diagnosis->ledger, CAUSE_INPUT, site.name);

	cause_charge(cause, &episode, wait->duration_ns);
	shares_add(&cause->stacks, NULL, stack_named(wait->stack), wait->duration_ns);
	if (offcpu_waker(wait))
		shares_add(&cause->culprits, offcpu_waker(wait), NULL, wait->duration_ns);
}

static bool wait_is_forced(const struct diagnosis *diagnosis, const struct span *wait)
{
	if (span_is(wait, PROPERTY_QUEUED))
		return wait->duration_ns >= QUEUED_FROM_NS && !wait->in_burst;
	if (offcpu_awaited(wait) == AWAITS_CONDITION)
		return condition_is_lock(diagnosis, wait->stack, span_field(wait, FIELD_lock).text);
	return !wait_is_pause(wait);
}

/* The thread has paused or finished a request at @time_ns, and goes on at @next_ns. */
static void progress_note(struct pace *pace, u64 time_ns, u64 next_ns)
{
	const struct time_range since = { pace->progress_ns, time_ns };

	if (range_ns(since) >= NOTABLE_NS)
		pace->stalls[pace->stall_count++ % ARRAY_SIZE(pace->stalls)] = since;
	pace->progress_ns = MAX(pace->progress_ns, next_ns);
}

static bool is_last_state(const struct span *state)
{
	return state->partial && span_range(state).to_ns >= state->capture->to_ns;
}

static void timed_out_flush(struct diagnosis *diagnosis, struct pace *pace,
			    const struct span *state)
{
	struct episode episode = episode_of(diagnosis, state, pace->timed_out);

	episode.site = pace->timed_out_site;
	lock_waits_blame(diagnosis, state, TAKE_LEAVING(pace->timed_out, (struct time_range){ 0 }),
			 &episode);
}

/* Who holds the lock is known only once a thread, and no timer, has ended the wait. */
static void lock_wait_judge(struct diagnosis *diagnosis, struct pace *pace, const struct span *wait)
{
	if (!range_ns(pace->timed_out) && offcpu_waker(wait)) {
		const struct episode episode = episode_of(diagnosis, wait, span_range(wait));

		return wait_blame(diagnosis, wait, &episode);
	}
	pace->timed_out = (struct time_range){ range_ns(pace->timed_out) ? pace->timed_out.from_ns
									 : wait->start_ns,
					       span_range(wait).to_ns };
	name_assign(&pace->timed_out_site, stack_site(wait->stack).name);
	if (offcpu_waker(wait))
		timed_out_flush(diagnosis, pace, wait);
}

static bool last_state_stands(const struct diagnosis *diagnosis, const struct pace *pace)
{
	return pace->last_state && diagnosis->last_states.items[pace->last_state - 1].capture;
}

static void state_judge(struct diagnosis *diagnosis, struct pace *pace, const struct span *state,
			bool is_chosen)
{
	const struct time_range range = span_range(state);
	const bool is_last = is_last_state(state), pauses = wait_is_pause(state),
		   is_blocked = span_is(state, PROPERTY_BLOCKED);
	const bool awaits_lock = is_blocked && offcpu_awaited(state) == AWAITS_LOCK;
	/* If it never pauses or waits for a lock again, the signal has killed it. */
	const bool may_be_last = is_blocked && offcpu_was_signalled(state);

	pace->turn_is_chosen |= is_chosen && span_is(state, PROPERTY_RUNNING);
	if (range_ns(pace->timed_out) &&
	    (pauses || awaits_lock || !last_state_stands(diagnosis, pace)) &&
	    (is_blocked ? !awaits_lock || stack_site(state->stack).name != pace->timed_out_site
			: is_last || range.to_ns > pace->timed_out.to_ns + LONG_EPISODE_NS))
		timed_out_flush(diagnosis, pace, state);
	if (pauses || awaits_lock)
		last_state_withdraw(diagnosis, pace);
	if (is_last || may_be_last)
		last_state_note(diagnosis, pace, state,
				(struct time_range){ range_ns(pace->timed_out)
							     ? pace->timed_out.from_ns
							     : range.from_ns,
						     range.to_ns },
				is_chosen);
	if (awaits_lock) {
		if (is_chosen && !is_last)
			lock_wait_judge(diagnosis, pace, state);
	} else if (is_chosen && span_is(state, WAIT_PROPERTIES) &&
		   wait_is_forced(diagnosis, state)) {
		const struct episode episode = episode_of(diagnosis, state, range);

		wait_blame(diagnosis, state, &episode);
	} else if (is_chosen && pauses) {
		pause_judge(diagnosis, pace, state);
		input_judge(diagnosis, pace, state);
	}
	if (pauses) {
		turn_judge(diagnosis, pace, state, range.from_ns);
		if (awaits_input(offcpu_awaited(state)))
			progress_note(pace, range.from_ns, range.to_ns);
		pace->crew->pauses_replayed++;
	}
	pace_advance(pace, state);
	if (is_last && !pauses)
		turn_judge(diagnosis, pace, state, range.to_ns);
}

static u64 stalled_ns(const struct pace *pace, struct time_range range)
{
	u64 total_ns = 0;

	for (size_t i = 0; i < ARRAY_SIZE(pace->stalls); i++)
		total_ns +=
			range_ns((struct time_range){ MAX(range.from_ns, pace->stalls[i].from_ns),
						      MIN(range.to_ns, pace->stalls[i].to_ns) });
	return total_ns;
}

bool pace_kept_answering(const struct pace *pace, struct time_range range)
{
	const size_t kept = ARRAY_SIZE(pace->stalls);
	const bool remembers = pace->stall_count <= kept ||
			       pace->stalls[pace->stall_count % kept].from_ns <= range.from_ns;

	return pace->responses_served >= USUAL_FROM_RESPONSES && remembers &&
	       !stalled_ns(pace, range) && pace->progress_ns + NOTABLE_NS > range.to_ns;
}

/* Where both ends were recorded, the client's time is counted, and the server's says what it did.
 */
static void response_judge(struct diagnosis *diagnosis, struct pace *pace,
			   const struct span *response, bool is_chosen)
{
	const struct service *service = habits_service(&diagnosis->habits, response);
	const bool served = response_is_served(response);
	const struct histogram *durations = &service->durations[served];
	const struct time_range range = span_range(response);

	pace->responses_served += served;
	if (range.to_ns < response->capture->to_ns)
		progress_note(pace, range.to_ns, range.to_ns);
	/* A client that was held up itself finds all its answers late. */
	if (!is_chosen || response->duration_ns < NOTABLE_NS ||
	    (!served && 2 * stalled_ns(pace, range) > response->duration_ns))
		return;

	const u64 usual_ns = durations->count >= USUAL_FROM_RESPONSES
				     ? histogram_percentile(durations, 500)
				     : UINT64_MAX;
	struct episode episode = episode_of(diagnosis, response, range);

	episode.is_usual = response->duration_ns / UNUSUAL_TIMES < usual_ns &&
			   response->duration_ns < SLOW_RESPONSE_NS;
	/* One that has no reply may have needed none. */
	if ((episode.is_usual && usual_ns < 2 * NOTABLE_NS) ||
	    (response->partial && (served || response->duration_ns < SLOW_RESPONSE_NS)))
		return;

	const bool is_charged = !served || !service->durations[0].count;
	const u64 still_ns = served && is_charged ? standstill_ns(response) : 0;

	if (2 * still_ns > response->duration_ns)
		return cause_charge(ledger_cause_of(&diagnosis->ledger, CAUSE_STANDSTILL, NULL),
				    &episode, still_ns);

	struct ledger_cause *cause =
		ledger_cause_of(&diagnosis->ledger, CAUSE_PEER, response->name);

	if (served)
		thread_account(diagnosis, response, cause);
	if (is_charged)
		cause_charge(cause, &episode, response->duration_ns);
}

static void request_note(struct diagnosis *diagnosis, const struct span *request)
{
	const struct text *device = span_field(request, FIELD_device).text;
	const u64 key = device ? device->name.hash : 0;
	struct shares *submitters = map_get(&diagnosis->submitters, key);

	if (!submitters) {
		submitters = xcalloc(1, sizeof(*submitters));
		map_add(&diagnosis->submitters, key, submitters);
	}
	shares_add(submitters, request->who, NULL, request->duration_ns);
	if (request_of(request)->op == IO_READ && !(request_of(request)->flags & IO_STACKED) &&
	    request->who->cgroup)
		shares_add(&diagnosis->read_bytes, NULL, request->who->cgroup,
			   request_of(request)->bytes);
}

static bool can_suffer(const struct span *span)
{
	return span->task && !(span->who->flags & TASK_KERNEL) && !thread_is_recorder(span->who);
}

static void span_learn(void *context, const struct span *span)
{
	if (can_suffer(span))
		habits_add(&((struct diagnosis *)context)->habits, span);
}

/* The user's filters choose who suffered. What is usual, and who is to blame, goes by everything.
 */
static void span_judge(void *context, const struct span *span)
{
	struct diagnosis *diagnosis = context;
	struct total ignored[DEFAULT_FILTER_COUNT] = { 0 };
	struct selector selector = diagnosis->analysis->selector;

	memset(selector.defaults, 0, sizeof(selector.defaults));

	const bool is_chosen = selector_accepts(&selector, span, ignored);

	diagnosis->chosen += is_chosen;
	if (span_is(span, PROPERTY_REQUEST))
		request_note(diagnosis, span);
	else if (is_chosen && span_is(span, SHORTAGE_PROPERTIES) &&
		 (can_suffer(span) || span_is(span, INCIDENT_PROPERTIES)))
		shortage_judge(diagnosis, span);
	else if (can_suffer(span) && span_is(span, PROPERTY_EXCHANGE))
		response_judge(diagnosis, habits_pace(&diagnosis->habits, span), span, is_chosen);
	else if (can_suffer(span) && span_is(span, STATE_PROPERTIES))
		state_judge(diagnosis, habits_pace(&diagnosis->habits, span), span, is_chosen);
}

bool diagnosis_collect(struct diagnosis *diagnosis, struct analysis *analysis, struct error *err)
{
	const u32 learned = STATE_PROPERTIES | PROPERTY_EXCHANGE | PROPERTY_SAMPLE;
	struct pass pass = { .kinds = kinds_with(learned),
			     .fields = HABITS_FIELDS,
			     .context = diagnosis,
			     .span = span_learn,
			     .in_order = true,
			     .unfiltered = true,
			     .optional = true,
			     .again = true };

	diagnosis->analysis = analysis;
	if (!analysis_run(analysis, &pass, err))
		return false;
	habits_rewind(&diagnosis->habits);
	pass.kinds = kinds_with(learned | PROPERTY_REQUEST | SHORTAGE_PROPERTIES);
	pass.fields =
		field_set_union(pass.fields, selector_fields(&analysis->selector, pass.kinds));
	pass.span = span_judge;
	pass.history = true;
	if (!analysis_run(analysis, &pass, err))
		return false;
	diagnosis->duration_ns = result_duration_ns(&analysis->result);
	last_states_judge(diagnosis);
	ledger_settle(diagnosis);
	return true;
}

void diagnosis_release(struct diagnosis *diagnosis)
{
	vec_each(&diagnosis->last_states, state)
		last_state_release(state);
	vec_release(&diagnosis->last_states);
	vec_each(&diagnosis->incidents, incident)
		incident_release(incident);
	vec_release(&diagnosis->incidents);
	shares_release(&diagnosis->read_bytes);
	map_each(&diagnosis->submitters, slot)
		shares_release(slot->value);
	map_release_values(&diagnosis->submitters);
	ledger_release(&diagnosis->ledger);
	habits_release(&diagnosis->habits);
}
