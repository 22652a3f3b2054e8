// SPDX-License-Identifier: GPL-2.0-or-later
/* The binaries whose frames lack names, for `info`. All zeros is empty. */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/document.h"

struct unnamed_frames {
	struct enricher *enricher;
	struct map objects;
	struct map places; /* the frames that have been counted, by a hash */
};

/* A pass that counts distinct frames, for which it need not read the events. */
struct pass unnamed_pass(struct unnamed_frames *unnamed, struct analysis *analysis);

void unnamed_print(const struct unnamed_frames *unnamed, struct document *doc);
void unnamed_release(struct unnamed_frames *unnamed);
