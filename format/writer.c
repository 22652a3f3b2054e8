// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides where chunks and segments end. */
#include "format/writer.h"

#include <assert.h>
#include <sys/random.h>

#include "base/file.h"
#include "base/units.h"
#include "format/encoder.h"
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
	struct encoder encoder;
	struct state_events *state;
	struct packer *packer;
	struct chunk_header next; /* from_ns is the watermark */
	u64 events, last_ns;
	bool in_segment;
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
	writer->packer = packer_new(own->sink, own->background, own->max_bytes);
	writer->last_ns = own->start_ns;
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

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	carried_once_release(writer);
	packer_free(writer->packer);
	state_events_free(writer->state);
	encoder_release(&writer->encoder);
	free(writer);
}

static void chunk_close(struct writer *writer, enum chunk_type type, u64 to_ns)
{
	struct chunk_header *header = &writer->next;
	struct payload payload = { 0 };

	header->type = type;
	header->events = writer->encoder.events;
	header->to_ns = to_ns;
	if (type != CHUNK_END)
		encoder_close(&writer->encoder, header->flags & CHUNK_OPENS_SEGMENT, &payload);
	packer_give(writer->packer, header, payload);
	header->sequence++;
	header->flags = 0;
	header->from_ns = writer->last_ns = to_ns;
	writer->encoder.base_ns = type == CHUNK_CARRIED ? 0 : to_ns;
}

static bool chunk_full(const struct writer *writer)
{
	return writer->encoder.events >= writer->options.chunk_events ||
	       encoder_is_crowded(&writer->encoder) ||
	       writer->encoder.defined.pending.count >= CHUNK_DEFINITION_BYTES ||
	       writer->encoder.defined.weight >= writer->segment_end_weight;
}

static void segment_open(struct writer *writer)
{
	AUTO_VEC struct event_list carried = state_events_list(writer->state);
	struct encoder *encoder = &writer->encoder;
	u64 now_ns = writer->next.from_ns;

	if (!writer->next.sequence && writer->carried_once.count) {
		vec_each(&writer->carried_once, event)
			vec_push(&carried, *event);
		event_list_sort(&carried);
	}
	defined_release(&encoder->defined);
	writer->next.segment += writer->next.sequence > 0;
	writer->next.flags = CHUNK_OPENS_SEGMENT;
	writer->segment_end_weight = SIZE_MAX;
	encoder->base_ns = 0;
	for (size_t i = 0; i < carried.count && encoder->defined.weight < CARRIED_MAX_WEIGHT; i++) {
		if (chunk_full(writer))
			chunk_close(writer, CHUNK_CARRIED, now_ns);
		encoder_add(encoder, carried.items[i]);
	}
	chunk_close(writer, CHUNK_CARRIED, now_ns);
	carried_once_release(writer);
	encoder->base_ns = now_ns;
	writer->in_segment = true;
	writer->segment_first_event = writer->events;
	writer->carried_count = carried.count;
	writer->segment_end_ns = now_ns + writer->options.segment_ns;
	writer->segment_end_weight = encoder->defined.weight + SEGMENT_NEW_WEIGHT;
}

static void events_close(struct writer *writer, u64 to_ns)
{
	u64 repeats = writer->carried_count + writer->encoder.defined.names.count;
	u64 max_events = MAX(SHORT_SEGMENT_EVENTS, EVENTS_PER_REPEAT * repeats);

	chunk_close(writer, CHUNK_EVENTS, to_ns);
	max_events = MIN(max_events, writer->options.segment_events);
	writer->in_segment = writer->events - writer->segment_first_event < max_events &&
			     to_ns < writer->segment_end_ns &&
			     writer->encoder.defined.weight < writer->segment_end_weight;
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

void writer_add(struct writer *writer, const struct event *event)
{
	assert(event->time_ns >= writer->last_ns);
	if (UNLIKELY(!writer->in_segment))
		segment_open(writer);
	writer->last_ns = event->time_ns;
	writer->events++;
	encoder_add(&writer->encoder, event);
	if (event_info(event)->role)
		state_events_note(writer->state, event);
	if (UNLIKELY(chunk_full(writer)))
		events_close(writer, event->time_ns);
}

void writer_add_packed(struct writer *writer, struct packed_events *packed)
{
	struct event *marked[ENCODER_ROOM_EVENTS + 1];
	u32 room = writer->options.chunk_events - writer->encoder.events;
	/* The event that fills the chunk is left to writer_add(). */
	u32 count = writer->encoder.events
			    ? encoder_add_packed(&writer->encoder, packed, room - 1, marked)
			    : 0;

	if (!count)
		return;
	writer->last_ns = packed->last_ns;
	writer->events += count;
	state_events_note_run(writer->state, marked, packed->cpu);
}

bool writer_flush(struct writer *writer, u64 watermark_ns, struct error *err)
{
	watermark_ns = MAX(watermark_ns, writer->last_ns);
	if (writer->encoder.events || watermark_ns > writer->next.from_ns ||
	    !writer->next.sequence) {
		if (!writer->in_segment)
			segment_open(writer);
		events_close(writer, watermark_ns);
	}
	return packer_check(writer->packer, false, err);
}

bool writer_finish(struct writer *writer, u64 end_ns, struct error *err)
{
	if (!writer_flush(writer, end_ns, err))
		return false;
	chunk_close(writer, CHUNK_END, writer->last_ns);
	return packer_check(writer->packer, true, err);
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

u64 writer_events(const struct writer *writer)
{
	return writer->events;
}

u64 writer_bytes(const struct writer *writer)
{
	return packer_bytes(writer->packer);
}
