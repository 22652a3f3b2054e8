// SPDX-License-Identifier: GPL-2.0-or-later
/* Feeds a capture's events to the modules: those in the window, and those that reach into it. */
#include "replay/replay.h"

#include "base/units.h"
#include "format/lookahead.h"
#include "format/open_calls.h"
#include "replay/slice_run.h"
#include "replay/stages.h"
#include "replay/tasks.h"

/* Another CPU has mostly decoded them, and they are still in its cache. */
#define FETCH_AHEAD_EVENTS 48

struct playback {
	struct replay replay;
	struct reader *reader;
	struct lookahead lookahead;
	struct event_types wanted, late_types;
	bool past_window, looks_ahead;
	u64 resumed_ns; /* the end of the last gap */
};

static __attribute__((noinline)) void enriched_run(struct replay *replay, const struct event *event)
{
	struct any_event room;

	if (event->type & EVENT_EXTENDED || event_info(event)->stack_columns)
		event = enrich_event(&replay->tables->enricher, event, &room);
	hooks_run(replay, event);
}

static inline __attribute__((always_inline)) void event_dispatch(struct replay *replay,
								 const struct event *event)
{
	if (!replay->hooks[event_base(event)].count)
		return;
	if (UNLIKELY(replay->tables->enricher.symbolizer))
		enriched_run(replay, event);
	else
		hooks_run(replay, event);
}

static void late_play(void *replay, const struct event *event)
{
	event_dispatch(replay, event);
}

static bool task_is_known(void *replay, u32 key)
{
	const struct task *task = replay_find_task(replay, key);

	return task && task->who->known;
}

/* Whether a span that is wanted can have its first event after it has ended. */
static bool wants_late_events(const struct replay *replay)
{
	const struct capture *capture = replay->capture;

	kinds_each(&replay->request->kinds, kind)
		if (replay_delivers(replay, kind) && (kind->properties & PROPERTY_LATE ||
						      capture->coverage[kind->source].threshold_ns))
			return true;
	return replay->request->consumer.reading;
}

static void window_close(struct playback *playback)
{
	struct replay *replay = &playback->replay;

	if (TAKE_LEAVING(playback->past_window, true))
		return;
	playback->looks_ahead |= wants_late_events(replay);
	playback->lookahead =
		(struct lookahead){ replay->capture->to_ns, task_is_known, late_play, replay };
	playback->late_types = lookahead_types();
	reader_want(playback->reader, &playback->late_types);
}

/* A capture that was cut out of a longer one ends with the events that reached back into it. */
static bool ends_excerpt(struct playback *playback, const struct event *event)
{
	if (playback->replay.request->consumer.event)
		return false;
	playback->replay.capture->to_ns = event->time_ns;
	playback->replay.capture->is_excerpt = true;
	playback->looks_ahead = true;
	return true;
}

static bool matters_before_window(const struct event *event)
{
	return event_info(event)->role || event_is_of_call(event_base(event)) ||
	       event_base(event) == EVENT_call_args;
}

/* Returns how many of the events come before the window's end. */
static size_t window_play(struct playback *playback, const struct batch *batch)
{
	struct replay *replay = &playback->replay;
	const u64 from_ns = replay->capture->from_ns, to_ns = replay->capture->to_ns;
	struct event *const *events = batch->events;
	const size_t count = batch->count;

	for (size_t i = 0; i < count; i++) {
		const struct event *event = events[i];

		if (LIKELY(i + FETCH_AHEAD_EVENTS < count))
			__builtin_prefetch(events[i + FETCH_AHEAD_EVENTS]);
		if (UNLIKELY(event->time_ns >= to_ns) ||
		    (UNLIKELY(event->type == EVENT_overrun) && ends_excerpt(playback, event)))
			return i;
		if (UNLIKELY(event->time_ns < from_ns) && !matters_before_window(event))
			continue;
		replay->now_ns = event->time_ns;
		event_dispatch(replay, event);
	}
	return batch->count;
}

static void events_play(struct playback *playback, const struct batch *batch)
{
	size_t played = playback->past_window ? 0 : window_play(playback, batch);

	if (played < batch->count || batch->to_ns >= playback->replay.capture->to_ns)
		window_close(playback);
	for (; played < batch->count && playback->looks_ahead; played++)
		lookahead_offer(&playback->lookahead, batch->events[played]);
}

/* Tasks first, for the others refer to them; then by time, and by place for equal times. */
static int carried_order(const void *a, const void *b)
{
	struct event *const *slot_a = *(struct event *const *const *)a;
	struct event *const *slot_b = *(struct event *const *const *)b;

	return COMPARE(event_base(*slot_a) != EVENT_task, event_base(*slot_b) != EVENT_task)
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

void replay_gap(struct replay *replay, u64 gap_from_ns, u64 gap_to_ns)
{
	struct capture *capture = replay->capture;
	u64 to_ns = MIN(gap_to_ns, capture->to_ns);

	stages_cut(replay, gap_from_ns);
	capture->gap_ns += replay_seen_ns(replay, gap_from_ns, to_ns);
	replay->floor_ns = MAX(replay->floor_ns, to_ns);
	replay->now_ns = MAX(replay->now_ns, to_ns);
}

static void gap_play(struct playback *playback, const struct batch *batch)
{
	struct replay *replay = &playback->replay;

	replay_gap(replay, batch->from_ns, batch->to_ns);
	if (replay->request->slice)
		journal_note_gap(replay, batch->from_ns, batch->to_ns);
	replay_tell_missing(replay,
			    (struct missing){ .cause = MISSING_DAMAGE,
					      .time_ns = batch->from_ns,
					      .duration_ns = batch->to_ns -
							     MIN(batch->from_ns, batch->to_ns) });
	playback->resumed_ns = batch->to_ns;
	if (batch->to_ns >= replay->capture->to_ns)
		window_close(playback);
}

/* A live stream that can never answer the question should say so at once. */
static bool is_hopeless(const struct replay *replay)
{
	kinds_each(&replay->request->kinds, kind)
		if (replay_delivers(replay, kind))
			return false;
	return replay->request->required && replay->capture->sources_known &&
	       replay->capture->offset_bytes < 0 &&
	       replay->now_ns > replay->capture->status.start_ns;
}

static bool type_is_declared(const void *capture, const char *type)
{
	const struct kinds *declared = &((const struct capture *)capture)->declared;
	const struct kind_info *kind = schema_find_kind(declared->schema, type);

	return kind && kinds_have(declared, kind);
}

static u64 unknown_events(const struct playback *playback)
{
	return reader_unknown_events(playback->reader, type_is_declared, playback->replay.capture);
}

/* After each batch. Returns false at the end of a slice that is not the last. */
static bool edges_pass(struct playback *playback, u64 read_bytes)
{
	struct replay *replay = &playback->replay;
	const struct slice_run *run = replay->request->slice;

	if (replay->quiet && read_bytes >= replay->request->quiet_bytes) {
		replay->quiet = false;
		if (run)
			slice_begin(replay, unknown_events(playback));
	}
	if (!run || !run->slice->to_bytes || read_bytes < run->slice->to_bytes)
		return true;
	slice_end(replay, unknown_events(playback));
	return false;
}

static bool batches_play(struct playback *playback, struct error *err)
{
	struct replay *replay = &playback->replay;
	const struct replay_request *request = replay->request;

	while (!*request->stopped && (!playback->past_window || playback->looks_ahead) &&
	       !is_hopeless(replay)) {
		struct batch batch;

		if (!reader_next(playback->reader, &batch, err))
			return false;
		replay->capture->read_to_end = batch.type == BATCH_END;
		if (batch.type == BATCH_END)
			break;
		if (batch.type == BATCH_EVENTS)
			events_play(playback, &batch);
		else if (batch.type == BATCH_CARRIED && !playback->past_window)
			carried_play(replay, &batch, playback->resumed_ns);
		else if (!playback->past_window)
			gap_play(playback, &batch);
		replay->capture->reached_ns = batch.to_ns;
		stages_pause(replay);
		if (request->pause)
			request->pause(request->driver, reader_status(playback->reader)->bytes);
		if (!edges_pass(playback, reader_status(playback->reader)->bytes))
			break;
	}
	return true;
}

static bool rest_check(struct playback *playback, struct error *err)
{
	const struct replay_request *request = playback->replay.request;
	struct batch end;

	if (!request->checks_rest || *request->stopped ||
	    TAKE_LEAVING(playback->replay.capture->read_to_end, true))
		return true;
	return reader_skip_rest(playback->reader, err) && reader_next(playback->reader, &end, err);
}

static void playback_finish(struct playback *playback)
{
	struct replay *replay = &playback->replay;
	struct capture *capture = replay->capture;

	capture->status = *reader_status(playback->reader);
	capture->to_ns = MIN(capture->to_ns, MAX(capture->status.end_ns, replay->now_ns));
	capture->unknown_events = unknown_events(playback);
	if (capture->read_to_end)
		capture->length_ns = capture->status.end_ns - capture->status.start_ns;
	stages_cut(replay, capture->to_ns);
	if (capture_is_cut(capture))
		replay_tell_missing(replay, (struct missing){ .cause = MISSING_END,
							      .time_ns = capture->status.end_ns });
	stages_finish(replay);
	if (replay->request->slice && !replay->request->slice->slice->to_bytes)
		slice_end(replay, capture->unknown_events);
	lookahead_release(&playback->lookahead);
	capture->replay = NULL;
}

static bool reader_start(struct playback *playback, int fd, struct reader_options options,
			 struct error *err)
{
	const struct replay_request *request = playback->replay.request;
	const struct replay_consumer *consumer = &request->consumer;

	/* A request for nothing but the facts of a capture needs few of its chunks. */
	if (!consumer->span && !consumer->reading && !consumer->missing && !consumer->thread &&
	    !consumer->event) {
		playback->wanted = stages_basic_events();
		options.wanted = &playback->wanted;
	}
	options.names = &playback->replay.tables->vocabulary.pool;
	/* A segment carries each thread's last switch, and a derived span can be older than that.
	 */
	options.skip_before_ns = kinds_any(request->kinds, PROPERTY_DERIVED) ? 0 : request->from_ns;
	options.whole_calls =
		kinds_any(request->kinds, PROPERTY_NESTS) || request->fields.has[FIELD_parent];
	options.defined = consumer->stack;
	options.context = consumer->context;
	playback->reader = reader_open(fd, &options, err);
	return playback->reader;
}

bool replay_run(struct replay_tables *tables, const struct replay_request *request, int fd,
		struct reader_options reading, struct capture *capture, struct error *err)
{
	struct playback playback = {
		.replay = { .tables = tables, .request = request, .capture = capture },
		.resumed_ns = UINT64_MAX,
	};

	capture->vocabulary = &tables->vocabulary;
	capture->sources = ~0U;
	if (!reader_start(&playback, fd, reading, err))
		return false;
	capture->replay = &playback.replay;
	capture->status = *reader_status(playback.reader);
	capture->from_ns = add_saturating(capture->status.start_ns, request->from_ns);
	capture->to_ns = add_saturating(capture->status.start_ns, request->to_ns);
	playback.replay.floor_ns = capture->from_ns;
	playback.replay.resumed_ns = reading.start ? reading.start->last.to_ns : 0;
	playback.replay.quiet = request->quiet_bytes;
	stages_start(&playback.replay);

	bool ok = batches_play(&playback, err) && rest_check(&playback, err);

	playback_finish(&playback);
	ok = ok && (!capture->read_to_end || !capture->status.followed ||
		    reader_leave(playback.reader, err));
	reader_free(playback.reader);
	return ok;
}

void tables_release(struct replay_tables *tables)
{
	functions_release(&tables->functions);
	enricher_release(&tables->enricher);
	vocabulary_release(&tables->vocabulary);
}
