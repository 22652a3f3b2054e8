// SPDX-License-Identifier: GPL-2.0-or-later
/* The binaries whose frames lack names, for `info`. All zeros is an empty census. */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/output.h"

struct census {
	struct enricher *enricher;
	struct map objects;
	struct map places; /* the frames that have been counted, by a hash */
};

/* A pass that counts distinct frames, for which it need not read the events. */
struct pass census_pass(struct census *census, struct analysis *analysis);

void census_print(const struct census *census, struct output *out);
void census_release(struct census *census);
