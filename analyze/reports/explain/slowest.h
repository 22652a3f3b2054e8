// SPDX-License-Identifier: GPL-2.0-or-later
/* `explain -f` and `explain -k`: the slowest spans against the typical ones. */
#pragma once

#include "analyze/render/document.h"
#include "analyze/reports/explain/causes.h"

/* Between document_begin() and report_end(). */
void contrast_print(const struct contrast *contrast, const struct causes *causes,
		    const struct query *query, struct document *doc);
