// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/excerpt.h"

#include "base/units.h"
#include "format/lookahead.h"
#include "format/open_calls.h"
#include "format/origin.h"
#include "format/reader.h"
#include "format/state_events.h"

/* Of those that reach across the start: one for each CPU and source, in a true capture. */
#define MAX_EARLY_LOSSES 65536

struct excerpt {
	const struct excerpt_options *options;
	struct reader *reader;
	struct writer *writer; /* NULL until the start is reached */
	struct state_events *state; /* until then */
	struct open_calls open_calls; /* likewise */
	struct lookahead lookahead;
	struct event_types late_types;
	struct map known_tasks; /* a set */
	VEC(struct event_loss *) early_losses;
	u64 start_ns, end_ns, now_ns;
	struct loss_totals source_totals, totals;
	u64 damaged_chunks; /* so far, in the source */
	u64 lost; /* events, in the excerpt */
	bool had_gap;
	u64 hidden_from_ns, hidden_to_ns; /* by the gaps since the last carried events */
};

static void loss_write(struct excerpt *excerpt, struct event_loss loss)
{
	u64 until_ns = add_saturating(loss.head.time_ns, loss.duration_ns);

	loss.head.type = EVENT_loss;
	loss.head.time_ns = excerpt->now_ns;
	loss.duration_ns = until_ns - MIN(until_ns, excerpt->now_ns);
	loss.total = *loss_total_of(&excerpt->totals, &loss) += loss.count;
	excerpt->lost += loss.cause == LOSS_DAMAGE ? 0 : loss.count;
	writer_add(excerpt->writer, &loss.head);
}

static void loss_put(struct excerpt *excerpt, const struct event_loss *loss)
{
	if (excerpt->writer)
		loss_write(excerpt, *loss);
	else if (add_saturating(loss->head.time_ns, loss->duration_ns) > excerpt->start_ns &&
		 excerpt->early_losses.count < MAX_EARLY_LOSSES)
		vec_push(&excerpt->early_losses, event_copy(&loss->head));
}

/* An event from beyond the end is written there, with only the part of its span that lies before.
 */
static void overrun_write(struct excerpt *excerpt, struct event *late)
{
	union cell *elapsed = event_elapsed(late);
	const u64 by_ns = late->time_ns - excerpt->end_ns;

	if (!elapsed)
		return;
	elapsed->number -= MIN(by_ns, elapsed->number);
	writer_add(excerpt->writer,
		   MAKE_EVENT(overrun, excerpt->now_ns, late->cpu, late->task, .by_ns = by_ns));
}

void excerpt_put(struct excerpt *excerpt, const struct event *event)
{
	AUTO_NAME struct text *clock = wall_clock_moved(event, excerpt->options->from_ns);
	struct any_event copy;

	if (event_base(event) == EVENT_loss) {
		loss_put(excerpt, EVENT_AS(loss, event));
		return;
	}
	memcpy(&copy, event, event_size(event));
	if (clock)
		((struct event_fact *)&copy)->value = clock;
	if (excerpt->writer) {
		if (event->time_ns >= excerpt->end_ns)
			overrun_write(excerpt, &copy.head);
		copy.head.time_ns = excerpt->now_ns;
		writer_add(excerpt->writer, &copy.head);
		return;
	}
	if (event_info(event)->role)
		state_events_note(excerpt->state, &copy.head);
	open_calls_note(&excerpt->open_calls, &copy.head);
}

static bool task_is_known(void *context, u32 task)
{
	return map_get(&((const struct excerpt *)context)->known_tasks, task);
}

static void event_offer(void *context, const struct event *event)
{
	struct excerpt *excerpt = context;
	const struct excerpt_options *options = excerpt->options;
	struct event_loss loss;

	if (event_base(event) == EVENT_task && !task_is_known(excerpt, event->task))
		map_add(&excerpt->known_tasks, event->task, excerpt);
	else if (event_base(event) == EVENT_task_end)
		map_remove(&excerpt->known_tasks, event->task, NULL);
	/* The source's running total repairs what a gap hid, and shows a repeat for what it is. */
	if (event_base(event) == EVENT_loss) {
		loss = *EVENT_AS(loss, event);
		loss.head.type = EVENT_loss;
		u64 *seen = loss_total_of(&excerpt->source_totals, &loss);

		if (excerpt->had_gap && loss.total)
			loss.count = loss.total - MIN(*seen, loss.total);
		*seen = MAX(*seen, loss.total);
		if (!loss.count && excerpt->had_gap)
			return;
		event = &loss.head;
	}
	if (options->edit)
		options->edit(options->context, excerpt, event);
	else
		excerpt_put(excerpt, event);
}

static void writing_begin(struct excerpt *excerpt)
{
	AUTO_VEC struct event_list list = state_events_list(excerpt->state);
	AUTO_VEC struct event_list entries = open_calls_list(&excerpt->open_calls);

	excerpt->writer =
		writer_new(&(struct writer_options){ excerpt->options->sink, excerpt->start_ns });
	event_list_sort(&list);
	vec_each(&list, event)
		writer_carry(excerpt->writer, *event);
	vec_each(&entries, event)
		writer_carry_once(excerpt->writer, *event);
	vec_each(&excerpt->early_losses, loss)
		loss_write(excerpt, **loss);
}

static void time_reach(struct excerpt *excerpt, u64 time_ns)
{
	if (!excerpt->writer && time_ns >= excerpt->start_ns)
		writing_begin(excerpt);
	excerpt->now_ns = MAX(excerpt->now_ns, MIN(time_ns, excerpt->end_ns));
}

static void events_copy(struct excerpt *excerpt, const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		time_reach(excerpt, batch->events[i]->time_ns);
		if (batch->events[i]->time_ns < excerpt->end_ns)
			event_offer(excerpt, batch->events[i]);
		else if (excerpt->options->looks_ahead)
			lookahead_offer(&excerpt->lookahead, batch->events[i]);
	}
}

static bool rest_search(struct excerpt *excerpt, const struct event_types *types, struct error *err)
{
	reader_want(excerpt->reader, types);
	for (struct batch batch = { 0 }; batch.type != BATCH_END;) {
		if (!reader_next(excerpt->reader, &batch, err))
			return false;
		if (batch.type == BATCH_EVENTS)
			events_copy(excerpt, &batch);
	}
	return true;
}

/* Once writing has begun, an event cannot have its own time, which a span would need. */
static bool carried_is_wanted(const struct excerpt *excerpt, const struct event *event)
{
	if (!excerpt->writer)
		return event->time_ns <= excerpt->start_ns;
	return (event_base(event) == EVENT_task || event_describes(event_info(event))) &&
	       event->time_ns >= excerpt->hidden_from_ns && event->time_ns <= excerpt->hidden_to_ns;
}

/* Tasks first, for the others refer to them. */
static void carried_copy(struct excerpt *excerpt, const struct batch *batch)
{
	if (batch->to_ns > excerpt->start_ns)
		time_reach(excerpt, batch->to_ns);
	for (int tasks = 1; tasks >= 0; tasks--)
		for (size_t i = 0; i < batch->count; i++)
			if ((event_base(batch->events[i]) == EVENT_task) == tasks &&
			    carried_is_wanted(excerpt, batch->events[i]))
				event_offer(excerpt, batch->events[i]);
}

static void damage_write(struct excerpt *excerpt, u64 from_ns, u64 to_ns, u64 chunks)
{
	AUTO_NAME struct text *any = text_from(excerpt->options->names, "any");

	time_reach(excerpt, MAX(from_ns, excerpt->start_ns));
	loss_write(excerpt,
		   (struct event_loss){
			   .head = { .cpu = CPU_NONE, .type = EVENT_loss, .time_ns = from_ns },
			   .source = any,
			   .cause = LOSS_DAMAGE,
			   .count = MAX(chunks, 1),
			   .duration_ns = to_ns - MIN(from_ns, to_ns) });
}

static void gap_copy(struct excerpt *excerpt, const struct batch *batch)
{
	const struct reader_status *status = reader_status(excerpt->reader);

	if (batch->from_ns < excerpt->start_ns && batch->to_ns <= excerpt->start_ns) {
		/* Nothing of the excerpt is hidden, but the state may have changed unseen. */
		excerpt->hidden_to_ns = batch->to_ns;
		return;
	}
	if (!excerpt->hidden_to_ns && batch->from_ns > status->start_ns)
		excerpt->hidden_from_ns = batch->from_ns;
	excerpt->hidden_to_ns = batch->to_ns;
	excerpt->had_gap = true;
	damage_write(excerpt, batch->from_ns, MIN(batch->to_ns, excerpt->end_ns),
		     status->damaged_chunks - excerpt->damaged_chunks);
}

static bool batches_copy(struct excerpt *excerpt, struct error *err)
{
	const struct reader_status *status = reader_status(excerpt->reader);
	struct batch batch = { 0 };

	while (batch.type != BATCH_END && batch.to_ns < excerpt->end_ns) {
		if (!reader_next(excerpt->reader, &batch, err))
			return false;
		if (batch.type == BATCH_EVENTS)
			events_copy(excerpt, &batch);
		else if (batch.type == BATCH_CARRIED)
			carried_copy(excerpt, &batch);
		else if (batch.type == BATCH_GAP)
			gap_copy(excerpt, &batch);
		else if (!status->ended && !excerpt->options->open_ended)
			damage_write(excerpt, batch.to_ns, batch.to_ns, 1);
		excerpt->damaged_chunks = status->damaged_chunks;
		if (batch.to_ns <= excerpt->start_ns)
			continue;
		time_reach(excerpt, batch.to_ns);
		if (!writer_flush(excerpt->writer, excerpt->now_ns, err))
			return false;
	}
	time_reach(excerpt, excerpt->start_ns);
	return (!excerpt->options->looks_ahead ||
		rest_search(excerpt, &excerpt->late_types, err)) &&
	       writer_finish(excerpt->writer, excerpt->now_ns, err);
}

bool excerpt_write(int fd, const struct excerpt_options *options, struct excerpt_totals *totals,
		   struct error *err)
{
	struct reader_options reading = { options->names, options->from_ns, .whole_calls = true };
	struct excerpt excerpt = { options, reader_open(fd, &reading, err) };

	if (!excerpt.reader)
		return false;

	u64 origin_ns = reader_status(excerpt.reader)->start_ns;

	excerpt.now_ns = excerpt.start_ns = add_saturating(origin_ns, options->from_ns);
	excerpt.end_ns = add_saturating(origin_ns, options->to_ns);
	excerpt.state = state_events_new();
	excerpt.lookahead =
		(struct lookahead){ excerpt.end_ns, task_is_known, event_offer, &excerpt };
	excerpt.late_types = lookahead_types();

	bool ok = batches_copy(&excerpt, err);

	if (ok)
		*totals = (struct excerpt_totals){ excerpt.now_ns - excerpt.start_ns,
						   writer_events(excerpt.writer),
						   writer_bytes(excerpt.writer), excerpt.lost };
	if (options->finish)
		options->finish(options->context);
	writer_free(excerpt.writer);
	open_calls_release(&excerpt.open_calls);
	lookahead_release(&excerpt.lookahead);
	map_release(&excerpt.known_tasks);
	state_events_free(excerpt.state);
	vec_each(&excerpt.early_losses, loss)
		event_free(*loss);
	vec_release(&excerpt.early_losses);
	loss_totals_release(&excerpt.source_totals);
	loss_totals_release(&excerpt.totals);
	reader_free(excerpt.reader);
	return ok;
}
