// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/stacks/enrich.h"

#include <inttypes.h>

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

/* Its name ends with the line at which its function starts, as in "run (app.py:10)". */
static struct stack *script_expand(struct symbolizer *symbolizer, struct frame *frame)
{
	const char *colon =
		frame->symbol && frame->offset ? strrchr(frame->symbol->bytes, ':') : NULL;
	AUTO_FREE char *name =
		colon && symbolizer_takes_script_line(symbolizer)
			? xasprintf("%.*s:%" PRIu64 ")", (int)(colon - frame->symbol->bytes),
				    frame->symbol->bytes, frame->offset)
			: NULL;
	AUTO_NAME struct text *symbol =
		name ? text_from(frame->name.pool, name) : name_hold(frame->symbol);
	AUTO_NAME struct frame *lined =
		frame_intern(frame->name.pool, frame->object, frame->offset, symbol);

	return stack_intern(frame->name.pool, &lined, 1, 0);
}

static struct stack *generated_expand(struct symbolizer *symbolizer, struct frame *frame)
{
	struct names *pool = frame->name.pool;
	AUTO_NAME struct text *symbol =
				      text_from(pool, symbolizer_generated_name(symbolizer, frame)),
			      *path = text_from(pool, "[jit]");
	AUTO_NAME struct object *object = object_intern(pool, OBJECT_JIT, path, NULL);
	AUTO_NAME struct frame *named =
		symbol ? frame_intern(pool, object, frame->offset, symbol) : name_hold(frame);

	return stack_intern(pool, &named, 1, 0);
}

static struct stack *expand(struct symbolizer *symbolizer, struct frame *frame)
{
	if (frame_is_scripts(frame))
		return script_expand(symbolizer, frame);
	if (frame->object->kind == OBJECT_UNKNOWN)
		return generated_expand(symbolizer, frame);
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
		const struct frame *frame = stack->frames[i];
		u32 outer = i;

		if (!frame->object->build_id && !frame_is_scripts(frame) &&
		    frame->object->kind != OBJECT_UNKNOWN) {
			frames[count++] = stack->frames[i];
			continue;
		}
		/* The recorder knows what Go has inlined. DWARF, if it has that too, replaces it.
		 */
		while (outer + 1 < stack->count && frame_is_inlined(stack->frames[outer]))
			outer++;

		const struct stack *inner = expansion_of(enricher, stack->frames[outer]);

		while (inner->count == 1 && i < outer)
			frames[count++] = stack->frames[i++];
		i = outer;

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
