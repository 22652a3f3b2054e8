// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns that `top` adds for block requests and for files. */
#include "analyze/aggregate/summary.h"
#include "base/units.h"
#include "replay/kinds/io/request.h"

struct traffic {
	u64 bytes;
	u64 transfers, sequential;
};

static bool is_io(struct kinds kinds)
{
	return kinds_are(kinds, PROPERTY_REQUEST);
}

/* One kind with a size, such as file operations. */
static bool has_bytes(struct kinds kinds)
{
	return kinds_only(kinds_having(kinds, FIELD_OF(bytes))) && !kinds_several(kinds) &&
	       !is_io(kinds);
}

static void traffic_add(void *state, const struct span *span)
{
	struct traffic *traffic = state;
	const struct request *request = request_of(span);

	traffic->bytes += request->bytes;
	traffic->transfers += request_moves_data(request);
	traffic->sequential += request->sequential;
}

static void traffic_merge(void *into, const void *from)
{
	struct traffic *traffic = into;
	const struct traffic *other = from;

	traffic->bytes += other->bytes;
	traffic->transfers += other->transfers;
	traffic->sequential += other->sequential;
}

static struct value per_elapsed(double amount, u64 elapsed_ns)
{
	return elapsed_ns ? value_real(amount / (double)elapsed_ns) : NO_VALUE;
}

static void traffic_fill(const void *state, const struct stats *stats, u64 elapsed_ns,
			 struct table *table)
{
	const struct traffic *traffic = state;

	table_add(table, value_of(FORM_SIZE, traffic->bytes));
	table_add(table, per_elapsed((double)stats->all.count * NS_PER_S, elapsed_ns));
	table_add(table, value_share(traffic->sequential, traffic->transfers));
}

const struct top_extension traffic_extension = {
	.applies = is_io,
	.fields = FIELD_SET(HAS(bytes)),
	.columns =
		(const struct table_column[]){
			{ "bytes" }, { "iops" }, { "sequential_share", 0, "SEQUENTIAL" }, { 0 } },
	.state_bytes = sizeof(struct traffic),
	.add = traffic_add,
	.merge = traffic_merge,
	.fill = traffic_fill,
};

static void depth_add(void *state UNUSED, const struct span *span UNUSED)
{
}

/* The mean number in flight is their total time over the time that passed. */
static void depth_fill(const void *state UNUSED, const struct stats *stats, u64 elapsed_ns,
		       struct table *table)
{
	table_add(table, per_elapsed((double)stats->all.amount, elapsed_ns));
}

const struct top_extension depth_extension = {
	.applies = is_io,
	.of_duration = true,
	.columns = (const struct table_column[]){ { "queue_depth", 0, "DEPTH" }, { 0 } },
	.add = depth_add,
	.fill = depth_fill,
};

static void bytes_add(void *sum, const struct span *span)
{
	*(u64 *)sum += span_field(span, FIELD_bytes).bits;
}

static void bytes_fill(const void *sum, const struct stats *stats UNUSED, u64 elapsed_ns UNUSED,
		       struct table *table)
{
	table_add(table, value_of(FORM_SIZE, *(const u64 *)sum));
}

const struct top_extension bytes_extension = {
	.applies = has_bytes,
	.fields = FIELD_SET(HAS(bytes)),
	.columns = (const struct table_column[]){ { "bytes" }, { 0 } },
	.state_bytes = sizeof(u64),
	.add = bytes_add,
	.merge = sum_merge,
	.fill = bytes_fill,
};
