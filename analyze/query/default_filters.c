// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/default_filters.h"

#include "analyze/query/pass.h"
#include "base/units.h"

void apart_choose(struct analysis *analysis)
{
	const struct query *query = analysis->query;
	u64 filtered = 0;

	if (query->idle || !(query->kinds & KIND_BIT(offcpu)))
		return;
	vec_each(&analysis->tests, test)
		filtered |= test->fields;
	/* Whoever filters by reason has said which waits they want. */
	analysis->apart.idle = !(filtered & HAS(reason));
	for (size_t i = 0; i < query->by.count; i++)
		analysis->apart.lockless |= query->by.items[i] == FIELD_lock;
}

u64 apart_fields(const struct apart *apart)
{
	return (apart->idle ? HAS(reason) : 0) | (apart->lockless ? HAS(lock) : 0);
}

bool apart_takes(struct apart *apart, const struct span *wait)
{
	struct apart_total *total = NULL;

	if (apart->idle && text_equals(span_field(wait, FIELD_reason).text, "idle"))
		total = &apart->idle_total;
	else if (apart->lockless && !span_field(wait, FIELD_lock).form)
		total = &apart->lockless_total;
	if (!total)
		return false;
	total->count++;
	total->total_ns += wait->duration_ns;
	return true;
}

static void total_describe(const char *what, const struct apart_total *total, struct strings *notes)
{
	if (total->count)
		vec_push(notes,
			 xasprintf("%s: %s in %s wait%s, left out above; --idle includes them.",
				   what, duration_format(total->total_ns).text,
				   count_format(total->count).text, plural(total->count)));
}

void apart_describe(const struct apart *apart, struct strings *notes)
{
	total_describe("Idle", &apart->idle_total, notes);
	total_describe("Not on any lock", &apart->lockless_total, notes);
}
