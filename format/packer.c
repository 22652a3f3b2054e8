// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/packer.h"

#include <stdatomic.h>

#include "base/workers.h"

#define QUEUE_MAX_CHUNKS 16
#define INDEX_MAX_ENTRIES 65536

struct index_entry {
	u64 offset, sequence, from_ns;
};

struct packer {
	struct writer_sink sink;
	struct workers *workers;
	u64 max_bytes;
	atomic_uint_least64_t bytes;
	atomic_bool failed;
	/* The rest belongs to the worker, and `failure` only until `failed` is set. */
	struct error failure;
	bool full;
	u64 earlier_bytes; /* of the captures before this one */
	ZSTD_CCtx *zstd;
	struct buffer packed;
	VEC(struct index_entry) index;
	u64 index_stride; /* a very long capture lists only one segment in this many */
};

struct job {
	struct packer *packer;
	struct chunk_header header;
	struct payload payload;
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

/* Whether the packed chunk leaves room for an end chunk. */
static bool packed_fits(const struct packer *packer)
{
	size_t index_bytes = (3 * packer->index.count + 4) * VARINT_MAX_BYTES;

	return !packer->max_bytes || packer->bytes + packer->packed.count + CHUNK_HEADER_BYTES +
						     ZSTD_compressBound(index_bytes) <=
					     packer->max_bytes;
}

static void job_pack(struct packer *packer, struct job *job)
{
	struct chunk_header *header = &job->header;

	if (header->type != CHUNK_END) {
		chunk_pack(header, &job->payload, packer->zstd, &packer->packed);
		if (packed_fits(packer))
			return;
		packer->full = true;
		header->type = CHUNK_END;
		header->flags = header->events = 0;
		header->to_ns = header->from_ns;
		job->payload.bytes.count = job->payload.breaks.count = 0;
	}
	index_put(packer, &job->payload.bytes);
	chunk_pack(header, &job->payload, packer->zstd, &packer->packed);
}

static void job_write(struct packer *packer, struct job *job)
{
	if (!job->header.sequence) {
		packer->earlier_bytes = packer->bytes;
		packer->index.count = 0;
		packer->index_stride = 1;
	}
	job_pack(packer, job);

	bool opens_segment = job->header.flags & CHUNK_OPENS_SEGMENT;

	if (opens_segment)
		index_note(packer, &job->header);
	if (packer->sink.write(packer->sink.context, packer->packed.items, packer->packed.count,
			       opens_segment, &packer->failure))
		packer->bytes += packer->packed.count;
	else
		packer->failed = true;
}

static void job_run(void *argument)
{
	struct job *job = argument;

	if (!job->packer->failed && !job->packer->full)
		job_write(job->packer, job);
	vec_release(&job->payload.bytes);
	vec_release(&job->payload.breaks);
}

struct packer *packer_new(struct writer_sink sink, bool background, u64 max_bytes)
{
	struct packer *packer = xcalloc(1, sizeof(*packer));

	packer->sink = sink;
	packer->zstd = ZSTD_createCCtx();
	packer->max_bytes = max_bytes;
	packer->workers = workers_new(background, QUEUE_MAX_CHUNKS, job_run);
	if (!packer->zstd) {
		error_set(&packer->failure, ERR_FAILED, "out of memory");
		packer->failed = true;
	}
	return packer;
}

void packer_give(struct packer *packer, const struct chunk_header *header, struct payload payload)
{
	struct job job = { packer, *header, payload };

	if (workers_pending(packer->workers) == QUEUE_MAX_CHUNKS)
		free(workers_take(packer->workers, true));
	workers_give(packer->workers, xmemdup(&job, sizeof(job)));
}

bool packer_check(struct packer *packer, bool wait, struct error *err)
{
	for (struct job *job; (job = workers_take(packer->workers, wait));)
		free(job);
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
	struct error reported_earlier;

	packer_check(packer, true, &reported_earlier);
	workers_free(packer->workers);
	ZSTD_freeCCtx(packer->zstd);
	vec_release(&packer->packed);
	vec_release(&packer->index);
	free(packer);
}
