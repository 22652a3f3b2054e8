// SPDX-License-Identifier: GPL-2.0-or-later
/* The user code that each process of a perf.data had mapped, and its names where they can be found.
 */
#pragma once

#include "analyze/import/perf/file.h"
#include "symbols/unwind.h"

struct mapped_file {
	u64 start, size_bytes, offset;
	const char *path;
	const char *build_id; /* may be NULL */
	u64 inode; /* or 0 */
};

/* One instruction. */
struct code_site {
	struct unwind_rule *rule; /* may be NULL */
	size_t count;
	struct frame *frames[]; /* the innermost inlined function's first */
};

/* All zeros to start. */
struct programs {
	struct map spaces; /* each process's newest mapping */
	struct map binaries;
	struct map found; /* a cache of mappings, by space and page */
	struct map strays; /* the sites that no file holds */
	VEC(struct user_mapping *) mappings;
};

void programs_map(struct programs *programs, const struct perf_file *file, struct import *import,
		  u32 pid, struct mapped_file mapped);
void programs_fork(struct programs *programs, u32 pid, u32 parent_pid);
void programs_exec(struct programs *programs, u32 pid);

/* It stays valid until the release. */
const struct code_site *programs_site(struct programs *programs, struct import *import, u32 pid,
				      u64 address);

/* Says which files could not be named. */
void programs_report(const struct programs *programs, struct import *import);
void programs_release(struct programs *programs);
