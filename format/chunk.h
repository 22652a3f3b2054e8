// SPDX-License-Identifier: GPL-2.0-or-later
/* The frame around every chunk, and the format's limits. See spec/capture-format.md. */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "model/event.h"

#define FORMAT_VERSION 1

#define CHUNK_MARKER "\x89KREC\r\n\x1a"
#define CHUNK_MARKER_BYTES 8
#define CHUNK_HEADER_BYTES 76

#define CHUNK_MAX_RAW_BYTES (16U << 20)
#define CHUNK_MAX_STORED_BYTES (17U << 20)
#define CHUNK_MAX_EVENTS (1U << 17)
#define CHUNK_MAX_COLUMNS 255 /* of one event */
#define CHUNK_MAX_TAGS 4096
#define SEGMENT_MAX_ID (1U << 20)
#define SEGMENT_MAX_WEIGHT (128U << 20)
#define TIME_MAX_NS (1ULL << 62)

/* In the column of tags, the top bit says that the task differs from the last event's. */
#define TAG_NEW_TASK 0x80
/* In a chunk with this feature, that tag stands for one that follows in the column of tasks. */
#define FEATURE_WIDE_TAGS "wide_tags"
#define FEATURE_DIFFERENCES "differences"
#define TAG_WIDE 0x7f

enum chunk_type {
	CHUNK_CARRIED = 1,
	CHUNK_EVENTS = 2,
	CHUNK_END = 3,
};

#define CHUNK_OPENS_SEGMENT 1

/* The columns that come before those of the fields. */
enum shared_column {
	SHARED_TAGS,
	SHARED_TIME_LOW,
	SHARED_TIME_HIGH,
	SHARED_TASKS,
	SHARED_COUNT,
};

struct chunk_header {
	u64 version, type, flags, events;
	u64 capture_id, sequence, segment;
	u64 stored_bytes, raw_bytes, payload_crc;
	u64 start_ns, from_ns, to_ns;
};

/* A payload before compression. At each of `breaks` the statistics of its bytes change. */
struct payload {
	struct buffer bytes;
	struct numbers breaks;
};

/* Replaces @out with the whole chunk, and fills in the header's sizes and checksum. */
void chunk_pack(struct chunk_header *header, const struct payload *payload, ZSTD_CCtx *zstd,
		struct buffer *out);

/* Reads CHUNK_HEADER_BYTES. False unless the marker and the checksum are right. */
bool chunk_header_parse(const u8 *bytes, struct chunk_header *header);

/* Whether the header's values are within the limits of this version. */
bool chunk_header_sound(const struct chunk_header *header);

bool chunk_payload_intact(const struct chunk_header *header, const u8 *stored);
bool chunk_inflate(const struct chunk_header *header, const u8 *stored, ZSTD_DCtx *zstd,
		   struct buffer *out);

/* Only as far as the first @count sized records. False if that would take about the whole of it. */
bool chunk_inflate_lists(const struct chunk_header *header, const u8 *stored, ZSTD_DCtx *zstd,
			 unsigned count, struct buffer *out);

static inline u64 zigzag_encode(u64 value)
{
	return value << 1 ^ (0 - (value >> 63));
}

static inline u64 zigzag_decode(u64 value)
{
	return value >> 1 ^ (0 - (value & 1));
}
