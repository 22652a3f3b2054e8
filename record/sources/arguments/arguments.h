// SPDX-License-Identifier: GPL-2.0-or-later
/* The arguments of a tracepoint, a probe or a function: where a record has each, and how it reads.
 */
#pragma once

#include "base/buffer.h"
#include "bpf/wire/hits.h"
#include "record/naming/naming.h"

enum argument_origin {
	FROM_FETCH, /* `offset` is the index of a fetch */
	FROM_COPY, /* `offset` is in the bytes that were copied */
	FROM_LOCATED, /* there stands the place of its bytes: the kernel's __data_loc */
	FROM_RELATIVE, /* the same, counted from behind that: __rel_loc */
};

enum argument_look {
	LOOK_NUMBER,
	LOOK_HEX,
	/* The rest are texts. These are made of a number: */
	LOOK_DEVICE,
	LOOK_FUNCTION,
	LOOK_FUNCTION_OFFSET,
	LOOK_ENUM,
	/* these of bytes: */
	LOOK_STRING,
	LOOK_BYTES,
	LOOK_LIST,
	LOOK_IP_ADDRESS,
	LOOK_SOCKET_ADDRESS,
	/* and these of the text of a fetch. The second is absent unless that is printable. */
	LOOK_FETCHED,
	LOOK_GUESSED,
};

struct enumerator {
	char *name;
	s64 value;
};

struct enumerators {
	VEC_MEMBERS(struct enumerator);
};

struct argument {
	char *column; /* "args.NAME", or another name for one that is no field of the spans */
	char *summary; /* or NULL */
	enum argument_origin origin;
	enum argument_look look;
	u32 offset, size_bytes, element_bytes;
	bool is_signed, is_public;
	struct enumerators enumerators;
};

/* Those that are fields come first. All zeros is an empty list. */
struct arguments {
	VEC_MEMBERS(struct argument);
	u32 fetch_count;
};

/* Takes over what @argument points to. */
void arguments_push(struct arguments *arguments, struct argument argument);
void arguments_release(struct arguments *arguments);

static inline bool argument_is_field(const struct argument *argument)
{
	return !strncmp(argument->column, ARGUMENT_PREFIX, strlen(ARGUMENT_PREFIX));
}

static inline bool argument_is_text(const struct argument *argument)
{
	return argument->look > LOOK_HEX;
}

/* Whether a `char *` of that name is likely to point to bytes that no NUL ends. */
bool argument_name_is_buffer(const char *name);

/* Adds @fetch, unless the plan has no room for it. fetch_plan_finish() comes after the last. */
bool fetch_plan_add(struct fetch_plan *plan, struct fetch fetch);
void fetch_plan_finish(struct fetch_plan *plan);

/* Whether the program's own pages may have to be brought in for it. */
bool fetch_plan_reads_memory(const struct fetch_plan *plan);
