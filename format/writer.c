// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides where chunks and segments end. */
#include "format/writer.h"

#include <assert.h>
#include <sys/random.h>

#include "base/file.h"
#include "base/units.h"
#include "format/definitions.h"
#include "format/origin.h"
#include "format/packer.h"
#include "format/state_events.h"

#define DEFAULT_CHUNK_EVENTS 32768
#define DEFAULT_SEGMENT_EVENTS (1U << 20)
/* A seek replays its segment from the start, so one that was cheap to open ends sooner. */
#define SHORT_SEGMENT_EVENTS (1U << 18)
#define EVENTS_PER_REPEAT 64
#define DEFAULT_SEGMENT_NS (10 * NS_PER_S)
#define CHUNK_DEFINITION_BYTES (1U << 20)
#define SEGMENT_NEW_WEIGHT (12U << 20)
/* Carried events stop here, which leaves the rest of the segment within the readers' limit. */
#define CARRIED_MAX_WEIGHT (SEGMENT_MAX_WEIGHT / 2)

struct writer {
	struct writer_options options;
	struct defined defined;
	struct draft *draft;
	struct block_parts open; /* what no draft has taken yet */
	u32 open_events;
	struct state_events *state; /* as of the last draft that has come back */
	struct packer *packer;
	struct chunk_header next; /* from_ns is the watermark */
	struct event_place last;
	u64 events, position;
	u64 chunks, last_single_chunk;
	bool in_segment, is_finished;
	u64 segment_first_event, segment_end_ns;
	VEC(struct event *) carried_once; /* given to writer_carry(), but no state events */
	size_t carried_count;
	size_t segment_end_weight;
};

bool writer_sink_fd(void *context, const void *data, size_t size_bytes, bool opens_segment UNUSED,
		    struct error *err)
{
	return fd_write_all(*(int *)context, data, size_bytes) ||
	       fail_errno(err, "cannot write the capture");
}

struct writer *writer_new(const struct writer_options *options)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));
	struct writer_options *own = &writer->options;

	*own = *options;
	own->chunk_events = MIN(own->chunk_events ?: DEFAULT_CHUNK_EVENTS, DEFAULT_CHUNK_EVENTS);
	own->segment_events = own->segment_events ?: DEFAULT_SEGMENT_EVENTS;
	own->segment_ns = own->segment_ns ?: DEFAULT_SEGMENT_NS;
	/* Early in a boot the kernel has no entropy yet, and the id need only differ from others.
	 */
	if (!own->capture_id && getrandom(&own->capture_id, sizeof(u64), GRND_NONBLOCK) < 0)
		own->capture_id = hash_mix(clock_now_ns(), (u64)getpid());
	writer->state = state_events_new();
	writer->packer = packer_new(own->sink, own->threads, own->max_bytes);
	writer->draft = xcalloc(1, sizeof(*writer->draft));
	writer->last.time_ns = own->start_ns;
	writer->next = (struct chunk_header){
		.version = FORMAT_VERSION,
		.capture_id = own->capture_id,
		.start_ns = own->start_ns,
		.from_ns = own->start_ns,
	};
	return writer;
}

static void carried_once_release(struct writer *writer)
{
	vec_each(&writer->carried_once, event)
		event_free(*event);
	vec_release(&writer->carried_once);
}

/* Returns whether there was one. */
static bool draft_take_back(struct writer *writer, bool wait)
{
	struct draft *draft = packer_take(writer->packer, wait);

	if (!draft)
		return false;
	for (size_t at = 0;
	     draft->header.type == CHUNK_EVENTS && at < draft->state_changes.count;) {
		const struct event *event = (const void *)(draft->state_changes.items + at);

		state_events_note(writer->state, event);
		at += event_size(event);
	}
	draft_free(draft);
	return true;
}

static void drafts_take_back(struct writer *writer, bool wait)
{
	while (draft_take_back(writer, wait))
		continue;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	carried_once_release(writer);
	drafts_take_back(writer, true);
	packer_free(writer->packer);
	draft_free(writer->draft);
	vec_each(&writer->open, part)
		block_discard(part->block);
	vec_release(&writer->open);
	state_events_free(writer->state);
	defined_release(&writer->defined);
	free(writer);
}

/* At the last place. */
static void chunk_close(struct writer *writer, enum chunk_type type)
{
	struct draft *draft = TAKE_LEAVING(writer->draft, xcalloc(1, sizeof(*draft)));
	struct chunk_header *next = &writer->next;

	if (type == CHUNK_EVENTS)
		writer->open_events -= draft_take_blocks(draft, &writer->open, writer->last);
	next->type = type;
	next->events = draft->header.events;
	next->to_ns = type == CHUNK_EVENTS ? writer->last.time_ns : next->from_ns;
	draft->header = *next;
	draft->definitions = TAKE_LEAVING(writer->defined.pending, (struct buffer){ 0 });
	/* Growing by steps would copy them several times. */
	vec_reserve(&writer->draft->singles, draft->singles.count);
	vec_reserve(&writer->draft->copies, draft->copies.count);
	drafts_take_back(writer, false);
	if (packer_is_full(writer->packer))
		draft_take_back(writer, true);
	packer_give(writer->packer, draft);
	writer->chunks++;
	next->sequence++;
	next->flags = 0;
	next->from_ns = next->to_ns;
}

static bool draft_is_full(const struct writer *writer, u32 further_events)
{
	return writer->draft->header.events + further_events >= writer->options.chunk_events ||
	       draft_is_crowded(writer->draft) ||
	       writer->defined.pending.count >= CHUNK_DEFINITION_BYTES ||
	       writer->defined.weight >= writer->segment_end_weight;
}

static void single_add(struct writer *writer, const struct event *event)
{
	event_visit_names(event, defined_visit, &writer->defined);
	draft_add(writer->draft, event, writer->position);
}

/* No event of @block comes before the last place, so a chunk can close half-way. */
static void block_names_define(struct writer *writer, const struct event_block *block)
{
	vec_each(&block->names, name) {
		if (UNLIKELY(writer->defined.pending.count >= CHUNK_DEFINITION_BYTES))
			chunk_close(writer, CHUNK_EVENTS);
		defined_need(&writer->defined, *name);
	}
}

static void carried_add(struct writer *writer)
{
	AUTO_VEC struct event_list carried = state_events_list(writer->state);

	if (!writer->next.sequence && writer->carried_once.count) {
		vec_each(&writer->carried_once, event)
			vec_push(&carried, *event);
		event_list_sort(&carried);
	}
	for (size_t i = 0; i < carried.count && writer->defined.weight < CARRIED_MAX_WEIGHT; i++) {
		if (draft_is_full(writer, 0))
			chunk_close(writer, CHUNK_CARRIED);
		single_add(writer, carried.items[i]);
	}
	chunk_close(writer, CHUNK_CARRIED);
	carried_once_release(writer);
	writer->carried_count = carried.count;
}

/* It waits for the last segment's chunks, which tell the state and still use the names' ids. */
static void segment_open(struct writer *writer)
{
	drafts_take_back(writer, true);
	defined_release(&writer->defined);
	writer->next.segment += writer->next.sequence > 0;
	writer->next.flags = CHUNK_OPENS_SEGMENT;
	writer->segment_end_weight = SIZE_MAX;
	carried_add(writer);
	writer->in_segment = true;
	writer->segment_first_event = writer->events - writer->open_events;
	writer->segment_end_ns = writer->next.from_ns + writer->options.segment_ns;
	writer->segment_end_weight = writer->defined.weight + SEGMENT_NEW_WEIGHT;
	for (size_t i = 0; i < writer->open.count; i++)
		block_names_define(writer, writer->open.items[i].block);
}

static void events_close(struct writer *writer)
{
	u64 repeats = writer->carried_count + writer->defined.names.count;
	u64 max_events = MAX(SHORT_SEGMENT_EVENTS, EVENTS_PER_REPEAT * repeats);

	chunk_close(writer, CHUNK_EVENTS);
	max_events = MIN(max_events, writer->options.segment_events);
	writer->in_segment =
		writer->events - writer->open_events - writer->segment_first_event < max_events &&
		writer->last.time_ns < writer->segment_end_ns &&
		writer->defined.weight < writer->segment_end_weight;
}

void writer_carry(struct writer *writer, const struct event *event)
{
	assert(!writer->next.sequence && writer->options.start_ns >= event->time_ns);
	if (event_info(event)->role)
		state_events_note(writer->state, event);
}

void writer_carry_once(struct writer *writer, const struct event *event)
{
	assert(!writer->next.sequence && writer->options.start_ns >= event->time_ns);
	vec_push(&writer->carried_once, event_copy(event));
}

static void place_reach(struct writer *writer, struct event_place place)
{
	assert(place.time_ns >= writer->last.time_ns);
	if (UNLIKELY(!writer->in_segment))
		segment_open(writer);
	writer->last = place;
	writer->is_finished = false;
}

void writer_add(struct writer *writer, const struct event *event)
{
	place_reach(writer, (struct event_place){ event->time_ns, writer->position });
	single_add(writer, event);
	writer->last_single_chunk = writer->chunks;
	writer->events++;
	if (UNLIKELY(draft_is_full(writer, writer->open_events)))
		events_close(writer);
}

void writer_add_block(struct writer *writer, struct event_block *block)
{
	place_reach(writer, (struct event_place){ block_first_ns(block), block->position });
	block_names_define(writer, block);
	vec_push(&writer->open,
		 (struct block_part){ block, block->events, block->events + block->size_bytes,
				      block->count });
	writer->events += block->count;
	writer->open_events += block->count;
	if (draft_is_full(writer, writer->open_events))
		events_close(writer);
}

void writer_set_position(struct writer *writer, u64 position)
{
	writer->position = position;
}

bool writer_flush(struct writer *writer, u64 watermark_ns, struct error *err)
{
	const struct event_place end = watermark_ns > writer->last.time_ns
					       ? (struct event_place){ watermark_ns, 0 }
					       : writer->last;

	if (writer->draft->header.events || end.time_ns > writer->next.from_ns ||
	    !writer->next.sequence) {
		place_reach(writer, end);
		events_close(writer);
	}
	return packer_check(writer->packer, err);
}

bool writer_finish(struct writer *writer, u64 end_ns, struct error *err)
{
	if (!writer_flush(writer, end_ns, err))
		return false;
	chunk_close(writer, CHUNK_END);
	drafts_take_back(writer, true);
	writer->is_finished = true;
	return packer_check(writer->packer, err);
}

void writer_restart(struct writer *writer)
{
	struct state_events *earlier = TAKE_LEAVING(writer->state, state_events_new());
	AUTO_VEC struct event_list held = state_events_list(earlier);
	struct chunk_header *next = &writer->next;

	vec_each(&held, event) {
		AUTO_NAME struct text *clock =
			wall_clock_moved(*event, next->from_ns - next->start_ns);
		struct any_event copy;

		memcpy(&copy, *event, event_size(*event));
		if (clock)
			((struct event_fact *)&copy)->value = clock;
		/* The earlier capture has the count, but the time in doubt may reach into this
		 * one. */
		if (copy.head.type == EVENT_loss)
			((struct event_loss *)&copy)->count = ((struct event_loss *)&copy)->total =
				0;
		state_events_note(writer->state, &copy.head);
	}
	state_events_free(earlier);
	next->capture_id = hash_mix(next->capture_id, next->sequence);
	next->sequence = next->segment = 0;
	writer->options.start_ns = next->start_ns = next->from_ns;
	writer->in_segment = false;
}

u64 writer_last_chunk(const struct writer *writer)
{
	return writer->last_single_chunk;
}

u64 writer_events(const struct writer *writer)
{
	return writer->events - (writer->is_finished ? writer->open_events : 0);
}

u64 writer_bytes(const struct writer *writer)
{
	return packer_bytes(writer->packer);
}
