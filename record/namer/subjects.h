// SPDX-License-Identifier: GPL-2.0-or-later
/* The processes whose memory the namer reads, or whose generated code it names. */
#pragma once

#include "record/namer/binaries.h"
#include "record/namer/jit_names.h"

struct subject {
	struct memory memory; /* -1 until it is needed */
	struct jit_names jit_names;
	const char *jit_advice; /* of one of its binaries, or NULL */
	u64 moved_start; /* of the last mapping that was found to be a true copy of its file */
	u64 next_search_ns; /* for a runtime's file */
	/* It may have one of each. */
	struct attachment {
		const struct runtime_type *type;
		void *self; /* or NULL */
		bool is_refused;
		u64 next_try_ns;
	} compiler, interpreter;
};

/* That of the task at hand. The first makes it if need be; the second may give NULL. */
struct subject *subject_get(struct serving *serving);
struct subject *subject_find(const struct serving *serving);
void subject_forget(struct serving *serving, u32 number);

/* Takes note of any runtime that @binary is. */
void subject_meet(struct serving *serving, struct loaded_binary *binary,
		  const struct told_mapping *mapping);

/* Looks for a compiler among its files, now and then. */
void subject_seek_compiler(struct serving *serving);

/* Whether the memory at @address, in a MAPPING_MOVED, has the code that @binary has there. */
bool subject_has_copy(struct serving *serving, const struct loaded_binary *binary,
		      const struct told_mapping *mapping, u64 address);
