// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns of `top` that follow from a kind's fields: self time and errors. */
#include "analyze/aggregate/summary.h"
#include "base/registry.h"

static bool has_self(u32 kinds)
{
	return kinds_fields(kinds) & HAS(self);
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

static const struct top_extension self_extension = {
	.applies = has_self,
	.fields = HAS(self),
	.columns = (const struct table_column[]){ { "self_ns" }, { 0 } },
	.state_bytes = sizeof(u64),
	.add = self_add,
	.fill = self_fill,
};
TOP_EXTENSION(self_extension);

static bool has_errno(u32 kinds)
{
	return kinds_fields(kinds) >> FIELD_errno & 1;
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

static const struct top_extension errors_extension = {
	.applies = has_errno,
	.order = 100,
	.fields = 1ULL << FIELD_errno,
	.columns = (const struct table_column[]){ { "errors", SHOW_IF_ANY }, { 0 } },
	.state_bytes = sizeof(u64),
	.add = errors_add,
	.fill = errors_fill,
};
TOP_EXTENSION(errors_extension);
