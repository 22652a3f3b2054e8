// SPDX-License-Identifier: GPL-2.0-or-later
/* What BTF knows of the functions of the kernel and its modules. */
#pragma once

#include <bpf/btf.h>

#include "base/map.h"
#include "base/vec.h"
#include "model/events.h"

struct signature {
	u32 type_id; /* 0 if BTF does not describe the function */
	const struct btf *types; /* that have it */
	int module_fd; /* of the module's BTF, or 0 */
	bool variadic;
	enum return_type returns;
	u32 result_bytes;
};

/* Start with { .kernel = ... }. Each index is built when it is first needed. */
struct signatures {
	struct btf *kernel;
	VEC(struct type_index *) indexes;
};

struct signature signatures_find(struct signatures *signatures, const char *name,
				 const char *module);
void signatures_release(struct signatures *signatures);
