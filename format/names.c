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

static bool has_contents(const struct name *name, const struct contents *contents)
{
	const char *body = (const char *)name + sizeof(struct name);

	return name->type == contents->type &&
	       !memcmp(body, contents->fixed, contents->fixed_bytes) &&
	       (!contents->rest_bytes ||
		!memcmp(body + contents->fixed_bytes, contents->rest, contents->rest_bytes));
}

static void visit_parts(struct name *name, void (*visit)(void *part))
{
	if (name->type == NAME_OBJECT) {
		visit(((struct object *)name)->path);
		visit(((struct object *)name)->build_id);
	} else if (name->type == NAME_FRAME) {
		visit(((struct frame *)name)->object);
		visit(((struct frame *)name)->symbol);
	} else if (name->type == NAME_STACK) {
		for (u32 i = 0; i < ((struct stack *)name)->count; i++)
			visit(((struct stack *)name)->frames[i]);
	}
}

static void hold_part(void *part)
{
	name_hold(part);
}

static size_t home_of(const struct names *pool, u64 hash)
{
	return hash_spread(hash) & (pool->capacity - 1);
}

static size_t next_of(const struct names *pool, size_t at)
{
	return (at + 1) & (pool->capacity - 1);
}

/* The slot that has @name, or with NULL the first free one. */
static size_t slot_find(const struct names *pool, u64 hash, const struct name *name)
{
	size_t at = home_of(pool, hash);

	while (pool->slots[at] != name)
		at = next_of(pool, at);
	return at;
}

static void pool_grow(struct names *pool)
{
	AUTO_FREE struct name **old = pool->slots;
	const size_t old_capacity = TAKE_LEAVING(pool->capacity, MAX(2 * pool->capacity, 16));

	pool->slots = xcalloc(pool->capacity, sizeof(struct name *));
	for (size_t i = 0; i < old_capacity; i++)
		if (old[i])
			pool->slots[slot_find(pool, old[i]->hash, NULL)] = old[i];
}

/* Those behind it move up, where a search would otherwise stop short of them. */
static void pool_remove(struct names *pool, const struct name *name)
{
	const size_t mask = pool->capacity - 1;
	size_t hole = slot_find(pool, name->hash, name);

	for (size_t at = next_of(pool, hole); pool->slots[at]; at = next_of(pool, at))
		if (((at - home_of(pool, pool->slots[at]->hash)) & mask) >= ((at - hole) & mask))
			pool->slots[TAKE_LEAVING(hole, at)] = pool->slots[at];
	pool->slots[hole] = NULL;
	pool->count--;
}

static void *intern(struct names *pool, u64 hash, const struct contents *contents)
{
	if (UNLIKELY(2 * pool->count >= pool->capacity))
		pool_grow(pool);

	size_t at = home_of(pool, hash);
	struct name *name;

	for (; (name = pool->slots[at]); at = next_of(pool, at))
		if (name->hash == hash && has_contents(name, contents))
			return name_hold(name);

	size_t body_bytes = contents->fixed_bytes + contents->rest_bytes;

	/* With room for a text's NUL, and for the struct's padding. */
	name = xcalloc(1, (sizeof(*name) + body_bytes + sizeof(u64)) & ~(sizeof(u64) - 1));
	*name = (struct name){
		.pool = pool, .hash = hash, .references = 1, .type = contents->type
	};
	char *rest = mempcpy(name + 1, contents->fixed, contents->fixed_bytes);

	if (contents->rest_bytes)
		memcpy(rest, contents->rest, contents->rest_bytes);
	visit_parts(name, hold_part);
	pool->slots[at] = name;
	pool->count++;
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
	pool_remove(name->pool, name);
	if (name->derived != name)
		name_drop(name->derived);
	visit_parts(name, name_drop);
	free(name);
}

void names_release(struct names *pool)
{
	free((void *)pool->slots);
	*pool = (struct names){ 0 };
}
