// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/stacks/enrich.h"

#include "replay/spans/frames.h"

struct expansion {
	struct frame *frame;
	struct stack *frames;
};

static void add_line(struct frame *frame, const struct source_place *place)
{
	const char *slash = strrchr(place->file, '/');
	AUTO_FREE char *name = xasprintf("%s (%s:%d)", frame_name(frame)->bytes,
					 slash ? slash + 1 : place->file, place->line);

	name_drop(TAKE(frame->name.derived));
	name_derive(frame, text_from(frame->name.pool, name));
}

static struct stack *expand(struct symbolizer *symbolizer, struct frame *frame)
{
	struct names *pool = frame->name.pool;
	struct source_place places[INLINE_MAX_DEPTH];
	struct frame *frames[INLINE_MAX_DEPTH];
	size_t count = symbolizer_places(symbolizer, frame, places);

	if (!count)
		return stack_intern(pool, &frame, 1, 0);
	for (size_t i = 0; i < count; i++) {
		AUTO_NAME struct text *symbol = text_from(pool, places[i].function);
		u64 depth = count - 1 - i;

		frames[i] = frame_intern(pool, frame->object,
					 frame->offset | depth << FRAME_INLINE_SHIFT, symbol);
		if (places[i].file && places[i].line > 0 && !frames[i]->name.derived)
			add_line(frames[i], &places[i]);
	}

	struct stack *stack = stack_intern(pool, frames, (u32)count, 0);

	for (size_t i = 0; i < count; i++)
		name_drop(frames[i]);
	return stack;
}

static const struct stack *expansion_of(struct enricher *enricher, struct frame *frame)
{
	struct expansion *known = map_get(&enricher->frames, (uintptr_t)frame);

	if (!known) {
		known = xmalloc(sizeof(*known));
		*known =
			(struct expansion){ name_hold(frame), expand(enricher->symbolizer, frame) };
		map_add(&enricher->frames, (uintptr_t)frame, known);
	}
	return known->frames;
}

/* Where a stack would grow too long, its outer frames do without what was inlined into them. */
static struct stack *enriched_new(struct enricher *enricher, const struct stack *stack)
{
	struct frame *frames[STACK_MAX_FRAMES];
	u32 count = 0;

	for (u32 i = 0; i < stack->count; i++) {
		if (!stack->frames[i]->object->build_id) {
			frames[count++] = stack->frames[i];
			continue;
		}

		const struct stack *inner = expansion_of(enricher, stack->frames[i]);
		bool fits = count + inner->count + (stack->count - 1 - i) <= STACK_MAX_FRAMES;

		for (u32 j = fits ? 0 : inner->count - 1; j < inner->count; j++)
			frames[count++] = inner->frames[j];
	}
	return stack_intern(stack->name.pool, frames, count, stack->flags | STACK_ENRICHED);
}

struct stack *enrich_stack(struct enricher *enricher, struct stack *stack)
{
	if (!enricher->symbolizer || !stack || stack->flags & STACK_ENRICHED)
		return stack;
	if (!stack->name.derived)
		name_derive(stack, enriched_new(enricher, stack));
	return (struct stack *)stack->name.derived;
}

const struct event *enrich_event(struct enricher *enricher, const struct event *event,
				 struct any_event *room)
{
	const struct event_info *info = event_info(event);

	memcpy(room, event, event_size(event));
	for (unsigned i = 0; i < info->column_count; i++)
		if (info->columns[i].type == COLUMN_STACK)
			room->cells[i].name = enrich_stack(enricher, room->cells[i].name);
	return &room->head;
}

void enricher_release(struct enricher *enricher)
{
	map_each(&enricher->frames, slot) {
		struct expansion *known = slot->value;

		name_drop(known->frame);
		name_drop(known->frames);
	}
	map_release_values(&enricher->frames);
	symbolizer_free(TAKE(enricher->symbolizer));
}
