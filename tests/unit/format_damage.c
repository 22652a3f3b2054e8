// SPDX-License-Identifier: GPL-2.0-or-later
/* Whatever happens to a file, what is read is what was written, and the rest is said to be missing.
 */
#include "format/chunk.h"
#include "tests/harness/unit.h"
#include "tests/unit/format/sample.h"

#define EVENTS_WRITTEN 48
#define PLAIN ((struct reader_options){ 0 })

static const struct writer_options small = { .chunk_events = 8, .segment_events = 24 };

static struct sample_capture capture_make(void)
{
	struct sample_capture capture = { 0 };
	struct error err;

	ck_assert(sample_write(&capture, EVENTS_WRITTEN, small, &err));
	return capture;
}

static size_t chunk_start(const struct sample_capture *capture, size_t chunk)
{
	return chunk ? capture->chunk_ends.items[chunk - 1] : 0;
}

static struct chunk_header header_of(const struct sample_capture *capture, size_t chunk)
{
	struct chunk_header header;

	if (!chunk_header_parse(capture->bytes.items + chunk_start(capture, chunk), &header))
		ck_abort_msg("chunk %zu has no header", chunk);
	return header;
}

static u64 events_in(const struct sample_capture *capture, size_t chunk)
{
	struct chunk_header header = header_of(capture, chunk);

	return header.type == CHUNK_EVENTS ? header.events : 0;
}

static void chunk_append(struct buffer *out, const struct sample_capture *capture, size_t chunk)
{
	buffer_add(out, capture->bytes.items + chunk_start(capture, chunk),
		   chunk_start(capture, chunk + 1) - chunk_start(capture, chunk));
}

TEST(a_cut_at_any_byte_leaves_exactly_the_whole_chunks)
{
	AUTO_SAMPLE struct sample_capture capture = capture_make();
	u64 chunks = 0, events = 0;

	for (size_t size = 1; size < capture.bytes.count; size++) {
		if (size == capture.chunk_ends.items[chunks])
			events += events_in(&capture, chunks++);
		struct sample_reading reading = sample_read(capture.bytes.items, size, PLAIN);

		if (reading.opened != (chunks > 0) ||
		    (!chunks && reading.err.kind != ERR_DAMAGED) || reading.failed ||
		    reading.wrong || reading.events != events || reading.status.ended ||
		    reading.status.damaged_chunks)
			ck_abort_msg("cut at byte %zu", size);
	}
	ck_assert_uint_eq(events, EVENTS_WRITTEN);
}

TEST_WITHIN(any_flipped_bit_costs_its_chunk_and_no_more, 240)
{
	AUTO_SAMPLE struct sample_capture capture = capture_make();
	size_t chunk = 0;

	for (size_t bit = 0; bit < 8 * capture.bytes.count; bit++) {
		chunk += bit / 8 == capture.chunk_ends.items[chunk];
		u64 expected = EVENTS_WRITTEN - events_in(&capture, chunk);

		capture.bytes.items[bit / 8] ^= 1 << bit % 8;
		struct sample_reading reading =
			sample_read(capture.bytes.items, capture.bytes.count, PLAIN);

		capture.bytes.items[bit / 8] ^= 1 << bit % 8;
		if (!reading.opened || reading.failed || reading.wrong ||
		    reading.events != expected || reading.status.damaged_chunks != 1)
			ck_abort_msg("bit %zu, in chunk %zu: %s", bit, chunk, reading.err.text);
	}
	ck_assert_uint_eq(chunk + 1, capture.chunk_ends.count);
}

TEST(chunks_that_are_dropped_repeated_or_swapped_are_noticed)
{
	AUTO_SAMPLE struct sample_capture capture = capture_make();
	size_t count = capture.chunk_ends.count;
	u64 lost_names = 0;

	for (size_t a = 0; a + 1 < count; a++) {
		AUTO_BUFFER struct buffer dropped = { 0 }, repeated = { 0 };

		for (size_t chunk = 0; chunk < count; chunk++) {
			chunk_append(&repeated, &capture, chunk);
			chunk_append(chunk == a ? &repeated : &dropped, &capture, chunk);
		}
		struct sample_reading reading = sample_read(dropped.items, dropped.count, PLAIN);

		ck_assert(!reading.wrong && reading.gaps == 1 &&
			  reading.status.damaged_chunks == 1);
		ck_assert_uint_eq(reading.events, EVENTS_WRITTEN - events_in(&capture, a));
		lost_names += reading.lost_names;
		reading = sample_read(repeated.items, repeated.count, PLAIN);
		ck_assert(!reading.wrong && !reading.gaps && reading.status.damaged_chunks == 1);
		ck_assert_uint_eq(reading.events, EVENTS_WRITTEN);

		for (size_t b = a + 1; b < count; b++) {
			AUTO_BUFFER struct buffer swapped = { 0 };

			for (size_t chunk = 0; chunk < count; chunk++)
				chunk_append(&swapped, &capture,
					     chunk == a	  ? b
					     : chunk == b ? a
							  : chunk);
			reading = sample_read(swapped.items, swapped.count, PLAIN);
			ck_assert(!reading.wrong && reading.status.damaged_chunks);
			ck_assert_uint_ge(reading.events, EVENTS_WRITTEN - 2 * small.chunk_events);
		}
	}
	ck_assert_uint_gt(lost_names, 0);
}

TEST(a_chunk_of_another_capture_is_never_read)
{
	AUTO_SAMPLE struct sample_capture capture = capture_make(), other = { 0 };
	AUTO_BUFFER struct buffer mixed = { 0 };
	struct writer_options options = small;
	struct error err;

	options.capture_id = 8;
	ck_assert(sample_write(&other, EVENTS_WRITTEN, options, &err));
	for (size_t chunk = 0; chunk < capture.chunk_ends.count; chunk++)
		chunk_append(&mixed, chunk == 2 ? &other : &capture, chunk);
	buffer_add(&mixed, other.bytes.items, other.bytes.count);
	struct sample_reading reading = sample_read(mixed.items, mixed.count, PLAIN);

	ck_assert_uint_eq(reading.events, EVENTS_WRITTEN - events_in(&capture, 2));
	ck_assert_uint_eq(reading.status.damaged_chunks, 1);
	ck_assert(reading.status.followed);
}

TEST(a_failed_write_is_reported_and_keeps_what_came_before)
{
	AUTO_SAMPLE struct sample_capture whole = capture_make();

	for (u64 write = 1; write <= 2 * whole.chunk_ends.count; write++) {
		AUTO_SAMPLE struct sample_capture capture = { .writes_allowed = (write + 1) / 2 };
		struct writer_options options = small;
		struct error err;

		options.threads = write % 3;
		ck_assert(!sample_write(&capture, EVENTS_WRITTEN, options, &err));
		ck_assert_str_eq(err.text, "the disk is full");
		ck_assert_uint_eq(capture.bytes.count,
				  chunk_start(&whole, capture.writes_allowed - 1));
		ck_assert(!capture.bytes.count ||
			  !memcmp(capture.bytes.items, whole.bytes.items, capture.bytes.count));
	}
}
