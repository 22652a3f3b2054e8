// SPDX-License-Identifier: GPL-2.0-or-later
/* The binaries whose frames lack names, for `info`. All zeros is an empty census. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/render/output.h"

struct census {
	struct map objects;
};

/* A pass that counts the frames of every stack. */
struct pass census_pass(struct census *census);

void census_print(const struct census *census, struct output *out);
void census_release(struct census *census);
