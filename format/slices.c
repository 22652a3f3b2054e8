// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/slices.h"

#include <sys/stat.h>
#include <unistd.h>

/* Each slice reads two chunks besides its own, so it must not be short. */
#define SLICE_MIN_CHUNKS 32ULL
#define SLICE_MAX_CHUNKS 256ULL

static bool header_follows(int fd, const struct scan_position *at, struct chunk_header *header)
{
	u8 bytes[CHUNK_HEADER_BYTES];

	return pread(fd, bytes, sizeof(bytes), (off_t)at->offset) == sizeof(bytes) &&
	       chunk_header_parse(bytes, header) && chunk_header_sound(header) &&
	       header->sequence == at->chunks && scan_continues(at, header);
}

/* A slice without an end for each segment. Returns the count of chunks, or 0 if they are irregular.
 */
static u64 segments_find(int fd, struct slices *segments)
{
	struct scan_position at = { 0 };
	struct chunk_header header;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	while (header_follows(fd, &at, &header)) {
		if (header.flags & CHUNK_OPENS_SEGMENT)
			vec_push(segments, (struct slice){ at });
		scan_advance(&at, &header);
		if (header.type == CHUNK_EVENTS && segments->count &&
		    !vec_last(segments).from_bytes)
			vec_last(segments).from_bytes = at.offset;
	}
	return at.ended && at.offset == (u64)status.st_size ? at.chunks : 0;
}

/*
 * The first slices are short, so that little is wasted on a capture that must be replayed in one
 * piece after all. So are the last, so that the threads finish together.
 */
struct slices slices_plan(int fd, unsigned threads)
{
	AUTO_VEC struct slices segments = { 0 };
	const u64 chunks = segments_find(fd, &segments);
	struct slices slices = { 0 };

	if (!chunks)
		return slices;
	vec_push(&slices, (struct slice){ 0 });
	for (size_t i = 0; threads > 1 && i < segments.count; i++) {
		const struct slice *segment = &segments.items[i];
		const u64 first = vec_last(&slices).start.chunks;
		const u64 wanted = slices.count <= threads
					   ? 0
					   : MIN((chunks - first) / 2 / threads, SLICE_MAX_CHUNKS);

		if (!segment->from_bytes ||
		    segment->start.chunks - first < MAX(wanted, SLICE_MIN_CHUNKS) ||
		    chunks - segment->start.chunks < SLICE_MIN_CHUNKS / 2)
			continue;
		vec_last(&slices).to_bytes = segment->from_bytes;
		vec_push(&slices, *segment);
	}
	return slices;
}
