// SPDX-License-Identifier: GPL-2.0-or-later
/* The longest waits that a page lists: enough of them to serve any selection. */
#pragma once

#include "analyze/render/table.h"
#include "analyze/reports/report/axis.h"

struct listed_wait {
	u64 offset_ns, duration_ns; /* the first is from the left end of the axis */
	bool partial;
	bool stall; /* long, and on a kernel lock or I/O: other waits can be long by design */
	u8 process;
	struct value cells[6]; /* held */
};

/* All zeros is an empty list. */
struct wait_list {
	VEC_MEMBERS(struct listed_wait); /* once it is settled: stalls first, then the longest */
	u64 dropped_ns; /* the longest that is left out */
};

#define WAIT_LIST_FIELDS \
	FIELD_SET(HAS(comm), HAS(tid), HAS(name), HAS(site), HAS(reason), HAS(waker))

/* It takes no sleeps or polls. */
void wait_list_add(struct wait_list *list, const struct span *span, u8 process);
void wait_list_settle(struct wait_list *list);
void wait_list_release(struct wait_list *list);

/* The first @rows of them, each with when it began and how long it took before its cells. */
void wait_list_tabulate(const struct wait_list *list, const struct axis *axis, size_t rows,
			struct table *table);
