// SPDX-License-Identifier: GPL-2.0-or-later
/* The scanner finds chunks, decoders unpack them ahead on other threads, and this orders it all. */
#include "format/reader.h"

#include "base/workers.h"
#include "format/decoder.h"
#include "format/scanner.h"

#define MAX_THREADS 16

struct job {
	struct scanned scanned;
	struct scan_position after;
	struct buffer stored;
	struct decoder decoder;
	const struct event_types *wanted;
	bool malformed;
};

struct reader {
	struct reader_options options;
	struct scanner scanner;
	struct definitions definitions;
	struct extensions extensions;
	u64 skipped_events;
	struct workers *workers;
	size_t max_jobs;
	struct job *jobs;
	size_t jobs_given;
	bool scanned_all;
	struct job *current; /* taken from the workers, and not yet delivered */
	u64 segment;
	u64 malformed_chunks, malformed_events; /* behind valid checksums */
	bool stale; /* the stream lacks some of the state */
	bool carrying; /* this segment's carried events are delivered */
	struct reader_status status;
};

static bool holds_events(const struct chunk_header *header)
{
	return header->type == CHUNK_CARRIED || header->type == CHUNK_EVENTS;
}

static void job_run(void *argument)
{
	struct job *job = argument;

	job->malformed =
		holds_events(&job->scanned.header) &&
		!decoder_run(&job->decoder, &job->scanned.header, job->stored.items, job->wanted);
}

static void status_update(struct reader *reader, const struct scan_position *at)
{
	struct reader_status *status = &reader->status;

	status->capture_id = at->last.capture_id;
	status->version = (unsigned)at->last.version;
	status->start_ns = at->last.start_ns;
	status->bytes = at->offset;
	status->chunks = at->chunks - reader->malformed_chunks;
	status->segments = at->segments;
	status->events = at->events - reader->malformed_events;
	status->damaged_chunks = at->damaged_chunks + reader->malformed_chunks;
	status->ended = at->ended;
	status->followed = at->followed;
}

static bool read_ahead(struct reader *reader, struct error *err)
{
	for (size_t pending; !reader->scanned_all &&
			     (pending = workers_pending(reader->workers)) < reader->max_jobs;) {
		struct job *job = &reader->jobs[reader->jobs_given % reader->max_jobs];

		if (pending && !scan_ready(&reader->scanner))
			break;
		if (!scan_next(&reader->scanner, &job->scanned, err))
			return false;
		reader->scanned_all = !job->scanned.found;
		if (reader->scanned_all)
			break;
		job->after = reader->scanner.at;
		job->wanted = reader->options.wanted;
		job->stored.count = 0;
		buffer_add(&job->stored, job->scanned.stored, job->scanned.header.stored_bytes);
		reader->jobs_given++;
		workers_give(reader->workers, job);
	}
	return true;
}

struct segment_start {
	struct scan_position position;
	u64 from_ns;
};

/* Lowers *@time_ns to the entry of the oldest call that the segment at the scanner carries. */
static bool oldest_call_find(struct reader *reader, u64 *time_ns, struct error *err)
{
	AUTO(decoder_release) struct decoder decoder = { &reader->extensions };
	struct scanned chunk;

	while (scan_next(&reader->scanner, &chunk, err)) {
		if (!chunk.found || chunk.header.type != CHUNK_CARRIED ||
		    !decoder_run(&decoder, &chunk.header, chunk.stored, NULL))
			return true;
		vec_each(&decoder.events, event)
			if (event_base(*event) == EVENT_root_enter)
				*time_ns = MIN(*time_ns, (*event)->time_ns);
	}
	return false;
}

/* Leaves the scanner before the last segment that starts before `skip_before_ns`. */
static bool segments_skip(struct reader *reader, struct error *err)
{
	struct scanner *scanner = &reader->scanner;
	AUTO_VEC VEC(struct segment_start) starts = { 0 };
	u64 needed_ns = UINT64_MAX;

	vec_push(&starts, (struct segment_start){ scanner->at });
	for (;;) {
		struct scan_position before = scanner->at;
		struct scanned chunk;

		if (!scan_next(scanner, &chunk, err))
			return false;
		if (!chunk.found ||
		    chunk.header.from_ns - chunk.header.start_ns >= reader->options.skip_before_ns)
			break;
		if (!(chunk.header.flags & CHUNK_OPENS_SEGMENT))
			continue;
		starts.count *= reader->options.whole_calls;
		vec_push(&starts, (struct segment_start){ before, chunk.header.from_ns });
	}
	if (reader->options.whole_calls &&
	    (!scan_return(scanner, &vec_last(&starts).position, err) ||
	     !oldest_call_find(reader, &needed_ns, err)))
		return false;
	while (starts.count > 1 && vec_last(&starts).from_ns >= needed_ns)
		starts.count--;
	return scan_return(scanner, &vec_last(&starts).position, err);
}

static bool reader_start(struct reader *reader, int fd, struct error *err)
{
	struct scanner *scanner = &reader->scanner;

	if (!scan_init(scanner, fd, reader->options.unread, reader->options.peeks, err))
		return false;
	bool has_marker = !memcmp(scanner->window.items, CHUNK_MARKER,
				  MIN(scanner->window.count, CHUNK_MARKER_BYTES));

	if (reader->options.skip_before_ns && scanner->file_offset >= 0 &&
	    !segments_skip(reader, err))
		return false;
	if (reader->options.start && !scan_return(scanner, reader->options.start, err))
		return false;
	u64 skipped_to_ns = scanner->at.last.to_ns;

	if (!read_ahead(reader, err))
		return false;
	if (!reader->jobs_given && has_marker)
		return fail(
			err, ERR_DAMAGED,
			"it is cut or damaged so early that not one chunk is whole; copy the original again");
	if (!reader->jobs_given)
		return fail(err, ERR_FAILED, "it is not a capture; record one with `krec -o FILE`");
	status_update(reader, &reader->jobs[0].after);
	reader->status.end_ns = MAX(skipped_to_ns, reader->status.start_ns);
	return true;
}

struct reader *reader_open(int fd, const struct reader_options *options, struct error *err)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));
	unsigned threads = MIN(options->threads, MAX_THREADS);

	reader->options = *options;
	reader->max_jobs = threads ? threads + 3 : 1;
	reader->jobs = xcalloc(reader->max_jobs, sizeof(struct job));
	reader->workers = workers_new(threads, reader->max_jobs, job_run);
	reader->stale = true;
	reader->extensions = (struct extensions){ .lock = PTHREAD_MUTEX_INITIALIZER };
	for (size_t i = 0; i < reader->max_jobs; i++)
		reader->jobs[i].decoder.extensions = &reader->extensions;
	definitions_init(&reader->definitions, options->names);
	if (reader_start(reader, fd, err))
		return reader;
	reader_free(reader);
	return NULL;
}

static void jobs_discard(struct reader *reader)
{
	reader->current = NULL;
	while (workers_take(reader->workers, true))
		continue;
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	jobs_discard(reader);
	workers_free(reader->workers);
	for (size_t i = 0; i < reader->max_jobs; i++) {
		vec_release(&reader->jobs[i].stored);
		decoder_release(&reader->jobs[i].decoder);
	}
	free(reader->jobs);
	definitions_release(&reader->definitions);
	extensions_release(&reader->extensions);
	scan_release(&reader->scanner);
	free(reader);
}

static void batch_set(struct reader *reader, enum batch_type type, u64 to_ns, struct batch *batch)
{
	*batch = (struct batch){ .type = type, .from_ns = reader->status.end_ns, .to_ns = to_ns };
	reader->status.end_ns = to_ns;
	reader->stale |= type == BATCH_GAP;
}

static void job_define(struct reader *reader, struct job *job)
{
	const struct chunk_header *header = &job->scanned.header;

	if (header->segment != reader->segment)
		definitions_clear(&reader->definitions);
	reader->segment = header->segment;
	if (header->flags & CHUNK_OPENS_SEGMENT) {
		reader->carrying = reader->stale;
		reader->stale = false;
	}
	size_t id = reader->definitions.by_id.count;

	job->malformed =
		job->malformed || !definitions_read(&reader->definitions, job->decoder.definitions);
	for (; reader->options.defined && id < reader->definitions.by_id.count; id++) {
		struct name *name = reader->definitions.by_id.items[id];

		if (name && name->type == NAME_STACK)
			reader->options.defined(reader->options.context, (struct stack *)name);
	}
}

/* Whether the job makes a batch. */
static bool job_deliver(struct reader *reader, struct job *job, struct batch *batch)
{
	const struct chunk_header *header = &job->scanned.header;
	bool carried = header->type == CHUNK_CARRIED;

	if (!holds_events(header))
		return false;
	job_define(reader, job);
	if (job->malformed) {
		reader->malformed_chunks++;
		reader->malformed_events += carried ? 0 : header->events;
		batch_set(reader, BATCH_GAP, header->to_ns, batch);
		return true;
	}
	if (carried && !reader->carrying && !reader->stale)
		return false;
	decoder_resolve(&job->decoder, &reader->definitions, !carried);
	reader->skipped_events += carried ? 0 : job->decoder.skipped_events;
	batch_set(reader, carried ? BATCH_CARRIED : BATCH_EVENTS, header->to_ns, batch);
	batch->events = job->decoder.events.items;
	batch->count = job->decoder.events.count;
	return true;
}

bool reader_next(struct reader *reader, struct batch *batch, struct error *err)
{
	for (bool made = false; !made;) {
		if (!reader->current && !read_ahead(reader, err))
			return false;
		struct job *job = reader->current ?: workers_take(reader->workers, true);

		reader->current = NULL;
		if (!job) {
			status_update(reader, &reader->scanner.at);
			batch_set(reader, BATCH_END, reader->scanner.at.last.to_ns, batch);
			return true;
		}
		if (job->malformed && job->decoder.unknown_feature[0])
			return fail(
				err, ERR_UNSUPPORTED,
				"it needs the feature '%s', which this program lacks; use a kanalyze at "
				"least as new as the krec that wrote it",
				job->decoder.unknown_feature);
		made = job->scanned.after_gap;
		if (made) {
			job->scanned.after_gap = false;
			reader->current = job;
			batch_set(reader, BATCH_GAP, job->scanned.header.from_ns, batch);
		} else {
			made = job_deliver(reader, job, batch);
		}
		status_update(reader, &job->after);
	}
	return true;
}

bool reader_skip_rest(struct reader *reader, struct error *err)
{
	struct scanned chunk;

	jobs_discard(reader);
	for (; !reader->scanned_all; reader->scanned_all = !chunk.found)
		if (!scan_next(&reader->scanner, &chunk, err))
			return false;
	return true;
}

void reader_want(struct reader *reader, const struct event_types *wanted)
{
	reader->options.wanted = wanted;
}

bool reader_leave(struct reader *reader, struct error *err)
{
	return scan_leave(&reader->scanner, reader->options.unread, err);
}

u64 reader_unknown_events(struct reader *reader,
			  bool (*is_known)(const void *context, const char *type),
			  const void *context)
{
	u64 count = reader->skipped_events;

	pthread_mutex_lock(&reader->extensions.lock);
	map_each(&reader->extensions.known, slot) {
		const struct extension *extension = slot->value;

		if (!extension->base && !is_known(context, extension->info.name))
			count += extension->events;
	}
	pthread_mutex_unlock(&reader->extensions.lock);
	return count;
}

const struct reader_status *reader_status(const struct reader *reader)
{
	return &reader->status;
}
