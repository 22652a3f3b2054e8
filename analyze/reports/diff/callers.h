// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the call paths whose inclusive time changed, where no single leaf shows it. */
#pragma once

#include "analyze/reports/diff/changes.h"

/* Adds to @changes a row for each such path in the profile of @whole. */
void callers_compare(struct changes *changes, struct judging judging, const struct subject *whole);
