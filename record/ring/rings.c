// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/ring/rings.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "base/units.h"

#define RING_MIN_BYTES (256 * KIB)
#define RING_MAX_BYTES (256 * MIB)
#define DEFAULT_MIN_BYTES MIB
#define DEFAULT_MAX_BYTES (16 * MIB)
#define DEFAULT_TOTAL_BYTES (64 * MIB)
#define BATCH_BYTES (64 * KIB)
/* How long a producer that was preempted in mid-record may hold back the other CPUs' events. */
#define STRAGGLER_NS NS_PER_S

static u32 cpu_count(void)
{
	int count = libbpf_num_possible_cpus();

	return (u32)MAX(count, 1);
}

u64 rings_size(u64 asked_bytes)
{
	u64 size_bytes = asked_bytes ? RING_MIN_BYTES : DEFAULT_MIN_BYTES;

	while (asked_bytes ? size_bytes < MIN(asked_bytes, RING_MAX_BYTES)
			   : size_bytes < DEFAULT_MAX_BYTES &&
				     2 * size_bytes * cpu_count() <= DEFAULT_TOTAL_BYTES)
		size_bytes *= 2;
	return size_bytes;
}

static size_t ring_stride(u64 ring_bytes)
{
	return RING_HEADER_BYTES + ring_bytes + RING_SPARE_BYTES;
}

static void rings_make(void *argument)
{
	struct rings *rings = argument;
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);

	rings->map_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "rings", sizeof(u32),
				       (u32)ring_stride(rings->ring_bytes), cpu_count(), &options);
}

void rings_begin(struct rings *rings, u64 ring_bytes)
{
	rings->ring_bytes = ring_bytes;
	rings->maker = workers_new(1, 1, rings_make);
	workers_give(rings->maker, rings);
}

bool rings_configure(struct rings *rings, struct loader *loader, struct error *err)
{
	workers_take(rings->maker, true);
	if (rings->map_fd == -ENOMEM || rings->map_fd == -E2BIG)
		return fail(err, ERR_FAILED,
			    "the kernel has no memory for the rings; try a smaller --buffer");
	errno = -(rings->map_fd < 0
			  ? rings->map_fd
			  : bpf_map__reuse_fd(loader_map(loader, "rings"), rings->map_fd));
	return !errno || fail_errno(err, "cannot make the rings");
}

bool rings_map(struct rings *rings, struct error *err)
{
	size_t stride = ring_stride(rings->ring_bytes), size_bytes = cpu_count() * stride;
	char *memory = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, rings->map_fd, 0);

	if (memory == MAP_FAILED)
		return fail_errno(err, "cannot map the rings");
	rings->memory = memory;
	rings->memory_bytes = size_bytes;
	for (u32 cpu = 0; cpu < cpu_count(); cpu++)
		vec_push(&rings->readers, (struct ring_reader){
						  .ring = (void *)(memory + cpu * stride),
						  .ring_bytes = rings->ring_bytes,
						  .cpu = (u16)cpu,
					  });
	return true;
}

void rings_release(struct rings *rings)
{
	if (rings->maker) {
		workers_take(rings->maker, true);
		workers_free(TAKE(rings->maker));
		guard_close(&rings->map_fd);
	}
	if (rings->memory)
		munmap(TAKE(rings->memory), rings->memory_bytes);
	vec_release(&rings->readers);
}

void rings_mark_guarded(struct rings *rings, enum guarded what)
{
	vec_each(&rings->readers, reader)
		__atomic_fetch_or(&reader->ring->guarded, what, __ATOMIC_SEQ_CST);
}

/* One limit for records of every size, so that a full ring loses all events and not just some. */
static void room_publish(struct ring_reader *reader)
{
	struct ring *ring = reader->ring;

	ring->busy_from = reader->tail + reader->ring_bytes / 2;
	__atomic_store_n(&ring->limit,
			 ring->live ? reader->tail + reader->ring_bytes - RECORD_MAX_BYTES : 0,
			 __ATOMIC_RELEASE);
}

void rings_switch(struct rings *rings, bool live)
{
	vec_each(&rings->readers, reader) {
		/* In this order, a producer that finds no room while we switch counts no loss. */
		if (live) {
			reader->safe_ns = reader->looked_ns = clock_now_ns();
			__atomic_store_n(&reader->ring->limit,
					 reader->ring_bytes - RECORD_MAX_BYTES, __ATOMIC_SEQ_CST);
		}
		__atomic_store_n(&reader->ring->live, live, __ATOMIC_SEQ_CST);
		room_publish(reader);
	}
}

/* The size of the committed records at @start that lie side by side and in order of time. */
static size_t records_measure(struct ring_reader *reader, const u8 *start, size_t limit_bytes)
{
	const u8 *at = start;
	u64 last_ns = 0;

	while (at < start + limit_bytes) {
		const struct event *event = (const void *)at;
		u16 words = __atomic_load_n(&event->words, __ATOMIC_ACQUIRE);

		if (!words || event->time_ns < last_ns)
			break;
		last_ns = event->time_ns;
		at += (size_t)words * 8;
	}
	reader->last_ns = MAX(reader->last_ns, last_ns);
	return (size_t)(at - start);
}

/*
 * In one pass, which leaves the ring's cache lines with its producer for less time than two. The
 * choice between clones would run before ThreadSanitizer is ready for it.
 */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
__attribute__((target_clones("avx2", "default")))
#endif
static void
records_move(u8 *to, u8 *from, size_t size_bytes)
{
	typedef u64 block __attribute__((vector_size(32), aligned(8)));
	size_t at = 0;

#pragma GCC unroll 4
	for (; at + sizeof(block) <= size_bytes; at += sizeof(block)) {
		*(block *)(to + at) = *(block *)(from + at);
		*(block *)(from + at) = (block){ 0 };
	}
	memcpy(to + at, from + at, size_bytes - at);
	memset(from + at, 0, size_bytes - at);
}

static size_t records_read(struct ring_reader *reader, u64 head, struct ring_batches *out)
{
	u64 offset = reader->tail & (reader->ring_bytes - 1);
	u8 *start = reader->ring->data + offset;
	size_t size_bytes = records_measure(
		reader, start,
		MIN(MIN(head - reader->tail, reader->ring_bytes - offset), BATCH_BYTES));

	if (!size_bytes)
		return 0;
	struct ring_batch *batch = xmalloc(sizeof(*batch) + size_bytes);

	*batch = (struct ring_batch){ .cpu = reader->cpu, .size_bytes = (u32)size_bytes };
	records_move(batch->records, start, size_bytes);
	vec_push(out, batch);
	reader->tail += size_bytes;
	room_publish(reader);
	return size_bytes;
}

static u64 head_load(const struct ring_reader *reader)
{
	return __atomic_load_n(&reader->ring->head, __ATOMIC_SEQ_CST);
}

size_t ring_read(struct ring_reader *reader, size_t budget_bytes, struct ring_batches *out)
{
	u64 now_ns = clock_now_ns(), head = head_load(reader);
	size_t total_bytes = 0, size_bytes = 1;

	while (reader->tail < head && total_bytes < budget_bytes && size_bytes) {
		size_bytes = records_read(reader, head, out);
		total_bytes += size_bytes;
	}
	/* The head moves back when a record gives up room that it did not use. */
	if (reader->tail >= head || reader->tail >= head_load(reader))
		reader->safe_ns = now_ns;
	else if (!size_bytes && now_ns > STRAGGLER_NS)
		reader->safe_ns = MAX(MAX(reader->safe_ns, reader->last_ns), now_ns - STRAGGLER_NS);
	else
		reader->safe_ns = MAX(reader->safe_ns, reader->last_ns);
	return total_bytes;
}

void ring_read_losses(struct ring_reader *reader, u64 watermark_ns, struct ring_batches *out)
{
	u64 from_ns = MAX(reader->looked_ns, watermark_ns);

	reader->looked_ns = clock_now_ns();
	for (unsigned cause = 0; cause < LOSS_CAUSE_COUNT; cause++) {
		for (unsigned source = 0; source < SOURCE_COUNT; source++) {
			u64 total = __atomic_load_n(&reader->ring->lost[cause][source],
						    __ATOMIC_RELAXED);
			u64 count = total - reader->lost[cause][source];

			if (!count)
				continue;
			reader->lost[cause][source] = total;
			/* A ring drops events only once it has taken all those that we then read.
			 */
			u64 start_ns =
				cause == LOSS_RING ? MAX(reader->last_ns, watermark_ns) : from_ns;

			vec_push(out, ring_batch_of_note(
					      MAKE_EVENT(loss, 0, reader->cpu, 0,
							 .source = NOTE_TEXT(source_name(source)),
							 .cause = cause, .count = count,
							 .duration_ns = clock_now_ns() - start_ns),
					      start_ns));
		}
	}
}

/* How many they are is not known, so the count is the least that it can be. */
void ring_read_remainder(struct ring_reader *reader, u64 watermark_ns, struct ring_batches *out)
{
	const u64 head = head_load(reader), start_ns = MAX(reader->last_ns, watermark_ns);
	const u64 count = (head - MIN(head, reader->tail)) / RECORD_MAX_BYTES;
	u8 *next = reader->ring->data + (reader->tail & (reader->ring_bytes - 1));

	if (count && !records_measure(reader, next, sizeof(u64)))
		vec_push(out,
			 ring_batch_of_note(MAKE_EVENT(loss, 0, reader->cpu, 0,
						       .source = NOTE_TEXT("any"),
						       .cause = LOSS_LATE, .count = count,
						       .duration_ns = clock_now_ns() - start_ns),
					    start_ns));
}
