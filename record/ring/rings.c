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
#define RINGS_PER_DRAINER 8
#define RINGS_PER_ENCODER 4
#define MAX_THREADS 32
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

static unsigned thread_count(unsigned rings_each)
{
	return MIN((cpu_count() + rings_each - 1) / rings_each, MAX_THREADS);
}

unsigned rings_drainer_count(void)
{
	return thread_count(RINGS_PER_DRAINER);
}

unsigned rings_encoder_count(void)
{
	return thread_count(RINGS_PER_ENCODER);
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
						  .batch_events = block_max_events(cpu_count()),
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
	ring->copy_limit = reader->refuses_copies ? 0 : ring->busy_from;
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

static size_t records_read(struct ring_reader *reader, const struct triage *triage,
			   struct ring_batches *out)
{
	const u64 offset = reader->tail & (reader->ring_bytes - 1);
	struct records records = {
		reader->ring->data + offset,
		MIN(MIN(reader->head - reader->tail, reader->ring_bytes - offset), BATCH_BYTES),
		reader->batch_events, reader->cpu
	};
	struct ring_batch *batch = records_take(triage, &records);

	if (!batch)
		return 0;
	vec_push(out, batch);
	reader->last_ns = MAX(reader->last_ns, records.last_ns);
	reader->tail += records.size_bytes;
	room_publish(reader);
	return records.size_bytes;
}

static u64 head_load(const struct ring_reader *reader)
{
	return __atomic_load_n(&reader->ring->head, __ATOMIC_SEQ_CST);
}

void ring_refuse_copies(struct ring_reader *reader, bool refuses)
{
	if (TAKE_LEAVING(reader->refuses_copies, refuses) != refuses)
		room_publish(reader);
}

bool ring_is_overdue(const struct ring_reader *reader)
{
	return head_load(reader) > reader->tail + 2 * reader->ring_bytes / DOORBELLS_PER_RING;
}

void ring_look(struct ring_reader *reader)
{
	reader->head_ns = clock_now_ns();
	reader->head = head_load(reader);
}

size_t ring_read(struct ring_reader *reader, const struct triage *triage, size_t budget_bytes,
		 struct ring_batches *out)
{
	const u64 now_ns = reader->head_ns, head = reader->head;
	size_t total_bytes = 0, size_bytes = 1;

	while (reader->tail < head && total_bytes < budget_bytes && size_bytes) {
		size_bytes = records_read(reader, triage, out);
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
	const struct event *next =
		(void *)(reader->ring->data + (reader->tail & (reader->ring_bytes - 1)));

	if (count && !__atomic_load_n(&next->words, __ATOMIC_ACQUIRE))
		vec_push(out,
			 ring_batch_of_note(MAKE_EVENT(loss, 0, reader->cpu, 0,
						       .source = NOTE_TEXT("any"),
						       .cause = LOSS_LATE, .count = count,
						       .duration_ns = clock_now_ns() - start_ns),
					    start_ns));
}
