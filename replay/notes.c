// SPDX-License-Identifier: GPL-2.0-or-later
/* Facts, coverage, loss and bursts: what every report needs to say how far it can be trusted. */
#include "base/options.h"
#include "base/units.h"
#include "replay/modules.h"
#include "replay/replay.h"
#include <inttypes.h>

#define MAX_FACTS 4096

struct notes {
	struct stage stage;
	u64 loss_totals[SOURCE_ANY + 1][LOSS_CAUSE_COUNT];
	bool bursting;
	u64 burst_since_ns;
};

/* The length of what lies between @since_ns and @until_ns in the window. */
static u64 in_window_ns(const struct capture *capture, u64 since_ns, u64 until_ns)
{
	since_ns = MAX(since_ns, capture->from_ns);
	until_ns = MIN(until_ns, capture->to_ns);
	return until_ns - MIN(since_ns, until_ns);
}

static void sources_set(struct replay *replay, u32 sources)
{
	replay->capture->sources = sources | SOURCE_BIT(tasks);
	/* Measured calls bring some switches and interrupts, which must not pass for all of them.
	 */
	for (size_t id = 0; id < KIND_COUNT; id++)
		replay_set_recorded(replay, &builtin_kinds[id],
				    replay->capture->sources >> builtin_kinds[id].source & 1);
}

static void sources_parse(struct replay *replay, const char *list)
{
	AUTO_LIST struct strings names = list_split(list);
	u32 sources = 0;

	vec_each(&names, name)
		sources |= 1U << schema_declare_source(&replay->tables->vocabulary.schema, *name);
	for (enum source_id source = 0; source < SOURCE_ANY; source++)
		sources |= (u32)replay->capture->coverage[source].ever_live << source;
	replay->capture->sources_known = true;
	sources_set(replay, sources);
}

static void on_fact(void *self, struct task *task UNUSED, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	struct capture *capture = replay->capture;
	const struct event_fact *fact = EVENT_AS(fact, event);

	if (!fact->key)
		return;
	if (text_equals(fact->key, "host"))
		name_assign(&capture->host, fact->value);
	capture->redacted |= text_equals(fact->key, "redacted");
	replay->long_waits_marked |= text_equals(fact->key, "long_waits_marked");
	if (text_equals(fact->key, "sources") && fact->value)
		sources_parse(replay, fact->value->bytes);
	vec_each(&capture->facts, known)
		if (known->key == fact->key) {
			name_assign(&known->value, fact->value);
			return;
		}
	if (capture->facts.count < MAX_FACTS)
		vec_push(&capture->facts,
			 (struct fact){ name_hold(fact->key), name_hold(fact->value) });
}

/* A capture that was cut or rotated out of a longer one can begin after a step. */
static void on_clock_step(void *self, struct task *task, const struct event *event)
{
	struct capture *capture = stage_replay(self)->capture;
	struct clock_steps *steps = &capture->clock_steps;
	u64 unix_ns = EVENT_AS(clock_step, event)->unix_ns, start_ns = capture->status.start_ns;

	if (event->time_ns > start_ns) {
		if (steps->count < MAX_FACTS &&
		    (!steps->count || vec_last(steps).offset_ns < event->time_ns - start_ns))
			vec_push(steps, (struct clock_step){ event->time_ns - start_ns, unix_ns });
		return;
	}

	AUTO_FREE char *number = xasprintf("%" PRIu64, unix_ns + (start_ns - event->time_ns));
	AUTO_NAME struct text *key = text_from(&capture->vocabulary->pool, "wall_clock_ns");
	AUTO_NAME struct text *value = text_from(&capture->vocabulary->pool, number);

	on_fact(self, task,
		MAKE_EVENT(fact, event->time_ns, CPU_NONE, 0, .key = key, .value = value));
}

/* The latest in the window becomes a fact. */
static void on_trigger(void *self, struct task *task, const struct event *event)
{
	struct capture *capture = stage_replay(self)->capture;
	const struct text *span = EVENT_AS(trigger, event)->span;
	AUTO_FREE char *words =
		xasprintf("%s, which ended at %.6f s", span ? span->bytes : "a span",
			  (double)(event->time_ns - MIN(event->time_ns, capture->status.start_ns)) /
				  NS_PER_S);
	AUTO_NAME struct text *key = text_from(&capture->vocabulary->pool, "trigger");
	AUTO_NAME struct text *value = text_from(&capture->vocabulary->pool, words);

	on_fact(self, task,
		MAKE_EVENT(fact, event->time_ns, CPU_NONE, 0, .key = key, .value = value));
}

static enum source_id source_of(struct replay *replay, const struct text *name)
{
	return schema_declare_source(&replay->tables->vocabulary.schema, name ? name->bytes : NULL);
}

static void coverage_close(const struct capture *capture, struct coverage *coverage, u64 now_ns)
{
	if (coverage->live)
		coverage->live_ns += in_window_ns(capture, coverage->since_ns, now_ns);
	coverage->live = false;
}

static void on_coverage(void *self, struct task *task UNUSED, const struct event *event)
{
	struct replay *replay = stage_replay(self);
	const struct event_coverage *stated = EVENT_AS(coverage, event);
	enum source_id source = source_of(replay, stated->source);

	if (source == SOURCE_ANY)
		return;

	struct coverage *coverage = &replay->capture->coverage[source];

	if (event->time_ns < coverage->since_ns)
		return;
	coverage_close(replay->capture, coverage, event->time_ns);
	coverage->mentioned = true;
	coverage->live = stated->live;
	coverage->since_ns = event->time_ns;
	if (stated->note)
		name_assign(&coverage->note, stated->note);
	if (!stated->live)
		return;
	coverage->ever_live = true;
	coverage->threshold_ns = stated->threshold_ns;
	coverage->one_in = stated->one_in;
	sources_set(replay, replay->capture->sources | 1U << source);
}

static void loss_taint(struct replay *replay, enum source_id lost, u64 until_ns)
{
	for (enum source_id source = 0; source < SOURCE_ANY; source++)
		if (lost >= SOURCE_COUNT || lost == source)
			replay->lost_until_ns[source] =
				MAX(replay->lost_until_ns[source], until_ns);
}

static void on_loss(void *self, struct task *task UNUSED, const struct event *event)
{
	struct notes *notes = self;
	struct replay *replay = stage_replay(self);
	const struct event_loss *loss = EVENT_AS(loss, event);
	enum source_id source = source_of(replay, loss->source);
	u64 cause = loss->cause < LOSS_CAUSE_COUNT ? loss->cause : LOSS_RING;
	u64 until_ns = event->time_ns + MIN(loss->duration_ns, UINT64_MAX - 1 - event->time_ns);
	u64 *total = &notes->loss_totals[source][cause];
	u64 count = loss->count;

	/* What is carried over a gap is a repeat, but the first segment carries losses of its own.
	 */
	if (count && (!replay->carried || replay->floor_ns == replay->capture->from_ns))
		replay_tell_missing(replay, (struct missing){ .cause = cause,
							      .count = count,
							      .time_ns = event->time_ns,
							      .duration_ns = loss->duration_ns,
							      .source = loss->source });
	/* The running total repairs what a gap hid, and shows a repeat for what it is. */
	if (replay->carried && loss->total && loss->total <= *total)
		return;
	if (replay->capture->gap_ns)
		count = MAX(count, loss->total - MIN(*total, loss->total));
	*total = MAX(*total, loss->total);
	if (until_ns >= replay->capture->from_ns)
		replay->capture->lost[source][cause] += count;
	if (cause == LOSS_DAMAGE && !replay->carried)
		replay_gap(replay, event->time_ns, until_ns);
	else if (loss_can_hide_events(cause))
		loss_taint(replay, source, until_ns + 1);
}

static void burst_close(struct notes *notes, u64 now_ns)
{
	struct capture *capture = notes->stage.replay->capture;
	u64 length_ns = in_window_ns(capture, notes->burst_since_ns, now_ns);

	if (notes->bursting && length_ns) {
		capture->burst_ns += length_ns;
		capture->bursts++;
	}
}

static void on_burst(void *self, struct task *task UNUSED, const struct event *event)
{
	struct notes *notes = self;
	struct replay *replay = stage_replay(self);
	bool active = EVENT_AS(burst, event)->active;

	if (active == notes->bursting || event->time_ns < notes->burst_since_ns)
		return;
	burst_close(notes, event->time_ns);
	notes->bursting = active;
	notes->burst_since_ns = event->time_ns;
	replay->in_burst = active;
}

static void notes_finish(void *self)
{
	struct capture *capture = stage_replay(self)->capture;

	burst_close(self, capture->to_ns);
	for (enum source_id source = 0; source < SOURCE_ANY; source++)
		coverage_close(capture, &capture->coverage[source], capture->to_ns);
}

const struct replay_module notes_module = {
	.always = true,
	.resumes = true,
	.state_bytes = sizeof(struct notes),
	.on = { [EVENT_fact] = on_fact,
		[EVENT_trigger] = on_trigger,
		[EVENT_private_fact] = on_fact,
		[EVENT_clock_step] = on_clock_step,
		[EVENT_coverage] = on_coverage,
		[EVENT_loss] = on_loss,
		[EVENT_burst] = on_burst },
	.finish = notes_finish,
};
