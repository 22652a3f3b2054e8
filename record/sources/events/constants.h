// SPDX-License-Identifier: GPL-2.0-or-later
/* The values of the enumerators that the kernel leaves as names in its formats. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

struct btf;

/* Start with { .kernel = ... }. The kernel's, and then the modules', are read when first needed. */
struct constants {
	struct btf *kernel;
	VEC(struct btf *) modules;
	struct map by_name;
	bool has_kernel, has_modules;
};

/* Appends the C @expression in terms that libtraceevent knows, as far as that can be done. */
void constants_substitute(struct constants *constants, const char *expression, struct buffer *out);
void constants_release(struct constants *constants);
