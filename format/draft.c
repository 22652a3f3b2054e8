// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/draft.h"

#define EXTENDED_MAX_BYTES (6U << 20)
/* What a type counts for at least, so that the tags cannot run out. */
#define TYPE_LEAST_BYTES (EXTENDED_MAX_BYTES / (CHUNK_MAX_TAGS - TAG_NEW_TASK))

static void extended_count(struct draft *draft, const struct event_info *info)
{
	draft->extended_bytes += (size_t)info->column_count * VARINT_MAX_BYTES;
	if (map_get(&draft->extended_types, (uintptr_t)info))
		return;
	map_add(&draft->extended_types, (uintptr_t)info, draft);
	draft->extended_bytes += TYPE_LEAST_BYTES;
	for (unsigned i = 0; i < info->column_count; i++)
		draft->extended_bytes += strlen(info->columns[i].name);
}

void draft_add(struct draft *draft, const struct event *event, u64 position)
{
	const size_t offset = draft->copies.count, size_bytes = event_size(event);

	vec_push(&draft->singles, (struct single){ position, (u32)offset, event->cpu });
	buffer_add(&draft->copies, event, size_bytes);
	((struct event *)(draft->copies.items + offset))->words = (u16)(size_bytes / 8);
	draft->header.events++;
	if (UNLIKELY(event->type & EVENT_EXTENDED))
		extended_count(draft, event_info(event));
}

bool draft_is_crowded(const struct draft *draft)
{
	return draft->extended_bytes >= EXTENDED_MAX_BYTES;
}

/* Leaves in @rest what does not come before @end. */
static struct block_part part_split(struct block_part *rest, struct event_place end)
{
	struct block_part first = *rest;
	struct event_block *block = rest->block;

	if (block->last_ns < end.time_ns)
		rest->count = 0;
	for (const struct block_mark *mark = block->marks;
	     mark < block->marks + block->mark_count && mark->last_ns < end.time_ns; mark++) {
		if (block->count - mark->count < rest->count) {
			rest->count = block->count - mark->count;
			rest->at = block->events + mark->size_bytes;
		}
	}
	for (; rest->count && place_is_before(block_part_place(rest), end); rest->count--)
		rest->at += (size_t)((const struct event *)rest->at)->words * 8;
	first.count -= rest->count;
	first.is_last = !rest->count;
	first.end = rest->count ? rest->at : rest->end;
	return first;
}

u32 draft_take_blocks(struct draft *draft, struct block_parts *open, struct event_place end)
{
	size_t kept = 0;
	u32 count = 0;

	vec_reserve(&draft->parts, open->count);
	vec_each(open, rest) {
		const struct block_part part = part_split(rest, end);

		count += part.count;
		if (part.count)
			vec_push(&draft->parts, part);
		if (rest->count)
			open->items[kept++] = *rest;
		else
			name_list_drop(&rest->block->names);
	}
	open->count = kept;
	draft->header.events += count;
	return count;
}

void draft_shed(struct draft *draft)
{
	vec_each(&draft->parts, part)
		if (part->is_last)
			block_free(part->block);
	vec_release(&draft->parts);
	vec_release(&draft->definitions);
	vec_release(&draft->singles);
	vec_release(&draft->copies);
	map_release(&draft->extended_types);
}

void draft_free(struct draft *draft)
{
	draft_shed(draft);
	vec_release(&draft->state_changes);
	free(draft);
}
