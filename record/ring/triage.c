// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/ring/triage.h"

#define LISTED_SLOTS 128

struct records records_measure(const struct triage *triage, u8 *start, size_t limit_bytes,
			       u32 max_count)
{
	const u8 *at = start, *limit = start + limit_bytes;
	unsigned needs = 0;
	u32 left = max_count;
	u64 last_ns = 0;

	while (at < limit) {
		const struct event *event = (const void *)at;
		const size_t words = __atomic_load_n(&event->words, __ATOMIC_ACQUIRE);

		if (UNLIKELY(!words || event->time_ns < last_ns))
			break;
		last_ns = event->time_ns;
		needs |= triage->needs[event->type];
		at += words * 8;
		if (UNLIKELY(!--left))
			break;
	}
	return (struct records){ start, (u32)(at - start), max_count - left, last_ns, needs };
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

/* Adds names to a list, and mostly not twice. */
struct lister {
	struct name_list *list;
	const struct name *listed[LISTED_SLOTS];
};

struct division {
	const struct triage *triage;
	struct ring_batch *batch;
	struct event_block *block;
	struct lister batch_names, block_names;
};

static void names_list(struct lister *lister, const struct event *event, u32 named_cells)
{
	for (; named_cells; named_cells &= named_cells - 1) {
		struct name *name = event_cells(event)[__builtin_ctz(named_cells)].name;
		const struct name **slot =
			&lister->listed[hash_spread((uintptr_t)name) % LISTED_SLOTS];

		if (TAKE_LEAVING(*slot, name) != name)
			vec_push(lister->list, name);
	}
}

/* Puts the known names in their cells, and gives each a bit. Returns whether that was all. */
static bool names_fill(const struct triage *triage, struct event *event, u32 *named_cells)
{
	const struct event_info *info = &event_infos[event->type];
	bool is_whole = true;

	for (u32 left = info->text_columns | info->stack_columns; left; left &= left - 1) {
		union cell *cell = &event_cells(event)[__builtin_ctz(left)];

		if (!cell->number)
			continue;

		struct name *name = triage->name_find(triage->context, event, cell->number);

		if (name) {
			cell->name = name;
			*named_cells |= left & -left;
		}
		is_whole &= name != NULL;
	}
	return is_whole;
}

static void block_add(struct event_block *block, const struct event *event, u32 size_bytes)
{
	struct event *copy = memcpy(block->events + block->size_bytes, event, size_bytes);

	copy->words = (u16)(size_bytes / 8);
	block->size_bytes += size_bytes;
	block->count++;
	block->last_ns = event->time_ns;
}

static void record_divide(struct division *division, struct event *event)
{
	const struct triage *triage = division->triage;
	const enum type_need need = triage->needs[event->type];
	const bool is_early = event->time_ns < triage->from_ns;
	const u32 size_bytes = event->words * 8U;
	u32 named_cells = 0;

	if (need == NEEDS_NOTHING && !is_early)
		return block_add(division->block, event, size_bytes);
	if (!is_early && names_fill(triage, event, &named_cells) && need == NEEDS_NAMES) {
		names_list(&division->block_names, event, named_cells);
		return block_add(division->block, event,
				 (u32)event_info_size(&event_infos[event->type]));
	}

	struct ring_batch *batch = division->batch;
	struct placed_record *placed = (void *)(batch->records + batch->size_bytes);

	names_list(&division->batch_names, event, named_cells);
	placed->offset = division->block->size_bytes;
	placed->named_cells = named_cells;
	memcpy(&placed->event, event, size_bytes);
	batch->size_bytes += placed_record_bytes(placed);
}

static struct ring_batch *batch_new(u16 cpu, size_t room_bytes)
{
	struct ring_batch *batch = xmalloc(sizeof(*batch) + room_bytes);

	*batch = (struct ring_batch){ .cpu = cpu };
	return batch;
}

/* It takes @block, which is empty and has room for all. */
static struct ring_batch *records_divide(const struct triage *triage, const struct records *records,
					 struct event_block *block)
{
	struct ring_batch *batch = batch_new(
		block->cpu,
		records->size_bytes + records->count * offsetof(struct placed_record, event));
	struct division division = { triage, batch, block, { &batch->names }, { &block->names } };

	for (u8 *at = records->start; at < records->start + records->size_bytes;
	     at += (size_t)((const struct event *)at)->words * 8)
		record_divide(&division, (struct event *)at);
	memset(records->start, 0, records->size_bytes);
	if (block->count)
		batch->block = xrealloc(block, sizeof(*block) + block->size_bytes);
	else
		free(block);
	return xrealloc(batch, sizeof(*batch) + batch->size_bytes);
}

struct ring_batch *records_take(const struct triage *triage, const struct records *records, u16 cpu)
{
	struct event_block *block = xmalloc(sizeof(*block) + records->size_bytes);

	*block = (struct event_block){ .cpu = cpu };
	if (records->needs || ((const struct event *)records->start)->time_ns < triage->from_ns)
		return records_divide(triage, records, block);

	struct ring_batch *batch = batch_new(cpu, 0);

	*block = (struct event_block){ cpu, records->count, records->size_bytes, records->last_ns };
	records_move(block->events, records->start, records->size_bytes);
	batch->block = block;
	return batch;
}
