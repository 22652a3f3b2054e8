// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the kernel's part of a stack, and takes the machinery of tracing out of it. */
#pragma once

#include "bpf/wire/wire.h"
#include "format/names.h"
#include "record/naming/kallsyms.h"
#include "record/naming/userstacks/userstacks.h"

/* The leaf of a sample that fell inside one of our own probes. */
#define PROBE_FRAME_NAME "[krec probe]"

struct kernel_frames;

/* @kallsyms is borrowed; with NULL they are read when first needed. */
struct kernel_frames *kernel_frames_new(struct names *names, const struct kallsyms *kallsyms,
					struct userstacks *userstacks);
void kernel_frames_free(struct kernel_frames *kernel);

/*
 * Stores up to WIRE_STACK_DEPTH frames and returns how many. They are borrowed until the next
 * kernel_frames_advance(). May add STACK_KERNEL_CUT to @flags.
 */
u32 kernel_frames_resolve(struct kernel_frames *kernel, const struct wire_stack *stack, u64 time_ns,
			  struct frame **frames, u32 *flags);

/* The first address of @stack that returns to an interrupt's entry, or 0. */
u64 kernel_frames_interrupt_entry(struct kernel_frames *kernel, const struct wire_stack *stack);

/* A reference to the name of the function or variable at @address, or NULL. */
struct text *kernel_frames_symbol(struct kernel_frames *kernel, u64 address);

/* Appends @address as the kernel's %pS does, or without @exactly as %ps does. */
void kernel_frames_describe(struct kernel_frames *kernel, u64 address, bool exactly,
			    struct buffer *out);
/* Appends the global variable that holds @address, with any offset. False if there is none. */
bool kernel_frames_variable(struct kernel_frames *kernel, u64 address, struct buffer *out);

/*
 * Call it several times a second: it notices modules and programs that come and go, if it has given
 * names since, or if earlier ones @are_reused. Returns whether the names given so far still hold.
 */
bool kernel_frames_advance(struct kernel_frames *kernel, bool are_reused);

char *kernel_frames_next_warning(struct kernel_frames *kernel);
