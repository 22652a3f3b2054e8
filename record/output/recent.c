// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/output/recent.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/file.h"

struct segment {
	u64 from_ns;
	struct buffer chunks;
};

struct recent {
	u64 keep_ns, keep_bytes;
	atomic_bool overflowed;
	pthread_mutex_t lock;
	VEC(struct segment) segments;
	u64 bytes, start_ns, to_ns;
};

struct recent *recent_new(u64 keep_ns, u64 keep_bytes)
{
	struct recent *recent = xcalloc(1, sizeof(*recent));

	recent->keep_ns = keep_ns;
	recent->keep_bytes = keep_bytes;
	pthread_mutex_init(&recent->lock, NULL);
	return recent;
}

void recent_free(struct recent *recent)
{
	if (!recent)
		return;
	vec_each(&recent->segments, segment)
		vec_release(&segment->chunks);
	vec_release(&recent->segments);
	free(recent);
}

static void oldest_drop(struct recent *recent)
{
	struct segment *segments = recent->segments.items;

	while (recent->segments.count > 1) {
		bool expired = recent->to_ns - segments[1].from_ns >= recent->keep_ns;

		if (!expired && recent->bytes <= recent->keep_bytes)
			break;
		if (!expired)
			recent->overflowed = true;
		recent->bytes -= segments->chunks.count;
		vec_release(&segments->chunks);
		memmove(segments, segments + 1, --recent->segments.count * sizeof(*segments));
	}
}

void recent_add(struct recent *recent, const struct chunk_header *header, const void *chunk,
		size_t size_bytes)
{
	pthread_mutex_lock(&recent->lock);
	if (header->flags & CHUNK_OPENS_SEGMENT)
		vec_push(&recent->segments, (struct segment){ header->from_ns });
	buffer_add(&vec_last(&recent->segments).chunks, chunk, size_bytes);
	recent->bytes += size_bytes;
	recent->start_ns = header->start_ns;
	recent->to_ns = header->to_ns;
	oldest_drop(recent);
	pthread_mutex_unlock(&recent->lock);
}

bool recent_overflowed(const struct recent *recent)
{
	return recent->overflowed;
}

/* A copy, so that a slow disk does not hold up the recording. */
static bool segments_copy(struct recent *recent, int fd, u64 *from_ns)
{
	bool copied = true;

	pthread_mutex_lock(&recent->lock);
	vec_each(&recent->segments, segment)
		copied = copied && fd_write_all(fd, segment->chunks.items, segment->chunks.count);
	if (recent->segments.count)
		*from_ns = MAX(recent->segments.items[0].from_ns,
			       recent->to_ns - MIN(recent->to_ns, recent->keep_ns)) -
			   recent->start_ns;
	pthread_mutex_unlock(&recent->lock);
	return copied && !lseek(fd, 0, SEEK_SET);
}

bool recent_write(struct recent *recent, struct writer_sink sink, struct excerpt_totals *totals,
		  struct error *err)
{
	AUTO(names_release) struct names names = { 0 };
	AUTO_CLOSE int fd = memfd_create("recent", MFD_CLOEXEC);
	struct excerpt_options options = { &names, 0, UINT64_MAX, sink, .open_ended = true };

	if (fd < 0 || !segments_copy(recent, fd, &options.from_ns))
		return fail_errno(err, "cannot copy the recent past");
	return excerpt_write(fd, &options, totals, err);
}
