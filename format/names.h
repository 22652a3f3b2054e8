// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Interned texts, objects, frames and stacks: equal contents have one address, so they compare and
 * hash by pointer, across segments and captures. Each is freed with its last reference, which is
 * what keeps memory from growing with a capture's length. A pool belongs to one thread.
 *
 * The *_intern() functions return a new reference and take their own on what they are given.
 */
#pragma once

#include "base/hash_set.h"
#include "model/event.h"

/* The values are part of the file format. */
enum name_type {
	NAME_TEXT = 1,
	NAME_OBJECT = 2,
	NAME_FRAME = 3,
	NAME_STACK = 4,
};

#define TEXT_MAX_BYTES 65536
#define STACK_MAX_FRAMES 1024

/* All zeros is an empty pool. */
struct names {
	struct hash_set set;
};

struct name {
	struct names *pool;
	u64 hash; /* of the contents, so the same in every run */
	void *derived; /* a name that the user made from this one (demangled, say); see
			  name_derive() */
	u32 references;
	u32 written_as : 24; /* the writer's: its id in the open segment, or 0 */
	enum name_type type : 8;
};

/* Any bytes, NULs included, and then a NUL. */
struct text {
	struct name name;
	u32 length;
	char bytes[];
};

/* The values are part of the file format. */
enum object_kind {
	OBJECT_UNKNOWN, /* user memory that no known file backs */
	OBJECT_KERNEL,
	OBJECT_MODULE,
	OBJECT_BPF,
	OBJECT_USER,
	OBJECT_VDSO,
	OBJECT_JIT,
	OBJECT_KIND_COUNT,
};

struct object {
	struct name name;
	enum object_kind kind;
	struct text *path; /* "vmlinux", a module's name, or a file's path; may be NULL */
	struct text *build_id; /* in lower-case hexadecimal, or NULL */
};

struct frame {
	struct name name;
	struct object *object;
	/*
	 * Of the instruction in a user file; from _text in the kernel; from a module's base. For a
	 * caller it is one less than the return address, so that it lies inside the call.
	 */
	u64 offset;
	struct text *symbol; /* mangled, or NULL where no symbol covers the offset */
};

/* The values are part of the file format. */
enum stack_flag {
	STACK_KERNEL_CUT = 1, /* the outermost kernel frames are missing */
	STACK_USER_CUT = 2, /* the user frames do not reach the thread's entry point */
	STACK_GUEST = 4, /* a virtual machine was running */
};

struct stack {
	struct name name;
	u32 flags;
	u32 count;
	struct frame *frames[]; /* leaf first, so the kernel's come before the user's */
};

/* Longer input is cut at TEXT_MAX_BYTES, and then ends with "[cut]". */
struct text *text_intern(struct names *pool, const void *bytes, size_t length);

/* NULL gives NULL. */
struct text *text_from(struct names *pool, const char *string);

struct object *object_intern(struct names *pool, enum object_kind kind, struct text *path,
			     struct text *build_id);
struct frame *frame_intern(struct names *pool, struct object *object, u64 offset,
			   struct text *symbol);

/* @count is at most STACK_MAX_FRAMES. */
struct stack *stack_intern(struct names *pool, struct frame *const *frames, u32 count, u32 flags);

/* Hands the caller's reference to @derived over to @name, to be dropped with it. No cycles. */
void name_derive(void *name, void *derived);

/* The memory that @name takes, as the format's limit on a segment's definitions counts it. */
size_t name_weight(const struct name *name);

typedef void name_visitor(void *name, void *context);

/* For each name that @name is made of. A part may be NULL. */
static inline void name_visit_parts(const struct name *name, name_visitor *visit, void *context)
{
	if (name->type == NAME_OBJECT) {
		visit(((const struct object *)name)->path, context);
		visit(((const struct object *)name)->build_id, context);
	} else if (name->type == NAME_FRAME) {
		visit(((const struct frame *)name)->object, context);
		visit(((const struct frame *)name)->symbol, context);
	} else if (name->type == NAME_STACK) {
		for (u32 i = 0; i < ((const struct stack *)name)->count; i++)
			visit(((const struct stack *)name)->frames[i], context);
	}
}

void name_destroy(struct name *name);

/* These take any of the four types, or NULL. */
static inline void *name_hold(void *name)
{
	if (name)
		((struct name *)name)->references++;
	return name;
}

static inline void name_drop(void *name)
{
	if (name && !--((struct name *)name)->references)
		name_destroy(name);
}

static inline void name_hold_visit(void *name, void *context UNUSED)
{
	name_hold(name);
}

static inline void name_drop_visit(void *name, void *context UNUSED)
{
	name_drop(name);
}

static inline void guard_name(void *slot)
{
	name_drop(*(void **)slot);
}

#define AUTO_NAME __attribute__((cleanup(guard_name)))

/* Makes the pointer at @slot a reference to @name, and drops the one that it had. */
#define name_assign(slot, name) \
	do { \
		void *old_ = *(slot); \
		*(slot) = name_hold(name); \
		name_drop(old_); \
	} while (0)

static inline bool object_in_kernel(const struct object *object)
{
	return object->kind >= OBJECT_KERNEL && object->kind <= OBJECT_BPF;
}

/* Every reference must have been dropped: LeakSanitizer reports those that were not. */
void names_release(struct names *pool);

static inline const char *name_or(const struct text *name, const char *otherwise)
{
	return name ? name->bytes : otherwise;
}
