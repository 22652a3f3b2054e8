// SPDX-License-Identifier: GPL-2.0-or-later
/* The binaries that the namer has open, and what it has looked up in them. */
#pragma once

#include "record/namer/serving.h"
#include "symbols/image.h"
#include "symbols/runtimes/runtime.h"

struct loaded_binary {
	u32 number;
	int fd;
	struct file_version version;
	enum image_state state;
	bool is_elf;

	bool has_changed; /* since it was loaded, so that no name that is read can be believed */
	struct image image;
	struct map codes; /* by offset */
	u64 retry_ns; /* if it is unreadable */
	u64 used_in_task;
	size_t memory_bytes;

	const struct runtime_type *runtime; /* which it is, or NULL */
	u64 exports[RUNTIME_EXPORTS_MAX]; /* that one's, as linked */
	const char *jit_advice; /* a sentence on how to get the names of the code that it generates,
				   or NULL */
};

/* Loads it if need be, and describes it in the answer if krec lacks that. It stays until the task
 * ends. */
struct loaded_binary *binary_of(struct serving *serving, const struct told_mapping *mapping);
const struct code *binary_code_at(struct serving *serving, struct loaded_binary *binary,
				  u64 offset);

/* For the caller to free, or NULL. */
char *binary_variable_at(struct serving *serving, struct loaded_binary *binary, u64 offset);

void binary_forget(struct serving *serving, u32 number);

/* Between tasks: closes the least recently used, down to the budget. */
void binaries_trim(struct serving *serving);

/* Ends with NULL. */
extern const struct runtime_type *const runtime_types[];
