// SPDX-License-Identifier: GPL-2.0-or-later
/* What the namer has said of each instruction that a stack has passed through, for all processes at
 * once. */
#pragma once

#include "base/cursor.h"
#include "format/names.h"
#include "record/naming/userstacks/changes.h"
#include "symbols/unwind.h"

struct site {
	enum frame_pointer_use frame_pointer;
	bool is_entry;
	u32 count;
	struct frame *frames[]; /* the innermost inlined function first */
};

struct variable {
	struct text *name; /* may be NULL */
	bool is_runtimes_lock;
};

struct binary {
	u32 number;
	const char *path;
	struct object *object; /* NULL until the namer has described it */
	enum image_state state;
	struct map sites, variables; /* by offset in the file */
	u64 retry_ns; /* if it is unreadable: the time of the first stack for which to try again */
	unsigned strikes; /* how often the namer died or hung on it */
	u64 banned_until_ns;
};

/* Set the first member, and zero the rest. */
struct binaries {
	struct names *names;
	struct map by_number;
	struct binary *vdsos[2]; /* of 64-bit and of 32-bit programs */
	u32 last_number;
	size_t site_count;
	u64 unreadable; /* how many files could not be read */
	char *first_unreadable;
};

/* For a mapping that is not anonymous, at @time_ns. A binary stays where it is until its file is
 * swept. */
struct binary *binaries_of(struct binaries *binaries, const struct mapping *mapping, u64 time_ns);

static inline u64 mapping_offset_at(const struct mapping *mapping, u64 address)
{
	return address - mapping->start + (mapping->file ? mapping->offset : 0);
}

static inline bool mapping_is_32_bit(const struct mapping *mapping)
{
	return mapping->end <= 1ULL << 32;
}

/* These take the rest of an ITEM_IMAGE and of an ITEM_CODE. The site is valid until the next is
 * added. */
void binary_describe(struct binaries *binaries, struct binary *binary, struct cursor *item,
		     u64 time_ns);
const struct site *binary_add_site(struct binaries *binaries, struct binary *binary, u64 offset,
				   struct cursor *item);

/* Takes over @variable. */
void binary_add_variable(struct binaries *binaries, struct binary *binary, u64 offset,
			 struct variable *variable);

/* It has no names until @time_ns and a little more. */
void binary_mark_unreadable(struct binaries *binaries, struct binary *binary, u64 time_ns);

/* A reference to an unnamed frame, for when the namer cannot be asked. */
struct frame *binary_bare_frame(struct binaries *binaries, const struct binary *binary, u64 offset);

void binary_free(struct binaries *binaries, struct binary *binary);

/* Every file must have been swept. */
void binaries_release(struct binaries *binaries);

/* A reference to the text that comes next, or NULL if that is empty. */
struct text *item_text(struct names *names, struct cursor *item);
