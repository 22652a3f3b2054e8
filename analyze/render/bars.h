// SPDX-License-Identifier: GPL-2.0-or-later
/* A histogram as text. */
#pragma once

#include "analyze/render/document.h"
#include "base/units.h"

/* A power of two in a fitting unit, with every digit: "1.048576 ms". @form is a time or a size. */
struct quantity bound_format(u64 bound, enum form form);

/* A line for each power-of-two bucket from the smallest value's to the largest's. */
void bars_add(struct document *doc, const struct histogram *histogram, enum form form);
