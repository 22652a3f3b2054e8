// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a capture's intact chunks, in sequence, and accounts for whatever lies between them. */
#pragma once

#include "base/error.h"
#include "format/chunk.h"

/* All that is known at one place in the file, so that a scan can go back there. */
struct scan_position {
	u64 offset; /* of the next byte to look at, from where the scan began */
	u64 chunks, segments, events, damaged_chunks;
	struct chunk_header last; /* of the last chunk accepted, if there is one */
	bool ended;
	bool followed; /* another capture starts at `offset`, as after `cat` */
};

struct scanner {
	int fd;
	s64 file_offset; /* where the scan began, or -1 if the file cannot seek */
	struct buffer window;
	u64 window_offset;
	struct buffer *copy; /* optional: gets all that is read from a pipe */
	bool exhausted;
	int read_errno;
	struct scan_position at;
};

struct scanned {
	bool found; /* false at the end of the file */
	bool after_gap; /* chunks are missing before this one */
	struct chunk_header header;
	const u8 *stored; /* valid until the scanner is next used */
};

/*
 * Fails if the file starts like something else that can be named. For a pipe, @unread is as in
 * struct reader_options, and so is @peeks.
 */
bool scan_init(struct scanner *scanner, int fd, struct buffer *unread, bool peeks,
	       struct error *err);
/* Leaves the file, or else @unread, at the first byte that the scan has not passed. */
bool scan_leave(struct scanner *scanner, struct buffer *unread, struct error *err);
void scan_release(struct scanner *scanner);

/* Fails on a read error or a newer version. */
bool scan_next(struct scanner *scanner, struct scanned *out, struct error *err);

/* Whether the chunk of @header can come next at @at; and moves @at past it. */
bool scan_continues(const struct scan_position *at, const struct chunk_header *header);
void scan_advance(struct scan_position *at, const struct chunk_header *header);

/* Whether scan_next() is unlikely to wait for a writer. */
bool scan_ready(const struct scanner *scanner);

/* Only where the file can seek. */
bool scan_return(struct scanner *scanner, const struct scan_position *position, struct error *err);
