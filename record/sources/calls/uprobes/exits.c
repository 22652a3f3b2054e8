// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/exits.h"

/* Other callers of a function that is followed pay for the probes on its exits too. */
#define EXTENTS_MAX 16
#define ENTRY_SEARCH_INSTRUCTIONS 256
#define PADDING_MAX_BYTES 64

#define REFUSAL_NO_EXTENT "the file does not say where it ends"
#define REFUSAL_UNKNOWN_INSTRUCTION "it has bytes that are no instruction that krec knows"
#define REFUSAL_DATA "it has data among its instructions, which a probe could corrupt"
#define REFUSAL_UNSAFE_ENTRY "a probe would change what its first instruction does"

/* A direct jump from one extent into another. */
struct crossing {
	u64 from, to; /* `from` is 0 where the code just runs on */
	bool conditional;
};

struct reading {
	u64 start, end;
};

struct search {
	struct code *code;
	const struct map *entries;
	struct exit_sites *sites;
	struct map starts,
		insides; /* sets: the first byte of each instruction, and its other bytes */
	struct numbers extents; /* the starts of those that were entered */
	VEC(struct crossing) crossings;

	/* Of the extent being searched */
	struct extent extent;
	struct numbers pending;
	VEC(struct reading) readings;
	bool needs_sweep, sweeping;
	const char *refusal;
};

static bool extent_has(const struct extent *extent, u64 address)
{
	return address >= extent->start && address < extent->end;
}

const char *entry_find(struct code *code, u64 start, u64 *entry)
{
	struct instruction instruction;
	struct extent extent;

	if (!code_extent(code, start, &extent))
		return REFUSAL_NO_EXTENT;
	*entry = start;
	for (int i = 0; i < ENTRY_SEARCH_INSTRUCTIONS; i++) {
		if (!code_decode(code, *entry, extent.end, &instruction))
			return REFUSAL_UNKNOWN_INSTRUCTION;
		if (instruction.probing != PROBING_AFTER)
			break;
		*entry += instruction.size_bytes;
	}
	return instruction.probing == PROBING_SAFE ? NULL : REFUSAL_UNSAFE_ENTRY;
}

static void site_add(struct search *search, u64 address, u32 roles)
{
	vec_push(search->sites, (struct exit_site){ address, roles });
}

static void jump_note(struct search *search, const struct instruction *jump)
{
	struct extent other;

	if (map_get(search->entries, jump->target))
		site_add(search, jump->address, SITE_GOES_ON);
	if (extent_has(&search->extent, jump->target))
		vec_push(&search->pending, jump->target);
	else if (search->sweeping && !code_extent(search->code, jump->target, &other))
		search->refusal = REFUSAL_DATA;
	else
		vec_push(&search->crossings, (struct crossing){ jump->address, jump->target,
								jump->flow == FLOW_BRANCH });
}

/* A switch or a tail call. With a frame on the stack, it cannot be the latter. */
static void computed_jump_note(struct search *search, const struct instruction *jump)
{
	search->needs_sweep = true;
	if (code_has_frame(search->code, jump->address))
		return;
	struct exit_site site = { jump->address, SITE_JUMP_MAYBE_OUT, jump->computed };

	site.target.from = (s32)(search->extent.start - jump->address);
	site.target.to = (s32)(search->extent.end - jump->address);
	vec_push(search->sites, site);
}

/* Returns whether the next instruction can follow it. */
static bool flow_note(struct search *search, const struct instruction *instruction)
{
	switch (instruction->flow) {
	case FLOW_NEXT:
	case FLOW_CALL:
		return true;
	case FLOW_BRANCH:
	case FLOW_JUMP:
		jump_note(search, instruction);
		break;
	case FLOW_JUMP_BY_TABLE:
		search->needs_sweep = true;
		break;
	case FLOW_JUMP_COMPUTED:
	case FLOW_JUMP_BY_SLOT:
		if (instruction->flow == FLOW_JUMP_BY_SLOT || search->extent.is_stub)
			site_add(search, instruction->address, SITE_JUMP_OUT);
		else
			computed_jump_note(search, instruction);
		break;
	case FLOW_RETURN:
		site_add(search, instruction->address, SITE_RETURN);
		break;
	case FLOW_TRAP:
		break;
	}
	return instruction->flow == FLOW_BRANCH;
}

/* Instructions may overlap, as where a jump skips a lock prefix. Only a probe must not lie inside
 * one. */
static void instruction_note(struct search *search, const struct instruction *instruction)
{
	map_add(&search->starts, instruction->address, search);
	for (u64 i = 1; i < instruction->size_bytes; i++)
		map_add(&search->insides, instruction->address + i, search);
	if (instruction->read_bytes && extent_has(&search->extent, instruction->reference))
		vec_push(&search->readings,
			 (struct reading){ instruction->reference,
					   instruction->reference + instruction->read_bytes });
	if (search->sweeping && instruction->is_implausible)
		search->refusal = REFUSAL_DATA;
}

static bool starts_instruction(const struct search *search, u64 address)
{
	return map_get(&search->starts, address);
}

static bool is_inside_instruction(const struct search *search, u64 address)
{
	return map_get(&search->insides, address);
}

static bool is_read(const struct search *search, u64 address)
{
	vec_each(&search->readings, reading)
		if (address >= reading->start && address < reading->end)
			return true;
	return false;
}

/* Follows the flow from @address for as long as it runs straight on. */
static void run_follow(struct search *search, u64 address)
{
	bool after_call = false;

	for (struct instruction instruction; !starts_instruction(search, address);
	     address += instruction.size_bytes) {
		/* A function that never returns is often the last thing that its caller calls. */
		if (address == search->extent.end || (after_call && is_read(search, address))) {
			if (!after_call && !search->sweeping)
				vec_push(&search->crossings, (struct crossing){ 0, address });
			return;
		}
		if (!code_decode(search->code, address, search->extent.end, &instruction)) {
			search->refusal = REFUSAL_UNKNOWN_INSTRUCTION;
			return;
		}
		instruction_note(search, &instruction);
		after_call =
			instruction.flow == FLOW_CALL || (after_call && instruction.is_padding);
		if (!flow_note(search, &instruction))
			return;
	}
}

static void flow_follow(struct search *search, u64 address)
{
	vec_push(&search->pending, address);
	while (search->pending.count && !search->refusal)
		run_follow(search, search->pending.items[--search->pending.count]);
}

static void extent_sweep(struct search *search)
{
	search->sweeping = true;
	for (u64 address = search->extent.start; address < search->extent.end && !search->refusal;
	     address++)
		if (!starts_instruction(search, address) &&
		    !is_inside_instruction(search, address) && !is_read(search, address))
			flow_follow(search, address);
}

static bool sites_are_sound(const struct search *search, size_t first_site)
{
	vec_each(&search->readings, reading)
		for (u64 address = reading->start; address < reading->end; address++)
			if (starts_instruction(search, address) ||
			    is_inside_instruction(search, address))
				return false;
	for (size_t i = first_site; i < search->sites->count; i++)
		if (is_inside_instruction(search, search->sites->items[i].address))
			return false;
	return true;
}

/* After a refusal, nothing that it found is kept. */
static const char *extent_search(struct search *search, const struct extent *extent, u64 address)
{
	size_t first_site = search->sites->count, first_crossing = search->crossings.count;

	search->extent = *extent;
	search->pending.count = search->readings.count = 0;
	search->needs_sweep = extent->has_handlers;
	search->sweeping = false;
	search->refusal = NULL;
	flow_follow(search, address);
	if (search->needs_sweep)
		extent_sweep(search);
	if (!search->refusal && !sites_are_sound(search, first_site))
		search->refusal = REFUSAL_DATA;
	if (search->refusal) {
		search->sites->count = first_site;
		search->crossings.count = first_crossing;
	}
	return search->refusal;
}

static bool extent_admit(struct search *search, const struct extent *extent)
{
	vec_each(&search->extents, start)
		if (*start == extent->start)
			return true;
	if (search->extents.count == EXTENTS_MAX)
		return false;
	vec_push(&search->extents, extent->start);
	return true;
}

/* Assembly can run on into the next function, through the padding that aligns it. */
static u64 padding_skip(struct code *code, u64 address)
{
	struct instruction instruction;
	struct extent extent;

	for (u64 end = address + PADDING_MAX_BYTES; !code_extent(code, address, &extent) &&
						    code_decode(code, address, end, &instruction) &&
						    instruction.is_padding;)
		address += instruction.size_bytes;
	return address;
}

/* A conditional jump is no exit itself, so a call that leaves by one that is not followed is
 * partial. */
static void crossing_follow(struct search *search, struct crossing crossing)
{
	u64 address = crossing.from ? crossing.to : padding_skip(search->code, crossing.to);
	struct extent extent;

	if (starts_instruction(search, address))
		return;
	bool followed = code_extent(search->code, address, &extent) &&
			(crossing.conditional || !extent.is_stub) &&
			extent_admit(search, &extent) && !extent_search(search, &extent, address);

	if (!followed && !crossing.conditional && crossing.from)
		site_add(search, crossing.from, SITE_JUMP_OUT);
}

const char *exits_find(struct code *code, u64 start, const struct map *entries,
		       struct exit_sites *out)
{
	struct search search = { .code = code, .entries = entries, .sites = out };
	const char *refusal = REFUSAL_NO_EXTENT;
	struct extent extent;

	if (code_extent(code, start, &extent) && extent_admit(&search, &extent))
		refusal = extent_search(&search, &extent, start);
	for (size_t i = 0; i < search.crossings.count; i++)
		crossing_follow(&search, search.crossings.items[i]);
	map_release(&search.starts);
	map_release(&search.insides);
	vec_release(&search.extents);
	vec_release(&search.crossings);
	vec_release(&search.pending);
	vec_release(&search.readings);
	return refusal;
}
