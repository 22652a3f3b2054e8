// SPDX-License-Identifier: GPL-2.0-or-later
/* What frames and stacks are called. Each answer is remembered, and lives as long as its subject.
 */
#pragma once

#include <string.h>

#include "format/names.h"

/* Stands in a named stack where frames are missing. */
#define FRAME_TRUNCATED "[truncated]"

/* Flags of stacks that the analyzer made. No capture uses them. */
#define STACK_NAMED (1U << 31)
#define STACK_ENRICHED (1U << 30)

/* An inlined function's frame has its depth in these bits of its offset; see stacks/enrich.h. */
#define FRAME_INLINE_SHIFT 56

static inline bool frame_is_inlined(const struct frame *frame)
{
	return frame->symbol && (frame->object->build_id || frame->object->kind == OBJECT_USER) &&
	       frame->offset >> FRAME_INLINE_SHIFT;
}

/* The recorder calls code without a symbol OBJECT+0xOFFSET, where it knows its function's start. */
static inline bool frame_has_symbol(const struct frame *frame)
{
	return frame->symbol &&
	       (frame->object->kind == OBJECT_JIT || !strstr(frame->symbol->bytes, "+0x"));
}

/* Whether a runtime has named it, as a function of the program that it runs. Its offset is then its
 * line. */
static inline bool frame_is_scripts(const struct frame *frame)
{
	return frame->object->kind == OBJECT_JIT && frame->object->path &&
	       strcmp(frame->object->path->bytes, "[jit]") != 0;
}

/* Whether a frame of a named stack stands for a flag, or for an inlined function. */
bool frame_is_mark(const struct frame *frame);
bool frame_was_inlined(const struct frame *frame);

/* Whether a frame of a named stack is a function with a symbol, and not OBJECT+0xOFFSET. */
bool frame_has_name(const struct frame *frame);

/* The demangled symbol, without a kernel clone's suffix; or else `object+0xOFFSET`. */
struct text *frame_name(struct frame *frame);

/* The last component of its path, or a word in brackets. */
struct text *object_name(struct object *object);

/*
 * @stack without its addresses, so that stacks that read the same are the same, in any capture.
 * What the flags of @stack say becomes frames: FRAME_TRUNCATED and "[guest]". NULL gives NULL.
 */
struct stack *stack_named(struct stack *stack);

/* What follows the last slash. */
const char *path_last_part(const struct text *path);

/* Whether one of its kernel functions has @part in its name; or @otherwise, if none has a name. */
bool stack_calls(const struct stack *stack, const char *part, bool otherwise);
