// SPDX-License-Identifier: GPL-2.0-or-later
/* A sample's stack, from its call chain and from any copy of the user stack. */
#pragma once

#include "analyze/import/perf/kernel.h"
#include "analyze/import/perf/programs.h"
#include "analyze/import/perf/record.h"

/* All zeros to start. */
struct perf_code {
	struct perf_kernel kernel;
	struct programs programs;
};

/* A new reference, or NULL. */
struct stack *sample_stack(struct perf_code *code, const struct perf_file *file,
			   struct import *import, const struct perf_record *sample);
