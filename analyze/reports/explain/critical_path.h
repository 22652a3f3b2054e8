// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analyze/aggregate/chain.h"
#include "analyze/render/document.h"

/* Where the time ends up, ranked, and then the paths that lead there. In JSON, the key "chain". */
void chain_print(const struct chain *chain, const char *subject, size_t max_causes,
		 struct document *doc);
