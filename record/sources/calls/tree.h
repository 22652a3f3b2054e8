// SPDX-License-Identifier: GPL-2.0-or-later
/* `-f`: probes the roots, and the first functions beneath them. */
#pragma once

#include "record/sources/calls/calls.h"

bool tree_attach(struct calls *calls, struct error *err);

/* Moves up to @limit of the search's functions that have no probe yet into @batch. */
void search_harvest(struct calls *calls, struct search *search, bool descend, size_t limit,
		    struct probe_list *batch);

/* @recording says whether the capture has started. */
void inner_attach(struct calls *calls, const struct probe_list *batch, bool recording);
