// SPDX-License-Identifier: GPL-2.0-or-later
/* A comparison as text, JSON or CSV. */
#pragma once

#include "analyze/render/document.h"
#include "analyze/reports/diff/changes.h"

#define CHANGES_DEFAULT_ROWS 20

void changes_print(const struct comparison *comparison, const struct changes *changes,
		   const struct requests *requests, double threshold, struct document *doc);
