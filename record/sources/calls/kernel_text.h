// SPDX-License-Identifier: GPL-2.0-or-later
/* The running kernel's instructions, through /proc/kcore. */
#pragma once

#include "record/naming/kallsyms.h"

struct kernel_text {
	int fd; /* -1 where the file is absent or refused */
	VEC(struct text_range) ranges;
};

void kernel_text_init(struct kernel_text *text);
void kernel_text_release(struct kernel_text *text);

static inline bool kernel_text_readable(const struct kernel_text *text)
{
	return text->ranges.count > 0;
}

/* Any of the kernel's memory. Returns the bytes that it could read. */
size_t kernel_text_read(const struct kernel_text *text, u64 address, void *into, size_t size_bytes);

/* Whether the function starts with room for ftrace's call. A static branch can look the same. */
bool kernel_text_has_probe_site(const struct kernel_text *text, u64 address);

enum branches {
	BRANCH_JUMP = 1,
	BRANCH_CALL = 2,
};

/* Appends the targets of what look like direct @branches between @start and @end. */
void kernel_text_targets(const struct kernel_text *text, u64 start, u64 end, u32 branches,
			 struct numbers *targets);

/* The target of the call that returns to @address, or 0 unless it looks like a direct one. */
u64 kernel_text_called(const struct kernel_text *text, u64 address);
