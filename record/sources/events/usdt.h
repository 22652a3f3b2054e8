// SPDX-License-Identifier: GPL-2.0-or-later
/* The static probes of programs and libraries: usdt:PATH:PROVIDER:NAME. */
#pragma once

#include "record/sources/events/named.h"

#define USDT_PREFIX "usdt:"

static inline bool names_usdt(const char *pattern)
{
	return !strncmp(pattern, USDT_PREFIX, strlen(USDT_PREFIX));
}

/* Appends to @out each probe that matches, with all its sites. It fails if there is none. */
bool usdt_find(const char *pattern, struct argument_requests *requests, struct named_events *out,
	       struct error *err);

/* Moves the sites of @from into @into, a probe of the same name, unless it has them already. */
bool usdt_merge(struct named_event *into, struct named_event *from, struct error *err);

/* The pattern that its kinds' names match: usdt:PROVIDER:NAME. The caller frees it. */
char *usdt_kind_pattern(const char *pattern);
