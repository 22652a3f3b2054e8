// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/encoder.h"

#include "format/columns.h"

/* One CPU's events. */
struct run {
	VEC(const struct single *) singles;
	struct block_parts parts;
};

struct encoder {
	VEC(struct run) runs; /* by CPU, after that of CPU_NONE */
	struct columns *columns;
};

struct encoder *encoder_new(void)
{
	return xmemdup(&(struct encoder){ .columns = columns_new() }, sizeof(struct encoder));
}

void encoder_free(struct encoder *encoder)
{
	vec_release(&encoder->runs);
	columns_free(encoder->columns);
	free(encoder);
}

static struct run *run_of(struct encoder *encoder, u16 cpu)
{
	const size_t index = (u16)(cpu + 1);

	vec_extend(&encoder->runs, index + 1);
	return &encoder->runs.items[index];
}

static int part_compare(const void *left, const void *right)
{
	const struct event_place a = block_part_place(left), b = block_part_place(right);

	return place_is_before(b, a) - place_is_before(a, b);
}

/* The parts from @part on are in order of their first events, and stay so. Returns the first. */
static struct block_part *part_encode(struct columns *columns, struct block_part *part,
				      const struct block_part *end, u64 before_ns)
{
	if (part + 1 < end)
		before_ns = MIN(before_ns, block_part_place(part + 1).time_ns);
	part->at = columns_add(columns, part->at, part->end, before_ns);
	if (part->at == part->end)
		return part + 1;

	const struct block_part rest = *part;
	struct block_part *slot = part;

	for (; slot + 1 < end && part_compare(slot + 1, &rest) < 0; slot++)
		slot[0] = slot[1];
	*slot = rest;
	return part;
}

/* A CPU's blocks overlap where an interrupt's event overtook another. */
static void run_encode(struct columns *columns, const struct draft *draft, struct run *run)
{
	vec_reserve(&run->parts, 1);
	vec_sort(&run->parts, part_compare);

	struct block_part *part = run->parts.items;
	const struct block_part *end = part + run->parts.count;

	vec_each(&run->singles, single) {
		u8 *copy = draft->copies.items + (*single)->offset;
		const struct event_place place = { ((const struct event *)copy)->time_ns,
						   (*single)->position };

		while (part < end && place_is_before(block_part_place(part), place))
			part = part_encode(columns, part, end, place.time_ns);
		columns_add(columns, copy, copy, 0);
	}
	while (part < end)
		part = part_encode(columns, part, end, UINT64_MAX);
}

void encoder_encode(struct encoder *encoder, struct draft *draft, struct payload *out)
{
	const u64 base_ns = draft->header.type == CHUNK_CARRIED ? 0 : draft->header.from_ns;

	vec_each(&draft->singles, single) {
		struct run *run = run_of(encoder, single->cpu);

		vec_push(&run->singles, single);
	}
	vec_each(&draft->parts, part) {
		struct run *run = run_of(encoder, part->block->cpu);

		vec_push(&run->parts, *part);
	}
	columns_begin(encoder->columns, (u32)draft->header.events);
	vec_each(&encoder->runs, run) {
		if (!run->singles.count && !run->parts.count)
			continue;
		columns_begin_run(encoder->columns, (u16)(run - encoder->runs.items - 1), base_ns);
		run_encode(encoder->columns, draft, run);
		columns_end_run(encoder->columns);
		vec_release(&run->singles);
		vec_release(&run->parts);
	}
	columns_end(encoder->columns, draft, out);
}
