// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/scanner.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>

#include "format/foreign.h"

#define READ_BYTES (256U << 10)
/* A file with no chunk this near its start is taken for something else. */
#define FIRST_CHUNK_WITHIN (2ULL * CHUNK_MAX_STORED_BYTES)

static size_t available(const struct scanner *scanner)
{
	return scanner->window.count - (scanner->at.offset - scanner->window_offset);
}

static const u8 *here(const struct scanner *scanner)
{
	return scanner->window.items + (scanner->at.offset - scanner->window_offset);
}

/* Whether @size_bytes can be had from the current offset. It moves the window. */
static bool fill(struct scanner *scanner, size_t size_bytes)
{
	struct buffer *window = &scanner->window;

	while (available(scanner) < size_bytes && !scanner->exhausted) {
		if (window->capacity - window->count < READ_BYTES) {
			size_t kept = available(scanner);

			if (kept)
				memmove(window->items, here(scanner), kept);
			window->count = kept;
			scanner->window_offset = scanner->at.offset;
			vec_reserve(window, 2 * (kept + READ_BYTES));
		}
		ssize_t got = read(scanner->fd, window->items + window->count, READ_BYTES);

		if (got < 0 && errno == EINTR)
			continue;
		if (scanner->copy && got > 0)
			buffer_add(scanner->copy, window->items + window->count, (size_t)got);
		window->count += (size_t)MAX(got, 0);
		scanner->exhausted = got <= 0;
		scanner->read_errno = got < 0 ? errno : 0;
	}
	return available(scanner) >= size_bytes;
}

static bool read_succeeded(const struct scanner *scanner, struct error *err)
{
	errno = scanner->read_errno;
	return !errno || fail_errno(err, "cannot read it");
}

bool scan_init(struct scanner *scanner, int fd, struct buffer *unread, bool peeks,
	       struct error *err)
{
	struct stat status;

	*scanner = (struct scanner){ .fd = fd, .file_offset = -1 };
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		scanner->file_offset = lseek(fd, 0, SEEK_CUR);
	vec_reserve(&scanner->window, READ_BYTES);
	if (scanner->file_offset < 0 && unread) {
		buffer_add(&scanner->window, unread->items, unread->count);
		scanner->copy = peeks ? unread : NULL;
		unread->count = peeks ? unread->count : 0;
	}
	fill(scanner, CHUNK_MARKER_BYTES);
	if (available(scanner) >= CHUNK_MARKER_BYTES &&
	    !memcmp(here(scanner), CHUNK_MARKER, CHUNK_MARKER_BYTES))
		return true;
	fill(scanner, FOREIGN_PEEK_BYTES);
	return read_succeeded(scanner, err) &&
	       foreign_check(here(scanner), available(scanner), err);
}

bool scan_leave(struct scanner *scanner, struct buffer *unread, struct error *err)
{
	if (scanner->file_offset >= 0)
		return scan_return(scanner, &scanner->at, err);
	buffer_add(unread, here(scanner), available(scanner));
	return true;
}

void scan_release(struct scanner *scanner)
{
	vec_release(&scanner->window);
}

/* Moves on to the next place that could be a marker. */
static void resync(struct scanner *scanner)
{
	const u8 *start = here(scanner);
	const u8 *found = memchr(start + 1, (u8)CHUNK_MARKER[0], available(scanner) - 1);

	scanner->at.offset += found ? (size_t)(found - start) : available(scanner);
}

/* Whether the bytes that are left are the start of a chunk, and so a cut rather than damage. */
static bool tail_is_cut(const struct scanner *scanner)
{
	return !memcmp(here(scanner), CHUNK_MARKER, MIN(available(scanner), CHUNK_MARKER_BYTES));
}

bool scan_continues(const struct scan_position *at, const struct chunk_header *header)
{
	const struct chunk_header *last = &at->last;

	return !at->chunks ||
	       (!at->ended && header->capture_id == last->capture_id &&
		header->start_ns == last->start_ns && header->sequence > last->sequence &&
		header->segment >= last->segment && header->from_ns >= last->to_ns);
}

static u64 expected_sequence(const struct scan_position *at)
{
	return at->chunks ? at->last.sequence + 1 : 0;
}

/* Whether the chunk of @header is followed at once by another of its capture, which is @next. */
static bool has_successor(struct scanner *scanner, const struct chunk_header *header,
			  struct chunk_header *next)
{
	size_t size_bytes = CHUNK_HEADER_BYTES + header->stored_bytes;

	return fill(scanner, size_bytes + CHUNK_HEADER_BYTES) &&
	       chunk_header_parse(here(scanner) + size_bytes, next) &&
	       next->capture_id == header->capture_id;
}

/* A chunk that was moved forward would otherwise make all those that it jumped look stale. */
static bool jumps_queue(struct scanner *scanner, const struct chunk_header *header)
{
	struct chunk_header next;

	return header->sequence != expected_sequence(&scanner->at) &&
	       has_successor(scanner, header, &next) && scan_continues(&scanner->at, &next) &&
	       next.sequence < header->sequence;
}

/* One stray chunk is damage. It takes two in a row to show that another capture starts. */
static bool opens_capture(struct scanner *scanner, const struct chunk_header *header)
{
	const struct scan_position *at = &scanner->at;
	const bool differs = header->capture_id != at->last.capture_id;
	struct chunk_header next;

	return at->chunks && at->ended + differs + !header->sequence >= 2 &&
	       has_successor(scanner, header, &next) && next.sequence == header->sequence + 1;
}

void scan_advance(struct scan_position *at, const struct chunk_header *header)
{
	at->segments += !at->chunks || header->segment != at->last.segment;
	at->chunks++;
	at->events += header->type == CHUNK_EVENTS ? header->events : 0;
	at->ended = header->type == CHUNK_END;
	at->last = *header;
	at->offset += CHUNK_HEADER_BYTES + header->stored_bytes;
}

static void accept_chunk(struct scanner *scanner, bool passed_damage, struct scanned *out)
{
	u64 missing = out->header.sequence - expected_sequence(&scanner->at);

	out->found = true;
	out->after_gap = missing > 0;
	out->stored = here(scanner) + CHUNK_HEADER_BYTES;
	scanner->at.damaged_chunks += MAX(missing, passed_damage);
	scan_advance(&scanner->at, &out->header);
}

bool scan_next(struct scanner *scanner, struct scanned *out, struct error *err)
{
	struct scan_position *at = &scanner->at;
	struct chunk_header *header = &out->header;
	bool damage = false, cut = false;
	u64 began = at->offset, checked_bytes = 0, claimed_end = 0;

	out->found = false;
	if (at->followed)
		return true;
	while (fill(scanner, CHUNK_HEADER_BYTES) &&
	       (at->chunks || at->offset < FIRST_CHUNK_WITHIN)) {
		bool framed = chunk_header_parse(here(scanner), header);

		if (framed && header->version > FORMAT_VERSION && !at->ended)
			return fail(err, ERR_UNSUPPORTED,
				    "it has format version %" PRIu64
				    ", and this program reads up to version %d; "
				    "use a kanalyze at least as new as the krec that wrote it",
				    header->version, FORMAT_VERSION);
		framed = framed && chunk_header_sound(header);
		bool whole = framed && fill(scanner, CHUNK_HEADER_BYTES + header->stored_bytes);

		/* Overlapping headers must not make us checksum the same bytes again and again. */
		whole = whole &&
			checked_bytes <= 2 * (at->offset - began) + 2ULL * CHUNK_MAX_STORED_BYTES;
		checked_bytes += whole ? header->stored_bytes : 0;
		if (!whole || !chunk_payload_intact(header, here(scanner) + CHUNK_HEADER_BYTES)) {
			cut |= framed && !whole && !damage && !at->ended;
			if (framed && !damage && !at->ended)
				claimed_end =
					at->offset + CHUNK_HEADER_BYTES + header->stored_bytes;
			damage = true;
			resync(scanner);
		} else if (opens_capture(scanner, header)) {
			/* If it starts inside the last chunk, the earlier capture was cut there. */
			at->damaged_chunks += damage && at->offset >= claimed_end;
			at->followed = true;
			return true;
		} else if (!scan_continues(at, header) || jumps_queue(scanner, header)) {
			damage = true;
			cut = false;
			at->offset += CHUNK_HEADER_BYTES + header->stored_bytes;
		} else {
			accept_chunk(scanner, damage, out);
			return true;
		}
	}
	if (!damage && available(scanner))
		damage = at->ended || !tail_is_cut(scanner);
	at->damaged_chunks += damage && !cut;
	at->offset += available(scanner);
	return read_succeeded(scanner, err);
}

bool scan_ready(const struct scanner *scanner)
{
	return scanner->file_offset >= 0 || scanner->exhausted ||
	       poll(&(struct pollfd){ .fd = scanner->fd, .events = POLLIN }, 1, 0) > 0;
}

bool scan_return(struct scanner *scanner, const struct scan_position *position, struct error *err)
{
	scanner->at = *position;
	scanner->window.count = 0;
	scanner->window_offset = position->offset;
	scanner->exhausted = false;
	return lseek(scanner->fd, scanner->file_offset + (s64)position->offset, SEEK_SET) >= 0 ||
	       fail_errno(err, "cannot seek in it");
}
