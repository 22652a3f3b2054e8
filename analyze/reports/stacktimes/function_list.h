// SPDX-License-Identifier: GPL-2.0-or-later
/* `stacktimes` without -f: the functions and stacks that a capture has to offer, hottest first. */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/document.h"

bool offer_report(struct analysis *analysis, bool raw, struct document *doc, struct error *err);
