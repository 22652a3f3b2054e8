// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/output/retention.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/units.h"
#include "record/ring/rings.h"

#define SIZE_MIN_BYTES (16 * KIB)
#define ROTATE_MIN_NS (100 * NS_PER_MS)
#define DEFAULT_KEEP_BYTES (256 * MIB)
/* Memory is given back a segment at a time, so one must be a small part of what is kept. */
#define KEPT_SEGMENTS 8
#define EVENT_BYTES 8

const struct option_spec retention_options[] = {
	{ "max-size", 0, "SIZE", "stop, with a whole capture, before it would pass SIZE",
	  INTO_AS(option_size, struct retention_limits, max_bytes) },
	{ "rotate-time", 0, "TIME", "start a new file after TIME; each one stands alone",
	  INTO_AS(option_duration, struct retention_limits, rotate_ns) },
	{ "rotate-size", 0, "SIZE", "start a new file once this one has reached SIZE",
	  INTO_AS(option_size, struct retention_limits, rotate_bytes) },
	{ "max-files", 0, "N",
	  "while rotating or triggering, remove all but this run's newest N files",
	  INTO_AS(option_positive, struct retention_limits, max_files) },
	{ "keep-time", 0, "TIME",
	  "hold only the last TIME, in memory, and write it at the end and on SIGUSR2",
	  INTO_AS(option_duration, struct retention_limits, keep_ns) },
	{ "keep-size", 0, "SIZE",
	  "the same for the last SIZE; with --keep-time, the default is 256M",
	  INTO_AS(option_size, struct retention_limits, keep_bytes) },
	{ 0 },
};

bool retention_check(const struct retention_limits *limits, const char *path, struct error *err)
{
	const u64 sizes[] = { limits->max_bytes, limits->rotate_bytes, limits->keep_bytes };
	bool rotates = retention_rotates(limits);

	if (rotates + retention_keeps(limits) + !!limits->max_bytes > 1)
		return fail(
			err, ERR_USAGE,
			"choose one of --max-size (stop), --rotate-time or --rotate-size (go on "
			"in a new file), and --keep-time or --keep-size (forget the past)");
	if (limits->max_files && !rotates && !retention_keeps(limits))
		return fail(
			err, ERR_USAGE,
			"--max-files needs --rotate-time or --rotate-size, or --keep-time or --keep-size");
	if (rotates && output_is_stream(path))
		return fail(err, ERR_USAGE, "only files can be rotated; give -o the name of one");
	if (limits->rotate_ns && limits->rotate_ns < ROTATE_MIN_NS)
		return fail(err, ERR_USAGE, "--rotate-time must be at least %s",
			    duration_format(ROTATE_MIN_NS).text);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		if (sizes[i] && sizes[i] < SIZE_MIN_BYTES)
			return fail(err, ERR_USAGE,
				    "%s is too small for a capture; give at least %s",
				    size_format(sizes[i]).text, size_format(SIZE_MIN_BYTES).text);
	return true;
}

static u64 inode_at(const char *path)
{
	struct stat status;

	return lstat(path, &status) ? 0 : status.st_ino;
}

/* One that the user has moved away, or has put something else in place of, is left alone. */
static bool oldest_remove(struct retention *retention, struct error *err)
{
	struct finished_file *files = retention->finished.items;
	AUTO_FREE char *path = files->path;
	bool is_ours = inode_at(path) == files->inode;

	memmove(files, files + 1, --retention->finished.count * sizeof(*files));
	retention->removed_files += is_ours;
	return !is_ours || !unlink(path) || fail_errno(err, "cannot remove %s", path);
}

static bool file_next(struct retention *retention, struct error *err)
{
	AUTO_FREE char *moved_to = NULL;
	u64 max_files = retention->limits.max_files;
	struct stat ours = { 0 };

	if (!retention->files++)
		return true;
	fstat(retention->output->fd, &ours);
	if (!output_reopen(retention->output, &moved_to, err))
		return false;
	if (!max_files || !moved_to)
		return true;
	vec_push(&retention->finished, (struct finished_file){ TAKE(moved_to), ours.st_ino });
	return retention->finished.count < max_files || oldest_remove(retention, err);
}

static bool file_write(void *context, const void *data, size_t size_bytes,
		       bool opens_segment UNUSED, struct error *err)
{
	struct retention *retention = context;
	struct chunk_header header;

	chunk_header_parse(data, &header);
	return (header.sequence || file_next(retention, err)) &&
	       output_write(retention->output, data, size_bytes, err);
}

static bool chunk_take(void *context, const void *data, size_t size_bytes, bool opens_segment,
		       struct error *err)
{
	struct retention *retention = context;
	struct chunk_header header;

	chunk_header_parse(data, &header);
	if (retention->recent)
		recent_add(retention->recent, &header, data, size_bytes);
	else if (!file_write(retention, data, size_bytes, opens_segment, err))
		return false;
	retention->events += header.type == CHUNK_EVENTS ? header.events : 0;
	retention->reached_ns = header.to_ns;
	retention->ended = header.type == CHUNK_END;
	retention->chunks++;
	return true;
}

struct writer_options retention_start(struct retention *retention, struct output *output,
				      u64 start_ns)
{
	const struct retention_limits *limits = &retention->limits;
	struct writer_options options = { { chunk_take, retention },
					  start_ns,
					  .threads = rings_encoder_count(),
					  .max_bytes = limits->max_bytes };

	retention->output = output;
	if (limits->max_bytes || limits->rotate_bytes)
		options.chunk_events = (u32)MIN((limits->max_bytes | limits->rotate_bytes) /
							KEPT_SEGMENTS / EVENT_BYTES,
						UINT32_MAX);
	if (!retention_keeps(limits))
		return options;

	u64 keep_bytes = limits->keep_bytes ?: DEFAULT_KEEP_BYTES;

	retention->recent = recent_new(limits->keep_ns ?: UINT64_MAX, keep_bytes);
	options.segment_ns = MIN(MAX(limits->keep_ns / KEPT_SEGMENTS, NS_PER_S), 10 * NS_PER_S);
	options.segment_events = MIN(keep_bytes / KEPT_SEGMENTS / EVENT_BYTES, MIB);
	options.chunk_events = (u32)options.segment_events;
	return options;
}

bool retention_snapshot(struct retention *retention, struct excerpt_totals *totals,
			struct error *err)
{
	return recent_write(retention->recent, (struct writer_sink){ file_write, retention },
			    totals, err);
}

void retention_release(struct retention *retention)
{
	recent_free(TAKE(retention->recent));
	vec_each(&retention->finished, file)
		free(file->path);
	vec_release(&retention->finished);
}
