// SPDX-License-Identifier: GPL-2.0-or-later
/* Programs that hang on a perf event: a kprobe, a uprobe, or any other. */
#pragma once

#include <stdbool.h>

#include "model/event.h"

struct perf_probe {
	const char *path; /* NULL for the kernel */
	u64 place; /* an address, or an offset in that file */
	bool is_return;
	u64 cookie;
	u64 semaphore; /* the offset in that file of a counter that the kernel raises, or 0 */
	const char *function; /* the kernel's, in the place of an address */
};

/* The number of "kprobe" or "uprobe" among perf's types, or -1 if the kernel lacks them. */
int perf_probe_type(const char *name);

/* These return a link, or -1 with errno set. The second leaves @event, which may be -1, open. */
int perf_probe_link(const struct perf_probe *probe, int program);
int perf_event_link(int event, int program, u64 cookie);
