// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * forge CASE > CAPTURE: a capture with right checksums and absurd contents. Without a CASE, it
 * lists them.
 */
#include "base/file.h"
#include "format/chunk.h"
#include "format/names.h"

const int out_of_memory_status = 1;

enum part {
	FEATURES,
	TYPES,
	DEFINITIONS,
	RUNS,
	PART_COUNT = RUNS + 1 + SHARED_COUNT,
};

struct forgery {
	struct chunk_header header;
	struct buffer parts[PART_COUNT];
	size_t padding_bytes;
};

#define RECORD_ADD(part, ...) \
	record_add(part, (const u64[]){ __VA_ARGS__ }, ARRAY_SIZE(((const u64[]){ __VA_ARGS__ })))

static void record_add(struct buffer *part, const u64 *numbers, size_t count)
{
	AUTO_BUFFER struct buffer record = { 0 };

	for (size_t i = 0; i < count; i++)
		buffer_add_varint(&record, numbers[i]);
	buffer_add_sized(part, record.items, record.count);
}

static void bomb(struct forgery *forgery)
{
	forgery->padding_bytes = 8 * (size_t)CHUNK_MAX_RAW_BYTES;
}

static void many_events(struct forgery *forgery)
{
	forgery->header.events = UINT32_MAX;
}

static void absent_events(struct forgery *forgery)
{
	forgery->header.events = CHUNK_MAX_EVENTS;
	RECORD_ADD(&forgery->parts[TYPES], 1, 1, 'x', CHUNK_MAX_EVENTS, 0);
}

static void many_fields(struct forgery *forgery)
{
	RECORD_ADD(&forgery->parts[TYPES], 1, 1, 'x', 0, UINT64_MAX);
}

static void long_run(struct forgery *forgery)
{
	buffer_add_varint(&forgery->parts[RUNS], 0);
	buffer_add_varint(&forgery->parts[RUNS], UINT64_MAX);
}

static void high_id(struct forgery *forgery)
{
	RECORD_ADD(&forgery->parts[DEFINITIONS], UINT32_MAX, NAME_TEXT, 'x');
}

static void deep_stack(struct forgery *forgery)
{
	RECORD_ADD(&forgery->parts[DEFINITIONS], 1, NAME_STACK, 0, 1ULL << 40);
}

static void long_record(struct forgery *forgery)
{
	buffer_add_varint(&forgery->parts[DEFINITIONS], UINT64_MAX);
}

static void far_time(struct forgery *forgery)
{
	forgery->header.to_ns = UINT64_MAX;
}

static void far_sequence(struct forgery *forgery)
{
	forgery->header.sequence = (1ULL << 48) - 2;
}

static void honest(struct forgery *forgery UNUSED)
{
}

static const struct {
	const char *name;
	void (*forge)(struct forgery *forgery);
} cases[] = {
	{ "honest", honest },
	{ "bomb", bomb },
	{ "many-events", many_events },
	{ "absent-events", absent_events },
	{ "many-fields", many_fields },
	{ "long-run", long_run },
	{ "high-id", high_id },
	{ "deep-stack", deep_stack },
	{ "long-record", long_record },
	{ "far-time", far_time },
	{ "far-sequence", far_sequence },
};

static bool chunk_forge(enum chunk_type type, u64 sequence, void (*forge)(struct forgery *forgery))
{
	struct forgery forgery = { { FORMAT_VERSION, type, !sequence, .sequence = sequence } };
	AUTO_BUFFER struct buffer packed = { 0 };
	struct payload payload = { 0 };
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	forge(&forgery);
	for (size_t i = 0; i < PART_COUNT; i++) {
		buffer_add_sized(&payload.bytes, forgery.parts[i].items, forgery.parts[i].count);
		vec_release(&forgery.parts[i]);
	}
	vec_extend(&payload.bytes, forgery.padding_bytes);
	chunk_pack(&forgery.header, &payload, zstd, &packed);
	vec_release(&payload.bytes);
	ZSTD_freeCCtx(zstd);
	return fd_write_all(STDOUT_FILENO, packed.items, packed.count);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (argc < 2)
			puts(cases[i].name);
		else if (!strcmp(argv[1], cases[i].name))
			return !(chunk_forge(CHUNK_CARRIED, 0, honest) &&
				 chunk_forge(CHUNK_EVENTS, 1, cases[i].forge) &&
				 chunk_forge(CHUNK_END, 2, honest));
	return argc >= 2;
}
