// SPDX-License-Identifier: GPL-2.0-or-later
/* What frames and stacks are called. Each answer is remembered, and lives as long as its subject.
 */
#pragma once

#include "format/names.h"

/* Stands in a named stack where frames are missing. */
#define FRAME_TRUNCATED "[truncated]"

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
