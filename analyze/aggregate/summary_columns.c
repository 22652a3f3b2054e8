// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns of `top` that follow from a kind's fields: self time and errors. */
#include "analyze/aggregate/correction.h"
#include "analyze/aggregate/summary.h"

static bool has_self(struct kinds kinds)
{
	return kinds_field_set(kinds).has[FIELD_self];
}

static void self_add(void *sum, const struct span *span)
{
	*(u64 *)sum += span_field(span, FIELD_self).bits;
}

static void self_fill(const void *sum, const struct stats *stats UNUSED, u64 elapsed_ns UNUSED,
		      struct table *table)
{
	table_add(table, value_of(FORM_TIME, *(const u64 *)sum));
}

const struct top_extension self_extension = {
	.applies = has_self,
	.of_measured = true,
	.fields = FIELD_SET(HAS(self)),
	.columns = (const struct table_column[]){ { "self_ns" }, { 0 } },
	.state_bytes = sizeof(u64),
	.add = self_add,
	.merge = sum_merge,
	.fill = self_fill,
};

static void corrected_self_add(void *sum, const struct span *span)
{
	*(u64 *)sum += span_field(span, FIELD_corrected_self).bits;
}

static void corrected_self_fill(const void *sum, const struct stats *stats, u64 elapsed_ns UNUSED,
				struct table *table)
{
	table_add(table, value_of(FORM_TIME, corrected_total_ns(stats, *(const u64 *)sum)));
}

const struct top_extension corrected_self_extension = {
	.applies = has_self,
	.of_corrected = true,
	.fields = FIELD_SET(HAS(corrected_self)),
	.columns = (const struct table_column[]){ { "self_ns" }, { 0 } },
	.state_bytes = sizeof(u64),
	.add = corrected_self_add,
	.merge = sum_merge,
	.fill = corrected_self_fill,
};

static bool has_errno(struct kinds kinds)
{
	return kinds_field_set(kinds).has[FIELD_errno];
}

static void errors_add(void *sum, const struct span *span)
{
	*(u64 *)sum += span_field(span, FIELD_errno).bits != 0;
}

static void errors_fill(const void *sum, const struct stats *stats UNUSED, u64 elapsed_ns UNUSED,
			struct table *table)
{
	table_add(table, value_of(FORM_COUNT, *(const u64 *)sum));
}

const struct top_extension errors_extension = {
	.applies = has_errno,
	.fields = FIELD_SET(HAS(errno)),
	.columns = (const struct table_column[]){ { "errors", SHOW_IF_ANY }, { 0 } },
	.state_bytes = sizeof(u64),
	.add = errors_add,
	.merge = sum_merge,
	.fill = errors_fill,
};
