// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/tail.h"

#include <sys/stat.h>

#include "format/chunk.h"

#define FIRST_LOOK_BYTES 4096

static bool last_header_find(const u8 *bytes, size_t size_bytes, u64 capture_id, u64 *to_ns)
{
	struct chunk_header header;

	for (size_t end = size_bytes; end >= CHUNK_HEADER_BYTES; end--) {
		if (chunk_header_parse(bytes + end - CHUNK_HEADER_BYTES, &header) &&
		    chunk_header_sound(&header) && header.capture_id == capture_id) {
			*to_ns = header.to_ns;
			return true;
		}
	}
	return false;
}

bool capture_tail_time(int fd, u64 capture_id, u64 *to_ns)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	for (u64 look_bytes = FIRST_LOOK_BYTES; look_bytes <= CHUNK_MAX_RAW_BYTES;
	     look_bytes *= 16) {
		size_t size_bytes = MIN(look_bytes, (u64)status.st_size);
		AUTO_FREE u8 *bytes = xmalloc(size_bytes);
		ssize_t got = pread(fd, bytes, size_bytes, status.st_size - (off_t)size_bytes);

		if (got > 0 && last_header_find(bytes, (size_t)got, capture_id, to_ns))
			return true;
	}
	return false;
}
