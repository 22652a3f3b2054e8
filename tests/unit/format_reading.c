// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/chunk.h"
#include "tests/harness/unit.h"
#include "tests/unit/format/sample.h"

TEST(every_event_comes_back_on_any_number_of_threads)
{
	AUTO_SAMPLE struct sample_capture capture = { 0 };
	struct error err;

	ck_assert(sample_write(&capture, 100000,
			       (struct writer_options){ .threads = 3, .segment_events = 40000 },
			       &err));
	for (unsigned threads = 0; threads < 4; threads++) {
		struct sample_reading reading =
			sample_read(capture.bytes.items, capture.bytes.count,
				    (struct reader_options){ .threads = threads });

		ck_assert(!reading.wrong && !reading.gaps && !reading.carried &&
			  reading.status.ended);
		ck_assert_uint_eq(reading.events, 100000);
		ck_assert_uint_eq(reading.status.events, 100000);
		ck_assert_uint_eq(reading.status.segments, 2);
		ck_assert_uint_eq(reading.status.end_ns, SAMPLE_START_NS + 100000 * SAMPLE_STEP_NS);
	}
}

TEST(a_segment_stands_alone)
{
	AUTO_SAMPLE struct sample_capture capture = { 0 };
	struct error err;

	ck_assert(sample_write(&capture, 1000,
			       (struct writer_options){ .chunk_events = 50, .segment_events = 100 },
			       &err));
	struct sample_reading reading =
		sample_read(capture.bytes.items, capture.bytes.count,
			    (struct reader_options){ .skip_before_ns = (u64)750 * SAMPLE_STEP_NS });

	ck_assert(!reading.wrong && !reading.lost_names && reading.status.ended);
	ck_assert_uint_eq(reading.first, 700);
	/* Three tasks, each with its attributes and its last switch. */
	ck_assert_uint_eq(reading.carried, 6);
	ck_assert_uint_eq(reading.status.events, 1000);
}

/* One chunk, as a later writer might make it. */
static struct buffer chunk_make(u64 version, const char *payload, size_t size_bytes, u64 events)
{
	struct chunk_header header = { .version = version,
				       .type = CHUNK_EVENTS,
				       .events = events,
				       .start_ns = SAMPLE_START_NS,
				       .from_ns = SAMPLE_START_NS,
				       .to_ns = SAMPLE_START_NS + 9000 };
	struct payload contents = { .bytes = { (u8 *)payload, size_bytes, size_bytes } };
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	struct buffer chunk = { 0 };

	chunk_pack(&header, &contents, zstd, &chunk);
	ZSTD_freeCCtx(zstd);
	return chunk;
}

#define PAYLOAD(bytes) bytes, sizeof(bytes) - 1

TEST(unknown_events_fields_and_definitions_are_skipped)
{
	AUTO_BUFFER struct buffer chunk =
		chunk_make(1,
			   PAYLOAD("\0" /* no features */
				   "\43"
				   "\14"
				   "\11\4zzzz\1\1\1q\77\0"
				   "\25"
				   "\5\11switch_in\1\1\3new\1\0!!" /* two types */
				   "\4"
				   "\3\1\77x" /* a definition of type 63 */
				   "\2"
				   "\0\2" /* two events on CPU 0 */
				   "\2\11\205"
				   "\2\0\270"
				   "\2\0\13"
				   "\1\1" /* the second is of task 1, 3,000 ns in */
				   "\3any"
				   "\1\7"
				   "more"),
			   2);
	struct sample_reading reading = sample_read(chunk.items, chunk.count,
						    (struct reader_options){ .skip_before_ns = 1 });

	ck_assert(!reading.failed && !reading.wrong && !reading.gaps);
	ck_assert_uint_eq(reading.events, 1);
	ck_assert_uint_eq(reading.first, 3);
	ck_assert_uint_eq(reading.unknown_events, 1);
}

TEST(what_is_too_new_is_refused_by_name)
{
	AUTO_BUFFER struct buffer feature = chunk_make(1, PAYLOAD("\13\12time\33warps"), 0);
	AUTO_BUFFER struct buffer version = chunk_make(2, PAYLOAD("?"), 0);
	struct sample_reading reading =
		sample_read(feature.items, feature.count, (struct reader_options){ 0 });

	ck_assert(reading.failed && reading.err.kind == ERR_UNSUPPORTED);
	ck_assert_contains(reading.err.text, "'time?warps'");
	reading = sample_read(version.items, version.count, (struct reader_options){ 0 });
	ck_assert(!reading.opened);
	ck_assert_contains(reading.err.text, "version 2");
}

TEST(a_malformed_payload_behind_good_checksums_is_damage)
{
	AUTO_BUFFER struct buffer chunk = chunk_make(1, PAYLOAD("\0\377\377\377\377\17"), 5);
	struct sample_reading reading =
		sample_read(chunk.items, chunk.count, (struct reader_options){ 0 });

	ck_assert(!reading.failed && !reading.events && !reading.status.events);
	ck_assert_uint_eq(reading.gaps, 1);
	ck_assert_uint_eq(reading.status.damaged_chunks, 1);
}

TEST(names_are_shared_and_freed_with_their_last_reference)
{
	AUTO(names_release) struct names names = { 0 };
	AUTO_FREE char *long_text = xcalloc(1, TEXT_MAX_BYTES + 1);
	struct text *a = text_from(&names, "a"), *again = text_intern(&names, "ab", 1);
	struct text *cut = text_intern(&names, long_text, TEXT_MAX_BYTES + 1);
	struct object *object = object_intern(&names, OBJECT_USER, a, NULL);

	ck_assert_ptr_eq(a, again);
	ck_assert_str_eq(cut->bytes + TEXT_MAX_BYTES - 5, "[cut]");
	name_derive(a, again);
	name_derive(object, cut);
	name_drop(a);
	ck_assert_uint_eq(names.set.count, 3);
	name_drop(object);
	ck_assert_uint_eq(names.set.count, 0);
}
