// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/result.h"

#include "base/options.h"

void result_release(struct pass_result *result)
{
	vec_each(&result->captures, capture)
		capture_free(*capture);
	vec_release(&result->captures);
	vec_release(&result->tallies);
	list_release(&result->faults);
	*result = (struct pass_result){ 0 };
}

u64 result_duration_ns(const struct pass_result *result)
{
	u64 total_ns = 0;

	vec_each(&result->captures, capture)
		total_ns += capture_duration_ns(*capture);
	return total_ns;
}

struct kinds result_kinds(const struct pass_result *result)
{
	struct kinds kinds = { 0 };

	vec_each(&result->captures, capture)
		kinds = kinds_union(kinds, capture_kinds(*capture));
	return kinds;
}
