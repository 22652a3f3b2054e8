// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the perf map and the jitdump file in which a process names the code that it generates. */
#pragma once

#include <sys/types.h>

#include "record/namer/serving.h"
#include "symbols/perf_map.h"

#define JIT_TAIL_BYTES 64

struct jit_file {
	ino_t inode;
	u64 offset;
	char tail[JIT_TAIL_BYTES]; /* what comes before the offset, to notice a rewrite */
	struct perf_map map;
};

/* All zeros has read nothing. */
struct jit_names {
	struct jit_file perf_map, dump;
	u64 next_read_ns;
};

/* The name of the code at @address, valid until the next call, or NULL. */
const char *jit_name(struct jit_names *names, struct serving *serving, u64 address);
void jit_names_release(struct jit_names *names, struct serving *serving);
