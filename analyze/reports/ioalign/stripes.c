// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/ioalign/stripes.h"

#include "analyze/reports/ioalign/sentences.h"
#include "base/units.h"

/* A cost counts if one write in so many has it. */
#define COSTLY_PARTS 10

static bool lies_on(const struct disk_report *report, const struct disk_report *other)
{
	const struct devices *devices = &report->capture->devices;

	vec_each(&devices->layers, layer) {
		const struct device *lower = devices_find(devices, layer->lower);

		if (layer->upper == report->disk->number && lower &&
		    lower->disk_number == other->disk->number)
			return other->capture->host == report->capture->host;
	}
	return false;
}

/* A logical volume reports the layout of the array or the pool that it lies on. */
static bool inherits_layout(const struct alignment *alignment, const struct disk_report *report)
{
	vec_each(&alignment->disks, other)
		if ((*other)->disk->minimum_bytes == report->disk->minimum_bytes &&
		    (*other)->disk->optimal_bytes == report->disk->optimal_bytes &&
		    lies_on(report, *other))
			return true;
	return false;
}

/* A pool's chunk is its optimal size. It reports a lower minimum if its disks take less at once. */
static bool has_chunks_only(const struct disk_report *report)
{
	const struct text *label = report->disk->label;

	return report->layouts.count == 1 || report->internal.requests ||
	       (label && strstr(label->bytes, "pool"));
}

const char *stripes_unit(const struct disk_report *report)
{
	return has_chunks_only(report) ? "chunk" : "stripe";
}

static u64 extra_writes(const struct write_cost *cost)
{
	return cost->beneath[IO_WRITE].requests -
	       MIN(cost->least_pieces, cost->beneath[IO_WRITE].requests);
}

/* An extra write is taken to last as long as any other. */
static u64 extra_ns(const struct write_cost *cost)
{
	const struct traffic_sum *writes = &cost->beneath[IO_WRITE];

	return cost->beneath[IO_READ].time_ns +
	       (u64)((double)writes->time_ns * (double)extra_writes(cost) /
		     (double)MAX(writes->requests, 1));
}

enum stripe_cost stripes_judge(const struct alignment *alignment, const struct disk_report *report)
{
	const struct write_cost *cost = &report->costs[true];
	const struct fit *writes =
		report->layouts.count ? &vec_last(&report->layouts)->fits[IO_WRITE] : NULL;

	if (!writes || !writes->all.requests || inherits_layout(alignment, report))
		return STRIPES_UNJUDGED;
	if (!fit_avoidable(writes))
		return STRIPES_WHOLE;

	const u64 least = writes->all.requests / COSTLY_PARTS + 1;

	return cost->beneath[IO_READ].requests >= least ||
			       MIN(cost->straddling, extra_writes(cost)) >= least ||
			       report->internal.bytes > 2 * writes->all.bytes
		       ? STRIPES_COSTLY
		       : STRIPES_HARMLESS;
}

static double each(const struct write_cost *cost, u64 amount)
{
	return (double)amount / (double)MAX(cost->own.requests, 1);
}

static void cost_say(struct buffer *text, const struct disk_report *report)
{
	const struct write_cost *cost = &report->costs[true];
	const struct traffic_sum internal = report->internal;

	if (!cost->beneath[IO_WRITE].requests)
		buffer_add_string(
			text,
			" What that cost is not known, since no request beneath them was recorded.");
	else if (!cost->beneath[IO_READ].requests && !extra_writes(cost))
		buffer_add_string(text, " They led to no extra reads or writes of their own.");
	else
		buffer_printf(
			text,
			" Each led to %.2f extra reads and %.2f extra writes beneath, which took %s in all; the disks moved %.1f times their bytes.",
			each(cost, cost->beneath[IO_READ].requests), each(cost, extra_writes(cost)),
			duration_format(extra_ns(cost)).text,
			(double)(cost->beneath[IO_READ].bytes + cost->beneath[IO_WRITE].bytes) /
				(double)MAX(cost->own.bytes, 1));
	if (internal.requests)
		buffer_printf(
			text,
			" Zeroing or copying the rest of new chunks added %s request%s of %s, which took %s.",
			count_format(internal.requests).text, plural(internal.requests),
			size_format(internal.bytes).text, duration_format(internal.time_ns).text);
}

static void sender_say(struct buffer *text, const struct groups *owners, const struct device *disk)
{
	const struct group *chief = NULL;
	u64 most = 0;

	vec_each(&owners->all, group) {
		const u64 requests = ((const struct group_fits *)(*group)->state)
					     ->items->fit.misaligned.requests;

		if (requests > most &&
		    group_key(owners, *group, FIELD_OF(device)).text == disk->name) {
			most = requests;
			chief = *group;
		}
	}

	const struct text *comm = chief ? group_key(owners, chief, FIELD_OF(comm)).text : NULL,
			  *path = comm ? group_key(owners, chief, FIELD_OF(path)).text : NULL;

	if (comm)
		buffer_printf(text, " The largest sender is %s, with %s%s%s.", comm->bytes,
			      count_format(most).text, path ? " to " : "", path ? path->bytes : "");
}

char *stripes_verdict(const struct alignment *alignment, const struct disk_report *report)
{
	const struct judgement *layout = vec_last(&report->layouts);
	const struct fit *writes = &layout->fits[IO_WRITE];
	const char *unit = stripes_unit(report);
	struct buffer text = { 0 };

	disk_name_add(&text, alignment, report);
	if (!fit_avoidable(writes)) {
		buffer_printf(&text, ": every write covers whole %s %ss.",
			      size_format(layout->boundary).text, unit);
		return buffer_string(&text);
	}
	buffer_printf(&text, ": %s of %s writes are misaligned with its %s %s",
		      count_format(fit_avoidable(writes)).text,
		      count_format(writes->all.requests).text, size_format(layout->boundary).text,
		      unit);
	if (!has_chunks_only(report))
		buffer_printf(
			&text, ", and %s with its %s chunk",
			count_format(fit_avoidable(&report->layouts.items[0]->fits[IO_WRITE])).text,
			size_format(report->disk->minimum_bytes).text);
	buffer_add_string(&text, ". ");
	misalignment_cause_add(&text, layout, writes);
	cost_say(&text, report);
	sender_say(&text, &alignment->stripe_owners, report->disk);
	return buffer_string(&text);
}

void stripes_cost_table(const struct disk_report *report, struct table *table)
{
	static const struct table_column columns[] = {
		{ "writes", SHOW_LEFT },
		{ "requests" },
		{ "bytes" },
		{ "total_ns", SHOW_IF_ROOM },
		{ "reads_beneath", 0, "READS BENEATH" },
		{ "read_bytes_beneath", SHOW_DATA_ONLY },
		{ "writes_beneath", 0, "WRITES BENEATH" },
		{ "written_bytes_beneath", SHOW_DATA_ONLY },
		{ "extra_writes", 0, "EXTRA WRITES" },
		{ "extra_ns", 0, "EXTRA TIME" },
		{ 0 },
	};

	table_add_columns(table, columns);
	for (size_t misaligned = 0; misaligned < ARRAY_SIZE(report->costs); misaligned++) {
		const struct write_cost *cost = &report->costs[misaligned];

		if (!cost->beneath[IO_WRITE].requests)
			continue;
		table_add(table, value_string(misaligned ? "misaligned" : "aligned"));
		table_add(table, value_of(FORM_COUNT, cost->own.requests));
		table_add(table, value_of(FORM_SIZE, cost->own.bytes));
		table_add(table, value_of(FORM_TIME, cost->own.time_ns));
		for (size_t op = 0; op < DIRECTIONS; op++) {
			table_add(table, value_of(FORM_COUNT, cost->beneath[op].requests));
			table_add(table, value_of(FORM_SIZE, cost->beneath[op].bytes));
		}
		table_add(table, value_of(FORM_COUNT, extra_writes(cost)));
		table_add(table, value_of(FORM_TIME, extra_ns(cost)));
	}
}
