// SPDX-License-Identifier: GPL-2.0-or-later
/* The values of the enumerators that the kernel leaves as names in its formats. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "model/event.h"

struct btf;

/* Start with { .kernel = ... }. The kernel's, and then the modules', are read when first needed. */
struct constants {
	struct btf *kernel;
	VEC(struct btf *) modules;
	struct map by_name;
	bool has_kernel, has_modules;
};

/* False if @name has no value, or several. */
bool constants_find(struct constants *constants, const char *name, s64 *value);
void constants_release(struct constants *constants);
