// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/ring/triage.h"

#include "base/buffer.h"

#define LISTED_SLOTS 64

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
	for (; at < size_bytes; at += sizeof(u64))
		*(u64 *)(to + at) = TAKE_LEAVING(*(volatile u64 *)(from + at), 0);
}

/* Some names, each mostly not twice. */
struct lister {
	struct name_list list;
	const struct name *listed[LISTED_SLOTS];
};

struct division {
	const struct triage *triage;
	u8 *at, *limit;
	u32 until_mark; /* how many more records may be taken before the next one */
	u64 last_ns;
	struct event_block *block;
	size_t block_room_bytes;
	struct buffer batch; /* a struct ring_batch and its records */
	struct lister batch_names, block_names;
};

static void names_list(struct lister *lister, const struct event *event, u32 named_cells)
{
	for (; named_cells; named_cells &= named_cells - 1) {
		struct name *name = event_cells(event)[__builtin_ctz(named_cells)].name;
		const struct name **slot =
			&lister->listed[hash_spread((uintptr_t)name) % LISTED_SLOTS];

		if (TAKE_LEAVING(*slot, name) != name)
			vec_push(&lister->list, name);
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

/* Where @count more events of @size_bytes go, of which the last is the last record taken. */
static u8 *block_extend(struct division *division, u32 count, size_t size_bytes)
{
	struct event_block *block = division->block;

	if (UNLIKELY(block->size_bytes + size_bytes > division->block_room_bytes))
		division->block = block =
			xrealloc(block, sizeof(*block) + block->size_bytes + size_bytes);
	block->count += count;
	block->size_bytes += (u32)size_bytes;
	block->last_ns = division->last_ns;
	return block->events + block->size_bytes - size_bytes;
}

/* Its size if it is committed, and no earlier than @last_ns; or 0. */
static inline size_t record_bytes(const u8 *at, u64 last_ns)
{
	const struct event *event = (const void *)at;
	const size_t words = __atomic_load_n(&event->words, __ATOMIC_ACQUIRE);

	return LIKELY(words && event->time_ns >= last_ns) ? words * 8 : 0;
}

/* Takes records for as long as they need nothing. */
static void run_take(struct division *division)
{
	const u8 *needs = division->triage->needs, *limit = division->limit;
	u8 *at = division->at;
	u64 last_ns = MAX(division->last_ns, division->triage->from_ns);
	u32 left = division->until_mark;

	for (size_t size_bytes;
	     LIKELY(at < limit && left && (size_bytes = record_bytes(at, last_ns)) &&
		    !needs[((const struct event *)at)->type]);
	     at += size_bytes, left--)
		last_ns = ((const struct event *)at)->time_ns;
	if (at == division->at)
		return;

	const size_t size_bytes = (size_t)(at - division->at);

	division->last_ns = last_ns;
	records_move(block_extend(division, division->until_mark - left, size_bytes), division->at,
		     size_bytes);
	division->at = at;
	division->until_mark = left;
}

static void batch_add(struct division *division, u8 *record, size_t size_bytes, u32 named_cells)
{
	struct buffer *batch = &division->batch;
	const size_t placed_bytes = offsetof(struct placed_record, event) + size_bytes;

	/* With room for the rest, so that it grows only once. */
	if (batch->count + placed_bytes > batch->capacity)
		vec_reserve(batch,
			    batch->count + placed_bytes + (size_t)(division->limit - record));

	struct placed_record *placed = (void *)(batch->items + batch->count);

	placed->offset = division->block->size_bytes;
	placed->named_cells = named_cells;
	records_move((u8 *)&placed->event, record, size_bytes);
	batch->count += placed_bytes;
}

/* A plain one leaves behind the bytes that its names came from. */
static void record_move(struct division *division, u8 *record, size_t size_bytes)
{
	const struct triage *triage = division->triage;
	struct event *event = (struct event *)record;
	u32 named_cells = 0;

	if (event->time_ns < triage->from_ns || !names_fill(triage, event, &named_cells) ||
	    triage->needs[event->type] == NEEDS_PIPELINE) {
		names_list(&division->batch_names, event, named_cells);
		return batch_add(division, record, size_bytes, named_cells);
	}

	/* One that needs nothing comes here if it was committed just after run_take() had looked.
	 */
	const size_t event_bytes = triage->needs[event->type]
					   ? event_info_size(&event_infos[event->type])
					   : size_bytes;

	event->words = (u16)(event_bytes / 8);
	names_list(&division->block_names, event, named_cells);
	memcpy(block_extend(division, 1, event_bytes), event, event_bytes);
	memset(record, 0, size_bytes);
}

/* Returns whether there was one. */
static bool record_take(struct division *division)
{
	const size_t size_bytes = division->at < division->limit && division->until_mark
					  ? record_bytes(division->at, division->last_ns)
					  : 0;

	if (!size_bytes)
		return false;
	division->last_ns = ((const struct event *)division->at)->time_ns;
	record_move(division, division->at, size_bytes);
	division->at += size_bytes;
	division->until_mark--;
	return true;
}

/* The backlog counts only what they use, so they give up the rest of their room. */
static struct ring_batch *division_end(struct division *division, u16 cpu)
{
	struct ring_batch *batch = xrealloc(division->batch.items, division->batch.count);
	struct event_block *block = division->block;

	*batch = (struct ring_batch){ .names = division->batch_names.list,
				      .cpu = cpu,
				      .size_bytes = (u32)(division->batch.count - sizeof(*batch)) };
	block->names = division->block_names.list;
	if (block->count)
		batch->block = xrealloc(block, sizeof(*block) + block->size_bytes);
	else
		free(block);
	return batch;
}

/* Takes up to @count records, and marks the block after them. Returns whether there were as many.
 */
static bool stretch_take(struct division *division, u32 count)
{
	division->until_mark = count;
	do
		run_take(division);
	while (record_take(division));
	block_mark(division->block);
	return !division->until_mark;
}

struct ring_batch *records_take(const struct triage *triage, struct records *records)
{
	if (!record_bytes(records->start, 0))
		return NULL;

	const u32 stretch = records->max_count / BLOCK_MARKS + 1;
	struct division division = {
		.triage = triage,
		.at = records->start,
		.limit = records->start + records->limit_bytes,
		.block = xmalloc(sizeof(struct event_block) + records->limit_bytes),
		.block_room_bytes = records->limit_bytes,
	};

	*division.block = (struct event_block){ .cpu = records->cpu };
	vec_extend(&division.batch, sizeof(struct ring_batch));
	for (u32 taken = 0; taken < records->max_count; taken += stretch)
		if (!stretch_take(&division, MIN(stretch, records->max_count - taken)))
			break;
	records->size_bytes = (size_t)(division.at - records->start);
	records->last_ns = division.last_ns;
	return division_end(&division, records->cpu);
}
