// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/perf/file.h"

#include <sys/mman.h>
#include <zstd.h>

#include "analyze/import/perf/features.h"
#include "analyze/import/perf/record.h"
#include "analyze/query/temporary.h"
#include "base/file.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define PIPE_HEADER_BYTES 16
#define SECTION_BYTES 16
#define FEATURE_WORDS 4
#define FEATURE_FOLDER 24
#define MOST_EVENTS 16384

/* Compressed records are the pieces of one stream, which goes to a temporary file. */
struct unpacker {
	ZSTD_DCtx *stream;
	int fd;
	u64 packed_bytes, size_bytes;
};

/* Copies of a stack are mostly zeros, and still take a hundredth of their size. */
#define MOST_COMPRESSION 2000

struct opening {
	struct perf_file *file;
	struct import *import;
	const char *path;
	struct unpacker unpacker;
	struct error *err;
};

static bool starts_with(struct cursor start, const char *magic)
{
	return cursor_left(&start) >= strlen(magic) && !memcmp(start.at, magic, strlen(magic));
}

bool is_perf_file(struct cursor start)
{
	return starts_with(start, MAGIC) || starts_with(start, SWAPPED_MAGIC);
}

static struct cursor section_at(struct cursor whole, u64 offset, u64 size_bytes)
{
	cursor_take(&whole, offset);
	return cursor_take(&whole, size_bytes);
}

static struct cursor section_read(struct cursor whole, struct cursor *from)
{
	const u64 offset = cursor_u64(from), size_bytes = cursor_u64(from);

	return section_at(whole, offset, size_bytes);
}

static void event_add(struct perf_file *file, struct cursor attributes, struct cursor ids)
{
	if (!cursor_left(&attributes) || file->events.count >= MOST_EVENTS)
		return;

	struct perf_event *event = xcalloc(1, sizeof(*event));

	memcpy(&event->attributes, attributes.at,
	       MIN(cursor_left(&attributes), sizeof(event->attributes)));
	vec_push(&file->events, event);
	/* Real ids differ, so the sections of a damaged file cannot make this slow. */
	for (u64 id; (id = cursor_u64(&ids)) && !map_get(&file->events_by_id, id);)
		map_add(&file->events_by_id, id, event);
}

static bool unpack(struct opening *opening, struct cursor piece)
{
	struct unpacker *unpacker = &opening->unpacker;
	ZSTD_inBuffer in = { piece.at, cursor_left(&piece) };
	u8 block[65536];
	ZSTD_outBuffer out = { block, sizeof(block), sizeof(block) };

	if (!unpacker->stream) {
		unpacker->stream = xchecked(ZSTD_createDCtx());
		unpacker->fd = temporary_file_open(opening->err);
	}
	unpacker->packed_bytes += in.size;
	while (unpacker->fd >= 0 && (in.pos < in.size || out.pos == out.size)) {
		out.pos = 0;
		if (ZSTD_isError(ZSTD_decompressStream(unpacker->stream, &out, &in)) ||
		    unpacker->size_bytes / MOST_COMPRESSION > unpacker->packed_bytes) {
			import_damage(opening->import, opening->path,
				      "has compressed records that are damaged");
			return true;
		}
		if (!fd_write_all(unpacker->fd, block, out.pos))
			return fail_errno(opening->err,
					  "cannot unpack %s into a temporary file (see TMPDIR)",
					  opening->path);
		unpacker->size_bytes += out.pos;
	}
	return unpacker->fd >= 0;
}

/* Some are followed by data of their own, in @rest. */
static void tool_record_read(struct opening *opening, const struct perf_event_header *header,
			     struct cursor body, struct cursor *rest)
{
	struct cursor ahead = body;

	switch (header->type) {
	case RECORD_ATTRIBUTES:
		cursor_u32(&ahead);
		ahead = cursor_take(&body, cursor_u32(&ahead));
		return event_add(opening->file, ahead, body);
	case RECORD_TRACING_DATA:
		return perf_tracing_data_read(opening->file, cursor_take(rest, cursor_u32(&body)));
	case RECORD_BUILD_ID:
		return perf_build_id_read(opening->file, header->misc, body);
	case RECORD_AUXTRACE:
		cursor_take(rest, cursor_u64(&body));
		return import_note(opening->import, "The processor's own trace is not converted.");
	case RECORD_THREAD_MAP:
		cursor_u64(&body);
		opening->import->is_whole_machine = cursor_u32(&body) == UINT32_MAX;
		return;
	case RECORD_FEATURE:
		cursor_u64(&body);
		return perf_feature_read(opening->file, opening->import, cursor_u64(&ahead), body);
	default:
		return;
	}
}

static bool records_index(struct opening *opening, struct cursor rest, bool is_unpacked)
{
	struct perf_file *file = opening->file;

	while (cursor_left(&rest)) {
		struct cursor ahead = rest;
		const u32 type = cursor_u32(&ahead), misc_and_size = cursor_u32(&ahead);
		const struct perf_event_header header = { type, (u16)misc_and_size,
							  (u16)(misc_and_size >> 16) };
		const struct cursor bytes = cursor_take(&rest, header.size);
		struct cursor body = bytes;
		struct perf_record record;

		cursor_take(&body, sizeof(header));
		if (body.failed ||
		    (type < RECORD_ATTRIBUTES &&
		     (!file->events.count || !perf_record_parse(file, bytes, &record)))) {
			import_damage(opening->import, opening->path,
				      rest.failed || ahead.failed ? "is cut short" : "is damaged");
			break;
		}
		if (type < RECORD_ATTRIBUTES)
			timed_records_add(&file->records, record.time_ns, bytes);
		else if (is_unpacked || (type != RECORD_COMPRESSED && type != RECORD_COMPRESSED_2))
			tool_record_read(opening, &header, body, &rest);
		else if (!unpack(opening, type == RECORD_COMPRESSED
						  ? body
						  : cursor_take(&body, cursor_u64(&body))))
			return false;
	}
	return true;
}

static bool unpacked_index(struct opening *opening)
{
	const struct unpacker *unpacker = &opening->unpacker;

	if (!unpacker->size_bytes)
		return true;

	const void *mapping =
		mmap(NULL, unpacker->size_bytes, PROT_READ, MAP_PRIVATE, unpacker->fd, 0);

	if (mapping == MAP_FAILED)
		return fail_errno(opening->err, "cannot map what was unpacked from %s",
				  opening->path);
	opening->file->unpacked = cursor_over(mapping, unpacker->size_bytes);
	return records_index(opening, opening->file->unpacked, true);
}

static void features_read(struct opening *opening, struct cursor whole, const u64 *present,
			  struct cursor sections)
{
	for (u64 feature = 0; feature < FEATURE_WORDS * 64ULL; feature++) {
		if (!(present[feature / 64] >> feature % 64 & 1))
			continue;

		const struct cursor bytes = section_read(whole, &sections);

		if (bytes.failed || sections.failed)
			return import_damage(opening->import, opening->path, "is cut short");
		perf_feature_read(opening->file, opening->import, feature, bytes);
	}
}

static bool sections_read(struct opening *opening, struct cursor whole, struct cursor header)
{
	const u64 entry_bytes = cursor_u64(&header);
	struct cursor entries = section_read(whole, &header), rest = whole;
	const u64 data_offset = cursor_u64(&header), data_bytes = cursor_u64(&header);
	u64 present[FEATURE_WORDS];

	cursor_take(&header, SECTION_BYTES);
	for (size_t i = 0; i < FEATURE_WORDS; i++)
		present[i] = cursor_u64(&header);
	cursor_take(&rest, data_offset);
	if (header.failed || entries.failed || rest.failed || entry_bytes <= SECTION_BYTES)
		return fail(opening->err, ERR_DAMAGED, "%s is cut short or damaged, in its header",
			    opening->path);
	if (present[0] >> FEATURE_FOLDER & 1)
		return fail(
			opening->err, ERR_UNSUPPORTED,
			"%s is a part of what `perf record --threads` wrote; record without that option",
			opening->path);
	while (cursor_left(&entries) >= entry_bytes) {
		const struct cursor attributes = cursor_take(&entries, entry_bytes - SECTION_BYTES);

		event_add(opening->file, attributes, section_read(whole, &entries));
	}
	if (!data_bytes || data_bytes > cursor_left(&rest)) {
		import_damage(opening->import, opening->path,
			      data_bytes ? "is cut short" : "was never finished by perf");
		return records_index(opening, rest, false);
	}

	const struct cursor data = cursor_take(&rest, data_bytes);

	features_read(opening, whole, present, rest);
	return records_index(opening, data, false);
}

static bool file_read(struct opening *opening, struct cursor whole)
{
	struct cursor rest = whole;

	if (!starts_with(cursor_take(&rest, strlen(MAGIC)), MAGIC))
		return fail(opening->err, ERR_UNSUPPORTED, "%s is from a big-endian machine",
			    opening->path);
	if (!(cursor_u64(&rest) == PIPE_HEADER_BYTES ? records_index(opening, rest, false)
						     : sections_read(opening, whole, rest)))
		return false;
	vec_each(&opening->file->events, event)
		if (!((*event)->attributes.sample_type & PERF_SAMPLE_TIME))
			return fail(opening->err, ERR_UNSUPPORTED,
				    "%s has no timestamps; record it with `perf record -T`",
				    opening->path);
	return unpacked_index(opening);
}

bool perf_file_open(struct perf_file *file, struct import *import, struct error *err)
{
	struct opening opening = { file, import, import->files.items->path, { .fd = -1 }, err };

	file->tep = xchecked(tep_alloc());
	tep_set_file_bigendian(file->tep, TEP_LITTLE_ENDIAN);

	const bool ok = file_read(&opening, import->files.items->bytes);

	ZSTD_freeDCtx(opening.unpacker.stream);
	guard_close(&opening.unpacker.fd);
	timed_records_sort(&file->records);
	return ok;
}

void perf_file_release(struct perf_file *file)
{
	vec_each(&file->events, event) {
		free((*event)->name);
		free(*event);
	}
	vec_release(&file->events);
	vec_release(&file->records);
	map_release(&file->events_by_id);
	map_release_values(&file->build_ids);
	free(file->host);
	free(file->release);
	free(file->arch);
	tep_free(file->tep);
	if (file->unpacked.at)
		munmap((void *)file->unpacked.at, cursor_left(&file->unpacked));
}
