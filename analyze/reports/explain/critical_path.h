// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "analyze/aggregate/chain.h"
#include "analyze/render/document.h"

/* Where the time ends up, ranked, and then the paths that lead there. */
void chain_print(const struct chain *chain, const char *key, const char *subject, size_t max_causes,
		 struct document *doc);

/* For CSV, which has room for one table: the ends of them all, each with the time of its chain. */
void chains_print_ends(const struct chains *chains, size_t max_causes, struct document *doc);
