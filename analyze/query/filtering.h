// SPDX-License-Identifier: GPL-2.0-or-later
/* --filter and --during. */
#pragma once

#include "analyze/query/pass.h"

/* Adds their tests to @analysis. For --during this runs a pass, to find the enclosing spans. */
bool filtering_attach(struct analysis *analysis, struct error *err);
