// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/output/pipeline.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "base/merge.h"
#include "base/units.h"
#include "format/origin.h"
#include "record/console.h"
#include "record/naming/naming.h"

/* With the drain's own delay, a chunk closes within a second of its first event. */
#define FLUSH_NS (500 * NS_PER_MS)
#define HURRY_LAG_NS (700 * NS_PER_MS)
/* A round of draining. Answers for stacks that are much further on would be forgotten again. */
#define FORESIGHT_NS (100 * NS_PER_MS)

struct written_loss {
	u64 chunk, count;
};

struct pipeline {
	struct pipeline_options options;
	struct writer *writer;
	struct judge *judge; /* or NULL */
	struct naming naming;
	/* Of blocks, whose ranks are even, and of batches. Of equal times, a block's comes first.
	 */
	struct merge merge;
	u32 batches_taken;
	u64 next_position;
	size_t record_bytes;
	struct observers observers[EVENT_TYPE_COUNT];
	struct loss_totals losses;
	u64 file_start_ns, earlier_bytes; /* of the capture being written, and of those before it */
	u64 reached_ns, flushed_ns, flushed_events;
	size_t naming_notes_told;
	u64 late_count;
	VEC(struct written_loss) loss_log; /* only with --max-size */
	bool told_of_size;

	pthread_t thread;
	bool running, failed;
	struct error failure;
	atomic_uint_least64_t events, lost[LOSS_CAUSE_COUNT];
};

struct names *pipeline_names(const struct pipeline *pipeline)
{
	return pipeline->options.names;
}

struct naming *pipeline_naming(struct pipeline *pipeline)
{
	return &pipeline->naming;
}

size_t pipeline_record_bytes(const struct pipeline *pipeline)
{
	return pipeline->record_bytes;
}

static inline void event_write(void *context, const struct event *event)
{
	struct pipeline *pipeline = context;

	if (UNLIKELY(event->time_ns < pipeline->options.writer.start_ns))
		return writer_carry(pipeline->writer, event);
	writer_add(pipeline->writer, event);
	if (UNLIKELY(event->type == EVENT_loss) && pipeline->options.writer.max_bytes)
		vec_push(&pipeline->loss_log,
			 (struct written_loss){ writer_last_chunk(pipeline->writer),
						EVENT_AS(loss, event)->count });
}

void pipeline_emit(struct pipeline *pipeline, const struct event *event)
{
	if (UNLIKELY(pipeline->judge))
		judge_add(pipeline->judge, event);
	else
		event_write(pipeline, event);
}

void pipeline_enclose(struct pipeline *pipeline, const struct event *moment,
		      const struct event_info *info)
{
	if (pipeline->judge)
		judge_enclose(pipeline->judge, moment, info);
}

static bool loss_observe(void *context UNUSED, struct pipeline *pipeline, struct event *event)
{
	struct event_loss *loss = (struct event_loss *)event;
	u64 start_ns = pipeline->options.writer.start_ns;

	loss->total = *loss_total_of(&pipeline->losses, loss) += loss->count;
	pipeline->lost[loss->cause] += loss->count;
	/* Of those that began before the capture, as on several CPUs, only the last is carried. */
	if (event->time_ns < start_ns) {
		loss->count = loss->total;
		loss->duration_ns = MAX(loss->duration_ns, start_ns - event->time_ns);
	}
	return true;
}

/* The kernel could only write it into the ring of the CPU that found the thread. */
static bool found_observe(void *context UNUSED, struct pipeline *pipeline UNUSED,
			  struct event *event)
{
	event->cpu = (u16)EVENT_AS(thread_found, event)->thread_cpu;
	return true;
}

static void late_report(struct pipeline *pipeline)
{
	AUTO_NAME struct text *source = text_from(pipeline->options.names, "any");
	struct event *loss =
		MAKE_EVENT(loss, pipeline->reached_ns, CPU_NONE, 0, .source = source,
			   .cause = LOSS_LATE, .count = TAKE_LEAVING(pipeline->late_count, 0));

	loss_observe(NULL, pipeline, loss);
	pipeline_emit(pipeline, loss);
}

static void time_reach(struct pipeline *pipeline, u64 time_ns)
{
	if (UNLIKELY(pipeline->late_count))
		late_report(pipeline);
	pipeline->reached_ns = MAX(pipeline->reached_ns, time_ns);
}

static void record_process(struct pipeline *pipeline, struct placed_record *record, u16 cpu)
{
	struct event *event = &record->event;
	bool kept = true;

	pipeline->record_bytes = event->words * 8UL;
	event->cpu = cpu;
	naming_apply(&pipeline->naming, event, pipeline->record_bytes, record->named_cells);
	vec_each(&pipeline->observers[event->type], observer)
		kept = kept && observer->observe(observer->context, pipeline, event);
	if (kept)
		pipeline_emit(pipeline, event);
	event_drop(event);
}

static struct placed_record *batch_next(const struct ring_batch *batch)
{
	return (struct placed_record *)(batch->records + batch->read_bytes);
}

/* Takes the batch's first record, and those after it that are earlier than @limit_ns. */
static void batch_process(struct pipeline *pipeline, struct ring_batch *batch, u64 limit_ns)
{
	do {
		struct placed_record *record = batch_next(batch);
		const struct event *event = &record->event;

		assert(event->type < EVENT_TYPE_COUNT);
		batch->read_bytes += placed_record_bytes(record);
		if (UNLIKELY(event->time_ns < pipeline->reached_ns)) {
			pipeline->late_count++;
			continue;
		}
		time_reach(pipeline, event->time_ns);
		writer_set_position(pipeline->writer, batch->position + record->offset);
		record_process(pipeline, record, batch->cpu);
	} while (batch->read_bytes < batch->size_bytes &&
		 batch_next(batch)->event.time_ns < limit_ns);
}

static void batch_return(struct pipeline *pipeline, struct ring_batch *batch)
{
	name_list_drop(&batch->names);
	drain_return(pipeline->options.drain, batch);
}

static void batch_take(struct pipeline *pipeline, struct ring_batch *batch)
{
	struct event_block *block = TAKE(batch->block);
	const u32 rank = 2 * pipeline->batches_taken++;

	name_list_hold(&batch->names);
	batch->position = pipeline->next_position++;
	if (block) {
		block->position = batch->position;
		pipeline->next_position += block->size_bytes;
		name_list_hold(&block->names);
		vec_push(&pipeline->merge,
			 (struct merge_head){ block_first_ns(block), rank, block });
	}
	if (batch->size_bytes)
		vec_push(&pipeline->merge,
			 (struct merge_head){ batch_next(batch)->event.time_ns, rank + 1, batch });
	else
		batch_return(pipeline, batch);
}

static bool head_is_block(const struct merge_head *head)
{
	return head->rank % 2 == 0;
}

/* Has the new stacks of the batches that start before @until_ns unwound together. */
static void batches_foresee(struct pipeline *pipeline, u64 until_ns)
{
	vec_each(&pipeline->merge, head) {
		struct ring_batch *batch = head->stream;

		if (head_is_block(head) || head->time >= until_ns ||
		    TAKE_LEAVING(batch->is_foreseen, true))
			continue;
		for (u32 at = 0; at < batch->size_bytes;) {
			const struct placed_record *record = (const void *)(batch->records + at);

			naming_expect(&pipeline->naming, &record->event, record->named_cells);
			at += placed_record_bytes(record);
		}
	}
	userstacks_prepare(pipeline->options.userstacks);
}

static void head_process(struct pipeline *pipeline, u64 watermark_ns)
{
	struct merge *merge = &pipeline->merge;

	if (head_is_block(merge->items)) {
		struct event_block *block = merge->items[0].stream;

		time_reach(pipeline, merge->items[0].time);
		drain_credit(pipeline->options.drain, block->size_bytes);
		writer_add_block(pipeline->writer, block);
		return merge_drop(merge);
	}

	struct ring_batch *batch = merge->items[0].stream;
	const u64 limit_ns = merge_limit(merge);

	if (!batch->is_foreseen)
		batches_foresee(pipeline, merge->items[0].time + FORESIGHT_NS);
	batch_process(pipeline, batch, MIN(limit_ns, watermark_ns));
	if (batch->read_bytes < batch->size_bytes)
		return merge_advance(merge, batch_next(batch)->event.time_ns);
	batch_return(pipeline, batch);
	merge_drop(merge);
}

static void drained_process(struct pipeline *pipeline, struct drained *drained)
{
	struct merge *merge = &pipeline->merge;

	vec_each(&drained->batches, batch)
		batch_take(pipeline, *batch);
	vec_release(&drained->batches);
	merge_start(merge);
	while (merge->count && merge->items[0].time < drained->watermark_ns) {
		naming_teach_wanted(&pipeline->naming);
		head_process(pipeline, drained->watermark_ns);
	}
	time_reach(pipeline, drained->watermark_ns);
	writer_set_position(pipeline->writer, 0);
}

static bool is_crowded(void *context)
{
	return drain_is_crowded(((const struct pipeline *)context)->options.drain);
}

static bool is_full(void *context)
{
	return drain_is_full(((const struct pipeline *)context)->options.drain);
}

/* The fact has them all, since a later one replaces it. */
static void naming_notes_tell(struct pipeline *pipeline)
{
	const struct strings *notes = userstacks_notes(pipeline->options.userstacks);
	AUTO_BUFFER struct buffer all = { 0 };

	if (pipeline->naming_notes_told == notes->count)
		return;
	while (pipeline->naming_notes_told < notes->count)
		console_say(pipeline->options.console, "%s",
			    notes->items[pipeline->naming_notes_told++]);
	vec_each(notes, note)
		buffer_printf(&all, "%s%s", all.count ? " " : "", *note);

	AUTO_NAME struct text *key = text_from(pipeline->options.names, "missing_names"),
			      *value = text_from(pipeline->options.names, buffer_string(&all));

	pipeline_emit(pipeline, MAKE_EVENT(fact, pipeline->reached_ns, CPU_NONE, 0, .key = key,
					   .value = value));
}

static bool is_behind(void *context, u64 time_ns)
{
	const struct pipeline *pipeline = context;

	return drain_is_crowded(pipeline->options.drain) || clock_now_ns() > time_ns + HURRY_LAG_NS;
}

static bool rotation_is_due(const struct pipeline *pipeline, u64 watermark_ns)
{
	const struct pipeline_options *options = &pipeline->options;

	return watermark_ns > pipeline->file_start_ns &&
	       (watermark_ns - pipeline->file_start_ns >= (options->rotate_ns ?: UINT64_MAX) ||
		writer_bytes(pipeline->writer) - pipeline->earlier_bytes >=
			(options->rotate_bytes ?: UINT64_MAX));
}

static void rotate(struct pipeline *pipeline, u64 watermark_ns)
{
	u64 size_bytes = writer_bytes(pipeline->writer) - pipeline->earlier_bytes;
	u64 limit_bytes = pipeline->options.rotate_bytes;

	if (limit_bytes && size_bytes > limit_bytes + limit_bytes / 2 &&
	    !TAKE_LEAVING(pipeline->told_of_size, true))
		console_say(
			pipeline->options.console,
			"a file came to %s, well over --rotate-size: each must describe all tasks, and hold at least a moment's events",
			size_format(size_bytes).text);
	writer_restart(pipeline->writer);
	loss_totals_release(&pipeline->losses);
	pipeline->file_start_ns = watermark_ns;
	pipeline->earlier_bytes = writer_bytes(pipeline->writer);
}

/* The time before which the writer has all that it will get. */
static u64 written_until(struct pipeline *pipeline, const struct drained *drained)
{
	if (!pipeline->judge)
		return drained->watermark_ns;
	if (!drained->last)
		return judge_advance(pipeline->judge, drained->watermark_ns);
	judge_finish(pipeline->judge, drained->watermark_ns);
	return drained->watermark_ns;
}

static bool flush_is_due(const struct pipeline *pipeline, u64 watermark_ns)
{
	const bool is_quiet = pipeline->options.quiet_flush_ns &&
			      writer_events(pipeline->writer) == pipeline->flushed_events &&
			      pipeline->flushed_ns >= pipeline->file_start_ns;

	return watermark_ns >=
	       pipeline->flushed_ns + (is_quiet ? pipeline->options.quiet_flush_ns : FLUSH_NS);
}

static void output_advance(struct pipeline *pipeline, const struct drained *drained)
{
	u64 watermark_ns = written_until(pipeline, drained);
	bool ends = drained->last || rotation_is_due(pipeline, watermark_ns);

	if (pipeline->failed || (!ends && !flush_is_due(pipeline, watermark_ns)))
		return;
	pipeline->flushed_ns = watermark_ns;
	pipeline->flushed_events = writer_events(pipeline->writer);
	pipeline->failed = ends ? !writer_finish(pipeline->writer, watermark_ns, &pipeline->failure)
				: !writer_flush(pipeline->writer, watermark_ns, &pipeline->failure);
	if (ends && !drained->last)
		rotate(pipeline, watermark_ns);
	if (pipeline->failed)
		eventfd_write(pipeline->options.failed_fd, 1);
}

static void triage_start(struct pipeline *pipeline)
{
	struct triage triage = {
		.from_ns = pipeline->options.writer.start_ns,
		.round_begin = known_names_round_begin,
		.name_find = known_names_find,
		.context = pipeline->naming.known,
	};

	for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++) {
		const struct event_info *info = &event_infos[type];

		if (pipeline->judge || pipeline->observers[type].count)
			triage.needs[type] = NEEDS_PIPELINE;
		else if (info->text_columns | info->stack_columns)
			triage.needs[type] = NEEDS_NAMES;
	}
	drain_set_triage(pipeline->options.drain, &triage);
}

static void *pipeline_run(void *argument)
{
	struct pipeline *pipeline = argument;
	const struct pipeline_options *options = &pipeline->options;

	pthread_setname_np(pthread_self(), "krec-order");
	naming_init(&pipeline->naming, options->names, options->userstacks,
		    kallsyms_once_get(options->kallsyms));
	pipeline->naming.is_behind = is_behind;
	pipeline->naming.context = pipeline;
	userstacks_heed(options->userstacks, (struct pressure){ is_crowded, pipeline, is_full });
	triage_start(pipeline);
	for (bool last = false; !last;) {
		struct drained drained = drain_take(options->drain);

		drained_process(pipeline, &drained);
		naming_advance(&pipeline->naming, drained.watermark_ns);
		for (char *warning; (warning = naming_next_warning(&pipeline->naming));
		     free(warning))
			console_say(options->console, "%s", warning);
		naming_notes_tell(pipeline);
		output_advance(pipeline, &drained);
		pipeline->events = writer_events(pipeline->writer);
		last = drained.last;
	}
	return NULL;
}

struct pipeline *pipeline_start(const struct pipeline_options *options, struct error *err)
{
	struct pipeline *pipeline = xcalloc(1, sizeof(*pipeline));

	pipeline->options = *options;
	pipeline->writer = writer_new(&options->writer);
	if (options->judging.filter || options->judging.trigger)
		pipeline->judge = judge_new(&options->judging, options->writer.start_ns,
					    event_write, pipeline);
	pipeline->file_start_ns = options->writer.start_ns;
	/* So that the first chunk closes as soon as all that came before the start is in. */
	pipeline->flushed_ns = options->writer.start_ns - MIN(options->writer.start_ns, FLUSH_NS);
	vec_push(&pipeline->observers[EVENT_loss], (struct observer){ EVENT_loss, loss_observe });
	vec_push(&pipeline->observers[EVENT_thread_found],
		 (struct observer){ EVENT_thread_found, found_observe });
	vec_each(options->observers, observer)
		vec_push(&pipeline->observers[observer->type], *observer);
	pipeline->running = !pthread_create(&pipeline->thread, NULL, pipeline_run, pipeline);
	if (pipeline->running)
		return pipeline;
	error_set(err, ERR_FAILED, "cannot start a thread; is there a limit on processes?");
	pipeline_free(pipeline);
	return NULL;
}

bool pipeline_finish(struct pipeline *pipeline, struct error *err)
{
	if (TAKE_LEAVING(pipeline->running, false))
		pthread_join(pipeline->thread, NULL);
	if (pipeline->failed)
		*err = pipeline->failure;
	return !pipeline->failed;
}

void pipeline_free(struct pipeline *pipeline)
{
	struct error reported_earlier;

	if (!pipeline)
		return;
	pipeline_finish(pipeline, &reported_earlier);
	judge_free(pipeline->judge);
	writer_free(pipeline->writer);
	naming_release(&pipeline->naming);
	vec_each(&pipeline->merge, head)
		head_is_block(head) ? block_discard(head->stream)
				    : batch_return(pipeline, head->stream);
	vec_release(&pipeline->merge);
	loss_totals_release(&pipeline->losses);
	vec_release(&pipeline->loss_log);
	for (unsigned type = 0; type < EVENT_TYPE_COUNT; type++)
		vec_release(&pipeline->observers[type]);
	free(pipeline);
}

struct pipeline_totals pipeline_totals(const struct pipeline *pipeline)
{
	struct pipeline_totals totals = {
		.events = pipeline->events,
		.bytes = writer_bytes(pipeline->writer),
		.lost_in_rings = pipeline->lost[LOSS_RING],
		.shed = pipeline->lost[LOSS_SHED],
		.triggers = pipeline->judge ? judge_triggers(pipeline->judge)
					    : (struct trigger_totals){ 0 },
	};

	for (unsigned cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
		totals.lost += pipeline->lost[cause];
	return totals;
}

struct pipeline_totals pipeline_totals_until(const struct pipeline *pipeline, u64 chunks)
{
	struct pipeline_totals totals = pipeline_totals(pipeline);

	vec_each(&pipeline->loss_log, loss)
		totals.lost -= loss->chunk >= chunks ? loss->count : 0;
	return totals;
}
