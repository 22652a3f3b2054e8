// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the kernel's addresses in a perf.data, which holds no symbols itself. */
#pragma once

#include "analyze/import/perf/file.h"

struct kernel_range {
	u64 start, end;
	enum object_kind kind;
	char *name; /* of the module, or of the BPF program */
};

/* All zeros to start. */
struct perf_kernel {
	VEC(struct kernel_range) ranges;
	char *anchor; /* a symbol, such as _text, */
	u64 anchor_address; /* and where it was */
	bool has_names, has_module_names;
	struct map frames; /* by address */
};

/* In the survey. @anchor_address is the mapping's offset. */
void perf_kernel_map(struct perf_kernel *kernel, u64 start, u64 size_bytes, u64 anchor_address,
		     const char *path);
void perf_kernel_map_program(struct perf_kernel *kernel, u64 start, u64 size_bytes,
			     const char *name);

/* After it: gives the symbols to the file's libtraceevent, if they can be found. */
void perf_kernel_load(struct perf_kernel *kernel, const struct perf_file *file,
		      struct import *import);

/* It stays valid until the release. */
struct frame *perf_kernel_frame(struct perf_kernel *kernel, const struct perf_file *file,
				struct import *import, u64 address);
void perf_kernel_release(struct perf_kernel *kernel);

/* The path of @leaf in perf's cache of the files with @build_id, for the caller to free. */
char *perf_cache_path(const char *build_id, const char *leaf);

/* Whether it was recorded on a machine of this name. */
bool perf_file_is_local(const struct perf_file *file);
