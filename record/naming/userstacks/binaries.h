// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known of each instruction that a stack has passed through, for all processes at once. */
#pragma once

#include "format/names.h"
#include "record/naming/userstacks/changes.h"
#include "symbols/unwind.h"

struct site {
	struct frame *frame;
	struct unwind_rule *rule; /* may be NULL */
};

struct binary {
	struct map sites; /* by offset in the file */
	struct object *object; /* NULL until it is loaded */
	struct image *image; /* NULL if it is not loaded, or cannot be read */
	bool generated; /* no ELF file, but memory that a JIT compiler has mapped twice */
	bool hung;
	u64 used_ns, retry_ns;
	size_t memory_bytes;
};

struct binaries {
	struct names *names;
	struct files *files;
	struct timed_jobs *timed_jobs;
	struct binary vdso;
	VEC(struct binary *) loaded;
	size_t memory_bytes;
	u64 unreadable; /* how many files could not be read */
	char *first_unreadable;
};

/* A binary stays where it is, so this is valid until its file is swept. */
struct binary *binaries_of(struct binaries *binaries, const struct mapping *mapping);

/* Reads what @binary says about @offset. Valid until the next call. NULL for generated code. */
const struct site *binaries_add_site(struct binaries *binaries, const struct mapping *mapping,
				     const struct file_whereabouts *where, u64 offset);

/* For files_sweep(): @context is the struct binaries. */
void binaries_forget(void *context, struct binary *binary);

/* Every file must have been swept. */
void binaries_release(struct binaries *binaries);
