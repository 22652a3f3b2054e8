// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/outline.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "format/scanner.h"

/* The end chunk is far smaller. */
#define TAIL_BYTES 4096

static u64 header_hash(u64 hash, const struct chunk_header *header)
{
	const u64 parts[] = { hash,	     header->capture_id, header->start_ns,
			      header->to_ns, header->sequence,	 header->payload_crc };

	return hash_bytes(parts, sizeof(parts)) | 1;
}

static bool last_header_find(int fd, struct chunk_header *header)
{
	u8 bytes[TAIL_BYTES];
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	for (ssize_t end = pread(fd, bytes, sizeof(bytes), MAX(status.st_size - TAIL_BYTES, 0));
	     end >= CHUNK_HEADER_BYTES; end--)
		if (chunk_header_parse(bytes + end - CHUNK_HEADER_BYTES, header) &&
		    chunk_header_sound(header))
			return true;
	return false;
}

bool capture_outline(int fd, struct buffer *unread, struct capture_outline *outline)
{
	AUTO(scan_release) struct scanner scanner = { 0 };
	struct scanned chunk = { 0 };
	struct chunk_header last;
	struct error ignored;
	bool more = scan_init(&scanner, fd, unread, true, &ignored);

	*outline = (struct capture_outline){ 0 };
	while (more && scan_next(&scanner, &chunk, &ignored) && chunk.found) {
		outline->beginning = header_hash(outline->beginning, &chunk.header);
		more = chunk.header.type == CHUNK_CARRIED;
	}
	if (scanner.file_offset >= 0)
		lseek(fd, scanner.file_offset, SEEK_SET);
	if (scanner.at.chunks && last_header_find(fd, &last) && last.type == CHUNK_END &&
	    last.capture_id == scanner.at.last.capture_id &&
	    last.start_ns == scanner.at.last.start_ns) {
		outline->ending = header_hash(0, &last);
		outline->length_ns = last.to_ns - last.start_ns;
	}
	return scanner.at.chunks;
}
