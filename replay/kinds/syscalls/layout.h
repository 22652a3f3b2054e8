// SPDX-License-Identifier: GPL-2.0-or-later
/* A system call's name and arguments, as the capture describes them. */
#pragma once

#include "base/buffer.h"
#include "format/names.h"
#include "model/events.h"

struct argument_format;

struct syscall_layout {
	struct text *name, *arguments; /* references */
	bool is_32_bit, is_arm;
	bool returns_address, returns_descriptor, never_returns;
	int path_descriptor; /* the argument whose file is its `path` for want of a string, or -1 */
	int path_text; /* which of the call's strings is its `path`, or -1 */
	int path_base; /* the argument with the descriptor that that string starts from, or -1 */
	unsigned count;
	struct syscall_argument {
		const char *name; /* within `arguments`, or a constant */
		int name_length;
		const struct argument_format *format;
	} slots[SYSCALL_MAX_ARGUMENTS];
};

/* What one call was given. The texts are references, or NULL. */
struct syscall_values {
	s64 numbers[SYSCALL_MAX_ARGUMENTS];
	struct text *texts[SYSCALL_MAX_TEXTS];
	struct event_descriptors descriptors; /* the thread's latest */
};

/* A call without a name goes by its number, and one without a layout has six numbers. */
void syscall_layout_init(struct syscall_layout *layout, const struct event_syscall_layout *event,
			 struct names *pool);
void syscall_layout_release(struct syscall_layout *layout);

/* dfd: CWD, filename: "/etc/passwd", flags: RDONLY|CLOEXEC */
void syscall_add_arguments(struct buffer *out, const struct syscall_layout *layout,
			   const struct syscall_values *values);

/* What @fd stands for, or NULL. */
struct text *syscall_file(const struct syscall_values *values, s64 fd);

/* Appends that as </etc/passwd>, if it is known. */
void syscall_add_file(struct buffer *out, const struct syscall_values *values, s64 fd);
