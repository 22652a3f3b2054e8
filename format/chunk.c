// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/chunk.h"

#include <assert.h>
#include <zlib.h>

#include "base/cursor.h"

#define CRC_BYTES 4
#define COMPRESSION_LEVEL 1
/* A shorter run of bytes does not repay a zstd block, with its entropy tables, of its own. */
#define BLOCK_MIN_BYTES 2048

#define MEMBER(name, size) \
	{ \
		offsetof(struct chunk_header, name), size \
	}

/* After the marker, and before the header's checksum. The same in every version. */
static const struct header_member {
	size_t offset;
	unsigned size_bytes;
} layout[] = {
	MEMBER(version, 2),    MEMBER(type, 1),	       MEMBER(flags, 1),    MEMBER(events, 4),
	MEMBER(capture_id, 8), MEMBER(sequence, 8),    MEMBER(segment, 4),  MEMBER(stored_bytes, 4),
	MEMBER(raw_bytes, 4),  MEMBER(payload_crc, 4), MEMBER(start_ns, 8), MEMBER(from_ns, 8),
	MEMBER(to_ns, 8),
};

static u64 checksum(const u8 *bytes, size_t size_bytes)
{
	return crc32_z(0, bytes, size_bytes);
}

static u8 *fixed_put(u8 *at, u64 value, unsigned size_bytes)
{
	for (unsigned i = 0; i < size_bytes; i++)
		*at++ = (u8)(value >> (8 * i));
	return at;
}

static void header_put(const struct chunk_header *header, u8 *start)
{
	u8 *at = mempcpy(start, CHUNK_MARKER, CHUNK_MARKER_BYTES);

	for (size_t i = 0; i < ARRAY_SIZE(layout); i++)
		at = fixed_put(at, *(const u64 *)((const char *)header + layout[i].offset),
			       layout[i].size_bytes);
	fixed_put(at, checksum(start, CHUNK_HEADER_BYTES - CRC_BYTES), CRC_BYTES);
}

static void compress_part(ZSTD_CCtx *zstd, ZSTD_inBuffer *input, ZSTD_EndDirective how,
			  struct buffer *out)
{
	for (size_t left = 1; left;) {
		vec_reserve(out, out->count + ZSTD_compressBound(input->size - input->pos));
		ZSTD_outBuffer output = { out->items, out->capacity, out->count };

		left = ZSTD_compressStream2(zstd, &output, input, how);
		assert(!ZSTD_isError(left));
		out->count = output.pos;
	}
}

void chunk_pack(struct chunk_header *header, const struct payload *payload, ZSTD_CCtx *zstd,
		struct buffer *out)
{
	ZSTD_inBuffer input = { payload->bytes.items, 0, 0 };

	out->count = 0;
	vec_extend(out, CHUNK_HEADER_BYTES);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setPledgedSrcSize(zstd, payload->bytes.count);
	vec_each(&payload->breaks, end) {
		if (*end - input.pos < BLOCK_MIN_BYTES || *end == payload->bytes.count)
			continue;
		input.size = *end;
		compress_part(zstd, &input, ZSTD_e_flush, out);
	}
	input.size = payload->bytes.count;
	compress_part(zstd, &input, ZSTD_e_end, out);

	header->raw_bytes = payload->bytes.count;
	header->stored_bytes = out->count - CHUNK_HEADER_BYTES;
	header->payload_crc = checksum(out->items + CHUNK_HEADER_BYTES, header->stored_bytes);
	header_put(header, out->items);
}

bool chunk_header_parse(const u8 *bytes, struct chunk_header *header)
{
	struct cursor cursor =
		cursor_over(bytes + CHUNK_MARKER_BYTES, CHUNK_HEADER_BYTES - CHUNK_MARKER_BYTES);

	if (memcmp(bytes, CHUNK_MARKER, CHUNK_MARKER_BYTES) != 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(layout); i++)
		*(u64 *)((char *)header + layout[i].offset) =
			cursor_fixed(&cursor, layout[i].size_bytes);
	return cursor_fixed(&cursor, CRC_BYTES) == checksum(bytes, CHUNK_HEADER_BYTES - CRC_BYTES);
}

bool chunk_header_sound(const struct chunk_header *header)
{
	return header->version && header->events <= CHUNK_MAX_EVENTS &&
	       header->stored_bytes <= CHUNK_MAX_STORED_BYTES &&
	       header->raw_bytes <= CHUNK_MAX_RAW_BYTES && header->sequence < (1ULL << 48) &&
	       header->start_ns <= header->from_ns && header->from_ns <= header->to_ns &&
	       header->to_ns < TIME_MAX_NS;
}

bool chunk_payload_intact(const struct chunk_header *header, const u8 *stored)
{
	return checksum(stored, header->stored_bytes) == header->payload_crc;
}

bool chunk_inflate(const struct chunk_header *header, const u8 *stored, ZSTD_DCtx *zstd,
		   struct buffer *out)
{
	vec_reserve(out, header->raw_bytes);
	out->count = header->raw_bytes;
	return ZSTD_decompressDCtx(zstd, out->items, out->count, stored, header->stored_bytes) ==
	       out->count;
}

bool chunk_inflate_lists(const struct chunk_header *header, const u8 *stored, ZSTD_DCtx *zstd,
			 unsigned count, struct buffer *out)
{
	ZSTD_inBuffer input = { stored, header->stored_bytes, 0 };

	ZSTD_DCtx_reset(zstd, ZSTD_reset_session_only);
	ZSTD_DCtx_setParameter(zstd, ZSTD_d_windowLogMax, __builtin_ctz(CHUNK_MAX_RAW_BYTES));
	out->count = 0;
	for (size_t size_bytes = BLOCK_MIN_BYTES; size_bytes < header->raw_bytes; size_bytes *= 4) {
		vec_reserve(out, size_bytes);
		ZSTD_outBuffer output = { out->items, size_bytes, out->count };

		if (ZSTD_isError(ZSTD_decompressStream(zstd, &output, &input)))
			return false;
		out->count = output.pos;
		struct cursor lists = cursor_over(out->items, out->count);

		for (unsigned i = 0; i < count; i++)
			cursor_sized(&lists);
		if (!lists.failed)
			return true;
	}
	return false;
}
