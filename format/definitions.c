// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/definitions.h"

#include "format/chunk.h"
#include "format/reader.h"

/* NULL has id 0. */
static void id_add(struct buffer *record, const void *name)
{
	buffer_add_varint(record, name ? ((const struct name *)name)->written_as : 0);
}

static void body_add(struct buffer *record, const struct name *name)
{
	if (name->type == NAME_TEXT) {
		const struct text *text = (const struct text *)name;

		buffer_add(record, text->bytes, text->length);
	} else if (name->type == NAME_OBJECT) {
		const struct object *object = (const struct object *)name;

		buffer_add_varint(record, object->kind);
		id_add(record, object->path);
		id_add(record, object->build_id);
	} else if (name->type == NAME_FRAME) {
		const struct frame *frame = (const struct frame *)name;

		id_add(record, frame->object);
		buffer_add_varint(record, frame->offset);
		id_add(record, frame->symbol);
	} else {
		const struct stack *stack = (const struct stack *)name;

		buffer_add_varint(record, stack->flags);
		buffer_add_varint(record, stack->count);
		for (u32 i = 0; i < stack->count; i++)
			id_add(record, stack->frames[i]);
	}
}

void defined_add(struct defined *defined, struct name *name)
{
	struct buffer *record = &defined->record;

	name_visit_parts(name, defined_visit, defined);
	vec_push(&defined->names, name_hold(name));
	name->written_as = (u32)defined->names.count;
	defined->weight += name_weight(name);

	record->count = 0;
	buffer_add_varint(record, name->written_as);
	buffer_add_varint(record, name->type);
	body_add(record, name);
	buffer_add_sized(&defined->pending, record->items, record->count);
}

void defined_release(struct defined *defined)
{
	vec_each(&defined->names, name) {
		(*name)->written_as = 0;
		name_drop(*name);
	}
	vec_release(&defined->names);
	vec_release(&defined->pending);
	vec_release(&defined->record);
	defined->weight = 0;
}

void definitions_init(struct definitions *definitions, struct names *pool)
{
	struct text *text = text_from(pool, LOST_NAME);
	struct object *object = object_intern(pool, OBJECT_UNKNOWN, text, NULL);
	struct frame *frame = frame_intern(pool, object, 0, text);

	*definitions = (struct definitions){
		.pool = pool,
		.lost = { NULL, text, object, frame, stack_intern(pool, &frame, 1, 0) },
	};
}

void definitions_clear(struct definitions *definitions)
{
	vec_each(&definitions->by_id, name)
		name_drop(*name);
	definitions->by_id.count = 0;
	definitions->weight = 0;
}

void definitions_release(struct definitions *definitions)
{
	definitions_clear(definitions);
	vec_release(&definitions->by_id);
	for (size_t i = 0; i < ARRAY_SIZE(definitions->lost); i++)
		name_drop(definitions->lost[i]);
}

static void *optional_read(struct definitions *definitions, struct cursor *body,
			   enum name_type type)
{
	return definitions_get(definitions, cursor_varint(body), type);
}

static void *required_read(struct definitions *definitions, struct cursor *body,
			   enum name_type type)
{
	return optional_read(definitions, body, type) ?: definitions->lost[type];
}

static void *text_read(struct definitions *definitions, struct cursor *body)
{
	if (cursor_left(body) > TEXT_MAX_BYTES)
		cursor_fail(body);
	return text_intern(definitions->pool, body->at, cursor_left(body));
}

static void *object_read(struct definitions *definitions, struct cursor *body)
{
	u64 kind = cursor_varint(body);
	struct text *path = optional_read(definitions, body, NAME_TEXT);
	struct text *build_id = optional_read(definitions, body, NAME_TEXT);

	return object_intern(definitions->pool, kind < OBJECT_KIND_COUNT ? kind : OBJECT_UNKNOWN,
			     path, build_id);
}

static void *frame_read(struct definitions *definitions, struct cursor *body)
{
	struct object *object = required_read(definitions, body, NAME_OBJECT);
	u64 offset = cursor_varint(body);

	return frame_intern(definitions->pool, object, offset,
			    optional_read(definitions, body, NAME_TEXT));
}

static void *stack_read(struct definitions *definitions, struct cursor *body)
{
	struct frame *frames[STACK_MAX_FRAMES];
	u32 flags = (u32)cursor_varint(body);
	u32 count = (u32)cursor_bounded(body, STACK_MAX_FRAMES);

	for (u32 i = 0; i < count; i++)
		frames[i] = required_read(definitions, body, NAME_FRAME);
	return stack_intern(definitions->pool, frames, count, flags);
}

bool definitions_read(struct definitions *definitions, struct cursor records)
{
	static void *(*const readers[])(struct definitions *, struct cursor *) = {
		[NAME_TEXT] = text_read,
		[NAME_OBJECT] = object_read,
		[NAME_FRAME] = frame_read,
		[NAME_STACK] = stack_read,
	};

	while (cursor_left(&records)) {
		struct cursor body = cursor_sized(&records);
		u64 id = cursor_bounded(&body, SEGMENT_MAX_ID), type = cursor_varint(&body);

		if (body.failed || !id || id < definitions->by_id.count)
			return false;
		vec_extend(&definitions->by_id, id + 1);
		if (type >= ARRAY_SIZE(readers) || !readers[type])
			continue;
		AUTO_NAME struct name *name = readers[type](definitions, &body);

		definitions->weight += name_weight(name);
		if (body.failed || definitions->weight > SEGMENT_MAX_WEIGHT)
			return false;
		definitions->by_id.items[id] = TAKE(name);
	}
	return true;
}
