// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the modules that a pass needs, and feeds them a capture's events. */
#include "replay/replay.h"

#include "base/registry.h"
#include "base/units.h"
#include "replay/tasks.h"

REGISTRY_DECLARE(replay_modules, struct replay_module);

u32 sources_kinds(u32 sources)
{
	u32 kinds = 0;

	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		kinds |= (sources >> kind_info(kind)->source & 1) << kind;
	return kinds;
}

u64 replay_wanted_events(const struct pass *pass)
{
	u64 wanted = 0;

	if (pass->kinds || pass->listener)
		return 0;
	registry_each(replay_modules, slot)
		for (enum event_type type = 0; (*slot)->always && type < EVENT_TYPE_COUNT; type++)
			wanted |= (u64)((*slot)->on[type] != NULL) << type;
	return wanted;
}

static bool module_is_needed(const struct replay *replay, const struct replay_module *module)
{
	return module->always || module->kinds & replay->kinds || module->fields & replay->fields;
}

static void needs_add(struct replay *replay, const struct replay_module *module)
{
	replay->observed |= module->observes;
	replay->kinds |= module->observes;
	replay->fields |= module->observes_fields;
}

/* What one module observes can call for another. */
static void needs_settle(struct replay *replay)
{
	const struct pass *pass = replay->pass;

	replay->kinds = replay->delivered = pass->kinds;
	replay->fields = pass->fields | apart_fields(&replay->analysis->apart);
	if (!pass->unfiltered && pass->kinds)
		vec_each(&replay->analysis->tests, test)
			replay->fields |= test->fields;
	if (pass->listener)
		needs_add(replay, pass->listener);
	for (bool grew = true; grew;) {
		u32 kinds = replay->kinds;
		u64 fields = replay->fields;

		registry_each(replay_modules, slot)
			if (module_is_needed(replay, *slot))
				needs_add(replay, *slot);
		grew = kinds != replay->kinds || fields != replay->fields;
	}
}

static void stage_add(struct replay *replay, const struct replay_module *module)
{
	struct stage *stage = xcalloc(1, MAX(module->state_bytes, sizeof(*stage)));

	*stage = (struct stage){ replay, module, replay->task_bytes };
	replay->task_bytes += (module->task_bytes + 7) & ~(size_t)7;
	vec_push(&replay->stages, stage);
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
		if (module->on[type])
			vec_push(&replay->hooks[type], (struct hook){ module->on[type], stage });
		if (module->on_any)
			vec_push(&replay->hooks[type], (struct hook){ module->on_any, stage });
	}
}

static void stages_start(struct replay *replay)
{
	needs_settle(replay);
	/* A task is described before any module hears of it, and is forgotten after. */
	vec_push(&replay->hooks[EVENT_task], (struct hook){ tasks_describe, replay });
	registry_each(replay_modules, slot)
		if (module_is_needed(replay, *slot))
			stage_add(replay, *slot);
	if (replay->pass->listener)
		stage_add(replay, replay->pass->listener);
	vec_push(&replay->hooks[EVENT_task_end], (struct hook){ tasks_end, replay });
	vec_each(&replay->stages, stage)
		if ((*stage)->module->start)
			(*stage)->module->start(*stage);
}

static void stages_cut(struct replay *replay, u64 at_ns)
{
	replay->now_ns = MAX(replay->now_ns, MIN(at_ns, replay->capture->to_ns));
	tasks_cut(replay);
	vec_each(&replay->stages, stage)
		if ((*stage)->module->cut)
			(*stage)->module->cut(*stage);
}

static void stages_finish(struct replay *replay)
{
	vec_each(&replay->stages, stage)
		if ((*stage)->module->finish)
			(*stage)->module->finish(*stage);
	tasks_release(replay);
	vec_each(&replay->stages, stage)
		free(*stage);
	vec_release(&replay->stages);
	for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++)
		vec_release(&replay->hooks[type]);
	vec_release(&replay->interruptions);
	vec_release(&replay->completions);
}

static inline void event_dispatch(struct replay *replay, const struct event *event)
{
	const struct hook *hook = replay->hooks[event->type].items;
	size_t count = replay->hooks[event->type].count;

	if (!count)
		return;

	struct task *task = tasks_get(replay, event->task);
	struct enricher *enricher = &replay->analysis->enricher;
	struct any_event room;

	if (UNLIKELY(enricher->symbolizer) && event_infos[event->type].stack_columns)
		event = enrich_event(enricher, event, &room);

	for (; count--; hook++)
		hook->handle(hook->self, task, event);
}

/* Returns false at the end of --time. */
static bool events_play(struct replay *replay, const struct batch *batch)
{
	const u64 from_ns = replay->capture->from_ns, to_ns = replay->capture->to_ns;

	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = batch->events[i];

		if (UNLIKELY(event->time_ns >= to_ns))
			return false;
		if (UNLIKELY(event->time_ns < from_ns) && !event_infos[event->type].role)
			continue;
		replay->now_ns = event->time_ns;
		event_dispatch(replay, event);
	}
	return batch->to_ns < to_ns;
}

/* Tasks first, for the others refer to them; then by time, and by place for equal times. */
static int carried_order(const void *a, const void *b)
{
	struct event *const *slot_a = *(struct event *const *const *)a;
	struct event *const *slot_b = *(struct event *const *const *)b;

	return COMPARE((*slot_a)->type != EVENT_task, (*slot_b)->type != EVENT_task)
		       ?: COMPARE((*slot_a)->time_ns, (*slot_b)->time_ns)
				  ?: COMPARE(slot_a, slot_b);
}

static void carried_play(struct replay *replay, const struct batch *batch, u64 resumed_ns)
{
	AUTO_VEC VEC(struct event *const *) order = { 0 };

	/* What came after the stream resumed has been played already. */
	for (size_t i = 0; i < batch->count; i++)
		if (batch->events[i]->time_ns <= resumed_ns &&
		    batch->events[i]->time_ns < replay->capture->to_ns)
			vec_push(&order, &batch->events[i]);
	vec_sort(&order, carried_order);
	replay->carried = true;
	vec_each(&order, slot) {
		replay->now_ns = MAX(replay->now_ns, (**slot)->time_ns);
		event_dispatch(replay, **slot);
	}
	replay->carried = false;
}

/* Returns false if --time ends inside the gap. */
static bool gap_play(struct replay *replay, const struct batch *batch)
{
	struct capture *capture = replay->capture;
	u64 from_ns = MAX(batch->from_ns, replay->floor_ns);
	u64 to_ns = MIN(batch->to_ns, capture->to_ns);

	stages_cut(replay, batch->from_ns);
	capture->gap_ns += to_ns - MIN(from_ns, to_ns);
	replay->floor_ns = MAX(replay->floor_ns, to_ns);
	replay->now_ns = MAX(replay->now_ns, to_ns);
	vec_each(&replay->stages, stage)
		if ((*stage)->module->gap)
			(*stage)->module->gap(*stage, batch->from_ns, batch->to_ns);
	return batch->to_ns < capture->to_ns;
}

void replay_earlier_gap(struct replay *replay, u64 from_ns, u64 to_ns)
{
	replay->in_earlier_gap = true;
	gap_play(replay, &(struct batch){ .type = BATCH_GAP, .from_ns = from_ns, .to_ns = to_ns });
	replay->in_earlier_gap = false;
}

/* A live stream that can never answer the question should say so at once. */
static bool is_hopeless(const struct replay *replay)
{
	const struct pass *pass = replay->pass;

	return replay->analysis->inputs.count == 1 && pass->kinds && !pass->optional &&
	       !replay->delivered;
}

static bool batches_play(struct replay *replay, struct reader *reader, struct error *err)
{
	const struct pass *pass = replay->pass;
	u64 resumed_ns = UINT64_MAX;

	for (bool more = true; more && !replay->analysis->stopped && !is_hopeless(replay);) {
		struct batch batch;

		if (!reader_next(reader, &batch, err))
			return false;
		switch (batch.type) {
		case BATCH_EVENTS:
			more = events_play(replay, &batch);
			break;
		case BATCH_CARRIED:
			carried_play(replay, &batch, resumed_ns);
			break;
		case BATCH_GAP:
			more = gap_play(replay, &batch);
			resumed_ns = batch.to_ns;
			break;
		case BATCH_END:
			replay->capture->read_to_end = true;
			return true;
		}
		progress_show(&replay->analysis->progress, reader_status(reader)->bytes);
		if (pass->pause && !pass->pause(pass->context))
			replay->analysis->stopped = true;
	}
	return true;
}

/* Damage and a missing end are reported wherever they are, but a live stream is not waited for. */
static bool rest_check(struct capture *capture, struct reader *reader, struct error *err)
{
	struct batch end;

	capture->read_to_end = true;
	return reader_skip_rest(reader, err) && reader_next(reader, &end, err);
}

bool replay_run(struct analysis *analysis, struct reader *reader,
		const struct replay_request *request, struct error *err)
{
	struct capture *capture = request->capture;
	struct replay replay = { .analysis = analysis, .pass = request->pass, .capture = capture };

	capture->status = *reader_status(reader);
	capture->from_ns = add_saturating(capture->status.start_ns, request->from_ns);
	capture->to_ns = add_saturating(capture->status.start_ns, request->to_ns);
	replay.floor_ns = capture->from_ns;
	stages_start(&replay);

	bool ok = batches_play(&replay, reader, err);

	if (ok && request->seekable && !capture->read_to_end && !analysis->stopped)
		ok = rest_check(capture, reader, err);
	capture->status = *reader_status(reader);
	capture->to_ns = MIN(capture->to_ns, MAX(capture->status.end_ns, replay.now_ns));
	stages_cut(&replay, capture->to_ns);
	stages_finish(&replay);
	return ok;
}
