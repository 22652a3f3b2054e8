// SPDX-License-Identifier: GPL-2.0-or-later
#include "format/names.h"

#include <assert.h>
#include <string.h>

#include "base/alloc.h"

#define NAME_OVERHEAD_BYTES 128

/* What a name holds after its header, in two parts, so that a look-up copies nothing. */
struct contents {
	enum name_type type;
	const void *fixed, *rest;
	size_t fixed_bytes, rest_bytes;
};

/* The members of @value, a struct of @type, that come after its header and before @end. */
#define FIXED_PART(value, end) \
	.fixed = (const char *)&(value) + sizeof(struct name), \
	.fixed_bytes = (end) - sizeof(struct name)

static bool has_contents(const u64 *item, const void *wanted)
{
	const struct name *name = CONTAINER_OF(item, const struct name, hash);
	const struct contents *contents = wanted;
	const char *body = (const char *)name + sizeof(struct name);

	return name->type == contents->type &&
	       !memcmp(body, contents->fixed, contents->fixed_bytes) &&
	       (!contents->rest_bytes ||
		!memcmp(body + contents->fixed_bytes, contents->rest, contents->rest_bytes));
}

static void *intern(struct names *pool, u64 hash, const struct contents *contents)
{
	u64 *known = hash_set_find(&pool->set, hash, has_contents, contents);

	if (known)
		return name_hold(CONTAINER_OF(known, struct name, hash));

	size_t body_bytes = contents->fixed_bytes + contents->rest_bytes;

	/* With room for a text's NUL, and for the struct's padding. */
	struct name *name =
		xcalloc(1, (sizeof(*name) + body_bytes + sizeof(u64)) & ~(sizeof(u64) - 1));

	*name = (struct name){
		.pool = pool, .hash = hash, .references = 1, .type = contents->type
	};
	char *rest = mempcpy(name + 1, contents->fixed, contents->fixed_bytes);

	if (contents->rest_bytes)
		memcpy(rest, contents->rest, contents->rest_bytes);
	name_visit_parts(name, name_hold_visit, NULL);
	hash_set_add(&pool->set, &name->hash);
	return name;
}

static u64 hash_part(u64 hash, const void *part)
{
	return hash_mix(hash, part ? ((const struct name *)part)->hash : 0);
}

struct text *text_intern(struct names *pool, const void *bytes, size_t length)
{
	static const char mark[] = "[cut]";
	AUTO_FREE char *cut = NULL;

	if (length > TEXT_MAX_BYTES) {
		length = TEXT_MAX_BYTES;
		bytes = cut = xmemdup(bytes, length);
		memcpy(cut + length - (sizeof(mark) - 1), mark, sizeof(mark) - 1);
	}
	u32 stored_length = (u32)length;

	return intern(pool, hash_bytes(bytes, length),
		      &(struct contents){ NAME_TEXT, &stored_length, bytes, sizeof(u32), length });
}

struct text *text_from(struct names *pool, const char *string)
{
	return string ? text_intern(pool, string, strlen(string)) : NULL;
}

struct object *object_intern(struct names *pool, enum object_kind kind, struct text *path,
			     struct text *build_id)
{
	struct object object;

	/* The padding is compared too. */
	memset(&object, 0, sizeof(object));
	object.kind = kind;
	object.path = path;
	object.build_id = build_id;
	return intern(pool, hash_part(hash_part(kind, path), build_id),
		      &(struct contents){ NAME_OBJECT, FIXED_PART(object, sizeof(object)) });
}

struct frame *frame_intern(struct names *pool, struct object *object, u64 offset,
			   struct text *symbol)
{
	struct frame frame = { .object = object, .offset = offset, .symbol = symbol };

	return intern(pool, hash_part(hash_part(offset, object), symbol),
		      &(struct contents){ NAME_FRAME, FIXED_PART(frame, sizeof(frame)) });
}

struct stack *stack_intern(struct names *pool, struct frame *const *frames, u32 count, u32 flags)
{
	struct stack stack = { .flags = flags, .count = count };
	u64 hash = hash_mix(count, flags);

	assert(count <= STACK_MAX_FRAMES);
	for (u32 i = 0; i < count; i++)
		hash = hash_part(hash, frames[i]);
	return intern(
		pool, hash,
		&(struct contents){ NAME_STACK, FIXED_PART(stack, offsetof(struct stack, frames)),
				    .rest = frames, .rest_bytes = count * sizeof(struct frame *) });
}

void name_derive(void *name, void *derived)
{
	struct name *source = name;
	void *old = source->derived;

	source->derived = derived;
	/* A name that derives to itself must not keep itself alive. */
	if (derived == name)
		source->references--;
	if (old != name)
		name_drop(old);
}

size_t name_weight(const struct name *name)
{
	if (name->type == NAME_TEXT)
		return NAME_OVERHEAD_BYTES + ((const struct text *)name)->length;
	if (name->type == NAME_STACK)
		return NAME_OVERHEAD_BYTES + ((const struct stack *)name)->count * sizeof(u64);
	return NAME_OVERHEAD_BYTES;
}

void name_destroy(struct name *name)
{
	hash_set_remove(&name->pool->set, &name->hash);
	if (name->derived != name)
		name_drop(name->derived);
	name_visit_parts(name, name_drop_visit, NULL);
	free(name);
}

void names_release(struct names *pool)
{
	hash_set_release(&pool->set);
}
