// SPDX-License-Identifier: GPL-2.0-or-later
/* The reader. Inputs are captures, which the mutator changes behind their checksums. */
#include "format/reader.h"
#include "format/chunk.h"
#include "tests/fuzz/fuzz.h"

#define GROWTH_BYTES 256

static void batch_check(const struct batch *batch, u64 *reached_ns)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = batch->events[i];

		require(event->type && event_base(event) < EVENT_TYPE_COUNT);
		require(event->time_ns <= batch->to_ns);
		event_free(event_copy(event));
		if (batch->type != BATCH_EVENTS)
			continue;
		require(event->time_ns >= *reached_ns);
		*reached_ns = event->time_ns;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	AUTO_CLOSE int fd = memory_file(data, size_bytes);
	const struct event_types losses = { { [EVENT_loss] = true } };
	struct names names = { 0 };
	struct reader_options options = { &names, size_bytes % 4 ? 0 : UINT64_MAX,
					  .wanted = size_bytes % 3 ? NULL : &losses };
	struct error err;
	struct reader *reader = reader_open(fd, &options, &err);
	struct batch batch;
	u64 reached_ns = 0;

	while (reader && reader_next(reader, &batch, &err) && batch.type != BATCH_END)
		batch_check(&batch, &reached_ns);
	reader_free(reader);
	require(!names.set.count);
	names_release(&names);
	return 0;
}

/* Where the whole chunks are. */
static struct numbers chunks_find(const u8 *data, size_t size_bytes)
{
	struct numbers offsets = { 0 };
	struct chunk_header header;

	for (size_t at = 0; at + CHUNK_HEADER_BYTES <= size_bytes; at++)
		if (chunk_header_parse(data + at, &header) && chunk_header_sound(&header) &&
		    header.stored_bytes <= size_bytes - at - CHUNK_HEADER_BYTES)
			vec_push(&offsets, at);
	return offsets;
}

static bool chunk_mutate(struct chunk_header header, const u8 *stored, bool in_header,
			 struct buffer *out)
{
	struct payload payload = { 0 };
	struct buffer *raw = &payload.bytes;
	ZSTD_DCtx *inflater = ZSTD_createDCtx();
	ZSTD_CCtx *packer = ZSTD_createCCtx();
	bool inflated = chunk_inflate(&header, stored, inflater, raw);

	vec_reserve(raw, raw->count + GROWTH_BYTES);
	if (in_header)
		LLVMFuzzerMutate((u8 *)&header, sizeof(header), sizeof(header));
	else if (inflated)
		raw->count = LLVMFuzzerMutate(raw->items, raw->count, raw->count + GROWTH_BYTES);
	if (inflated)
		chunk_pack(&header, &payload, packer, out);
	vec_release(raw);
	ZSTD_freeDCtx(inflater);
	ZSTD_freeCCtx(packer);
	return inflated;
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size_bytes, size_t max_bytes, unsigned seed)
{
	AUTO_VEC struct numbers offsets = chunks_find(data, size_bytes);
	AUTO_BUFFER struct buffer tail = { 0 };
	struct chunk_header header;
	unsigned choice = seed % 16;

	if (!offsets.count || !choice)
		return LLVMFuzzerMutate(data, size_bytes, max_bytes);

	size_t at = offsets.items[seed / 16 % offsets.count];

	require(chunk_header_parse(data + at, &header));

	size_t end = at + CHUNK_HEADER_BYTES + header.stored_bytes;

	if (!chunk_mutate(header, data + at + CHUNK_HEADER_BYTES, choice <= 2, &tail))
		return LLVMFuzzerMutate(data, size_bytes, max_bytes);
	buffer_add(&tail, data + end, size_bytes - end);
	if (at + tail.count > max_bytes)
		return MIN(size_bytes, max_bytes);
	memcpy(data + at, tail.items, tail.count);
	return at + tail.count;
}
