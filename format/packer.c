// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/packer.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/workers.h"
#include "format/encoder.h"

#define QUEUE_LEAST_CHUNKS 8
#define INDEX_MAX_ENTRIES 65536

struct index_entry {
	u64 offset, sequence, from_ns;
};

/* What one thread needs for one chunk. */
struct workspace {
	struct encoder *encoder;
	ZSTD_CCtx *zstd;
	struct payload payload;
	struct buffer packed;
};

struct packer {
	struct writer_sink sink;
	struct workers *workers;
	/* One for each thread. Jobs end in order, so they can take these in turn. */
	VEC(struct workspace) workspaces;
	u64 max_bytes, given;
	size_t max_jobs;
	atomic_uint_least64_t bytes;
	atomic_bool failed, full;

	pthread_mutex_t lock;
	pthread_cond_t has_written;
	u64 written;
	/* The rest belongs to the job whose turn it is, and `failure` only until `failed` is set.
	 */
	struct error failure;
	u64 earlier_bytes; /* of the captures before this one */
	VEC(struct index_entry) index;
	u64 index_stride; /* a very long capture lists only one segment in this many */
};

struct job {
	struct packer *packer;
	struct draft *draft;
	u64 number;
};

static void index_note(struct packer *packer, const struct chunk_header *header)
{
	if (packer->index.count == INDEX_MAX_ENTRIES) {
		packer->index.count /= 2;
		packer->index_stride *= 2;
		for (size_t i = 0; i < packer->index.count; i++)
			packer->index.items[i] = packer->index.items[2 * i];
	}
	if (header->segment % packer->index_stride == 0)
		vec_push(&packer->index,
			 (struct index_entry){ packer->bytes - packer->earlier_bytes,
					       header->sequence, header->from_ns });
}

static void index_put(const struct packer *packer, struct buffer *out)
{
	buffer_add_varint(out, packer->index.count);
	vec_each(&packer->index, entry) {
		buffer_add_varint(out, entry->offset);
		buffer_add_varint(out, entry->sequence);
		buffer_add_varint(out, entry->from_ns);
	}
}

/* Whether a chunk of @size_bytes leaves room for an end chunk. */
static bool chunk_fits(const struct packer *packer, size_t size_bytes)
{
	size_t index_bytes = (3 * packer->index.count + 4) * VARINT_MAX_BYTES;

	return !packer->max_bytes ||
	       packer->bytes + size_bytes + CHUNK_HEADER_BYTES + ZSTD_compressBound(index_bytes) <=
		       packer->max_bytes;
}

static void end_pack(const struct packer *packer, struct chunk_header *header,
		     struct workspace *space)
{
	header->type = CHUNK_END;
	header->flags = header->events = 0;
	header->to_ns = header->from_ns;
	space->payload.bytes.count = space->payload.breaks.count = 0;
	index_put(packer, &space->payload.bytes);
	chunk_pack(header, &space->payload, space->zstd, &space->packed);
}

static void chunk_write(struct packer *packer, struct chunk_header *header, struct workspace *space)
{
	if (!header->sequence) {
		packer->earlier_bytes = packer->bytes;
		packer->index.count = 0;
		packer->index_stride = 1;
	}
	packer->full = header->type != CHUNK_END && !chunk_fits(packer, space->packed.count);
	if (packer->full || header->type == CHUNK_END)
		end_pack(packer, header, space);

	bool opens_segment = header->flags & CHUNK_OPENS_SEGMENT;

	if (opens_segment)
		index_note(packer, header);
	if (packer->sink.write(packer->sink.context, space->packed.items, space->packed.count,
			       opens_segment, &packer->failure))
		packer->bytes += space->packed.count;
	else
		packer->failed = true;
}

static bool has_stopped(const struct packer *packer)
{
	return packer->failed || packer->full;
}

static void job_run(void *argument)
{
	const struct job *job = argument;
	struct packer *packer = job->packer;
	struct workspace *space = &packer->workspaces.items[job->number % packer->workspaces.count];
	struct chunk_header header = job->draft->header;

	if (!has_stopped(packer) && header.type != CHUNK_END) {
		encoder_encode(space->encoder, job->draft, &space->payload);
		chunk_pack(&header, &space->payload, space->zstd, &space->packed);
	}
	pthread_mutex_lock(&packer->lock);
	while (packer->written != job->number)
		pthread_cond_wait(&packer->has_written, &packer->lock);
	pthread_mutex_unlock(&packer->lock);

	if (!has_stopped(packer))
		chunk_write(packer, &header, space);

	pthread_mutex_lock(&packer->lock);
	packer->written++;
	pthread_mutex_unlock(&packer->lock);
	pthread_cond_broadcast(&packer->has_written);
	draft_shed(job->draft);
}

struct packer *packer_new(struct writer_sink sink, unsigned threads, u64 max_bytes)
{
	struct packer *packer = xcalloc(1, sizeof(*packer));

	packer->sink = sink;
	packer->max_bytes = max_bytes;
	packer->max_jobs = threads ? MAX(QUEUE_LEAST_CHUNKS, 2 * (size_t)threads) : 1;
	pthread_mutex_init(&packer->lock, NULL);
	pthread_cond_init(&packer->has_written, NULL);
	while (packer->workspaces.count < MAX(threads, 1)) {
		vec_push(&packer->workspaces,
			 (struct workspace){ encoder_new(), ZSTD_createCCtx() });
		if (!vec_last(&packer->workspaces).zstd) {
			error_set(&packer->failure, ERR_FAILED, "out of memory");
			packer->failed = true;
		}
	}
	packer->workers = workers_new(threads, packer->max_jobs, job_run);
	return packer;
}

bool packer_is_full(const struct packer *packer)
{
	return workers_pending(packer->workers) == packer->max_jobs;
}

void packer_give(struct packer *packer, struct draft *draft)
{
	struct job job = { packer, draft, packer->given++ };

	workers_give(packer->workers, xmemdup(&job, sizeof(job)));
}

struct draft *packer_take(struct packer *packer, bool wait)
{
	AUTO_FREE struct job *job = workers_take(packer->workers, wait);

	return job ? job->draft : NULL;
}

bool packer_check(const struct packer *packer, struct error *err)
{
	if (!packer->failed)
		return true;
	*err = packer->failure;
	return false;
}

u64 packer_bytes(const struct packer *packer)
{
	return packer->bytes;
}

void packer_free(struct packer *packer)
{
	workers_free(packer->workers);
	vec_each(&packer->workspaces, space) {
		encoder_free(space->encoder);
		ZSTD_freeCCtx(space->zstd);
		vec_release(&space->payload.bytes);
		vec_release(&space->payload.breaks);
		vec_release(&space->packed);
	}
	vec_release(&packer->workspaces);
	vec_release(&packer->index);
	free(packer);
}
