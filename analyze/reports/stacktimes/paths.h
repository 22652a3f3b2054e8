// SPDX-License-Identifier: GPL-2.0-or-later
/* `stacktimes --errors` and `--callers`. */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/document.h"

/* @depth is the number of levels to show. */
bool errors_report(struct analysis *analysis, u64 depth, struct document *doc, struct error *err);
bool callers_report(struct analysis *analysis, u64 depth, bool sampled, struct document *doc,
		    struct error *err);
