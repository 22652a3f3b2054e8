// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/alignment.h"

#include "base/units.h"

void alignment_init(struct alignment *alignment, const struct numbers *boundaries,
		    const struct field_list *by, u64 interval_ns)
{
	const size_t state_bytes = sizeof(struct group_fits);

	*alignment = (struct alignment){
		.boundaries = *boundaries,
		.groups = { *by, interval_ns, state_bytes },
		.owners = { FIELD_LIST(FIELD_OF(comm), FIELD_OF(path), FIELD_OF(device)), 0,
			    state_bytes },
	};
	field_list_add(&alignment->groups.by, FIELD_OF(device));
	alignment->stripe_owners = alignment->owners;
}

struct field_set alignment_fields(const struct alignment *alignment)
{
	return field_set_union(
		field_list_set(&alignment->groups.by),
		FIELD_SET(HAS(comm), HAS(path), HAS(partition), HAS(op), HAS(sector), HAS(bytes)));
}

u64 sector_excess(const struct device *disk, u64 sector, u64 boundary)
{
	u64 excess = sector * SECTOR_BYTES % boundary, shift = disk->alignment_bytes % boundary;

	return excess >= shift ? excess - shift : excess + (boundary - shift);
}

/* The blocks that a write covers only in part. */
static u64 partly_covered(u64 excess, u64 bytes, u64 boundary)
{
	bool head = excess, tail = (excess + bytes) % boundary;

	return head && tail && excess + bytes < boundary ? 1 : (u64)head + tail;
}

static bool partition_is_off(const struct request *request, u64 boundary)
{
	return request->partition &&
	       sector_excess(request->disk, request->partition->start_sector, boundary);
}

static enum misalignment cause_of(const struct request *request, u64 excess, u64 boundary)
{
	if (request->flags & IO_INTERNAL)
		return MISALIGNED_INTERNAL;
	if (!excess)
		return MISALIGNED_SIZE;
	if (request->partition &&
	    excess == sector_excess(request->disk, request->partition->start_sector, boundary))
		return MISALIGNED_PARTITION;
	if (!(request->sector * SECTOR_BYTES % boundary))
		return MISALIGNED_DEVICE;
	return request->flags & IO_STACKED ? MISALIGNED_ABOVE : MISALIGNED_OFFSET;
}

static struct fit request_fit(const struct request *request, u64 boundary)
{
	const struct amount one = { 1, request->bytes };
	u64 excess = sector_excess(request->disk, request->sector, boundary);
	struct fit fit = { .all = one };

	if (excess)
		fit.misaligned = fit.by_start = one;
	if (request->bytes % boundary)
		fit.misaligned = fit.by_size = one;
	if (!fit.misaligned.requests)
		return fit;
	fit.causes[cause_of(request, excess, boundary)] = 1;
	if (request->op == IO_WRITE)
		fit.partly_written = partly_covered(excess, request->bytes, boundary);
	return fit;
}

static void amount_add(struct amount *sum, struct amount more)
{
	sum->requests += more.requests;
	sum->bytes += more.bytes;
}

static void fit_add(struct fit *sum, const struct fit *more)
{
	amount_add(&sum->all, more->all);
	amount_add(&sum->misaligned, more->misaligned);
	amount_add(&sum->by_start, more->by_start);
	amount_add(&sum->by_size, more->by_size);
	sum->partly_written += more->partly_written;
	for (enum misalignment cause = 0; cause < MISALIGNMENT_COUNT; cause++)
		sum->causes[cause] += more->causes[cause];
}

struct fit judgement_fit(const struct judgement *judgement)
{
	struct fit sum = judgement->fits[IO_READ];

	fit_add(&sum, &judgement->fits[IO_WRITE]);
	return sum;
}

/* The exponent of the power of two at or below @bytes, which is not zero. */
static unsigned size_class(u64 bytes)
{
	return MIN(bucket_of(bytes | 1) - 1, SIZE_CLASSES - 1);
}

static void bad_partition_add(struct judgement *judgement, const struct device *partition)
{
	vec_each(&judgement->bad_partitions, known)
		if ((*known)->name == partition->name &&
		    (*known)->start_sector == partition->start_sector)
			return;
	vec_push(&judgement->bad_partitions, partition);
}

static void shifter_add(struct judgement *judgement, struct shifter more)
{
	vec_each(&judgement->shifters, known)
		if (known->device->name == more.device->name) {
			known->requests += more.requests;
			return;
		}
	vec_push(&judgement->shifters, more);
}

static bool is_aligned(u64 sector, u64 bytes, u64 boundary)
{
	return !(sector * SECTOR_BYTES % boundary) && !(bytes % boundary);
}

/* The layer at fault is the lowest at which the request was still aligned. */
static void fault_find(struct judgement *judgement, const struct request *request)
{
	for (const struct request *at = request->above; at; at = at->above) {
		if (is_aligned(at->sector, at->bytes, judgement->boundary))
			return shifter_add(judgement, (struct shifter){ at->disk, 1 });
		if (at->partition && is_aligned(at->sector - at->partition->start_sector, at->bytes,
						judgement->boundary))
			return shifter_add(judgement, (struct shifter){ at->partition, 1 });
	}
	judgement->from_top++;
}

static void judgement_add(struct judgement *judgement, const struct request *request,
			  const struct fit *fit)
{
	struct like_sized *like =
		&judgement->latencies[request->op][size_class(request->bytes + request->bytes / 3)];

	fit_add(&judgement->fits[request->op], fit);
	if (!request->span.partial && !request->error)
		histogram_add(fit->misaligned.requests ? &like->misaligned : &like->aligned,
			      request->span.duration_ns);
	if (request->above && fit_avoidable(fit) && !fit->causes[MISALIGNED_PARTITION])
		fault_find(judgement, request);
	if (partition_is_off(request, judgement->boundary))
		bad_partition_add(judgement, request->partition);
}

static struct bounded_fit *bounded_fit_of(struct group_fits *fits, u64 boundary)
{
	vec_each(fits, one)
		if (one->boundary == boundary)
			return one;
	vec_push(fits, (struct bounded_fit){ .boundary = boundary });
	return &vec_last(fits);
}

static void group_add(struct group *group, u64 boundary, enum io_op op, const struct fit *fit)
{
	struct bounded_fit *sum = bounded_fit_of(group->state, boundary);

	fit_add(&sum->fit, fit);
	sum->misaligned_in[op] += fit->misaligned.requests;
}

static struct judgement *judgement_new(u64 boundary)
{
	struct judgement *judgement = xcalloc(1, sizeof(*judgement));

	judgement->boundary = boundary;
	return judgement;
}

/* Plain disks report optimal sizes too, but no minimum beyond their block. */
static void layouts_begin(struct disk_report *report)
{
	const struct device *disk = report->disk;

	if (!disk->physical_bytes || disk->minimum_bytes <= disk->physical_bytes)
		return;
	vec_push(&report->layouts, judgement_new(disk->minimum_bytes));
	if (disk->optimal_bytes > disk->minimum_bytes &&
	    !(disk->optimal_bytes % disk->minimum_bytes))
		vec_push(&report->layouts, judgement_new(disk->optimal_bytes));
}

/* Captures of one machine share their disks, and a disk that has only grown is the same. */
static bool report_is_about(const struct disk_report *report, const struct capture *capture,
			    const struct device *disk)
{
	const struct device *own = report->disk;

	return report->capture->host == capture->host && own->name == disk->name &&
	       own->number == disk->number && own->logical_bytes == disk->logical_bytes &&
	       own->physical_bytes == disk->physical_bytes &&
	       own->alignment_bytes == disk->alignment_bytes &&
	       own->minimum_bytes == disk->minimum_bytes &&
	       own->optimal_bytes == disk->optimal_bytes;
}

static struct disk_report *report_find(const struct alignment *alignment,
				       const struct capture *capture, const struct device *disk)
{
	vec_each(&alignment->disks, report)
		if (report_is_about(*report, capture, disk))
			return *report;
	return NULL;
}

static struct disk_report *report_new(struct alignment *alignment, const struct capture *capture,
				      const struct device *disk)
{
	struct disk_report *report = xcalloc(1, sizeof(*report));

	report->capture = capture;
	report->disk = disk;
	vec_each(&alignment->boundaries, boundary)
		vec_push(&report->judgements, judgement_new(*boundary));
	if (!report->judgements.count)
		layouts_begin(report);
	if (!report->judgements.count && disk->physical_bytes)
		vec_push(&report->judgements, judgement_new(disk->physical_bytes));
	vec_push(&alignment->disks, report);
	return report;
}

static struct disk_report *report_for(struct alignment *alignment, const struct capture *capture,
				      const struct device *disk)
{
	struct disk_report *report = map_get(&alignment->by_device, (uintptr_t)disk);

	if (report)
		return report;
	report = report_find(alignment, capture, disk) ?: report_new(alignment, capture, disk);
	map_add(&alignment->by_device, (uintptr_t)disk, report);
	return report;
}

static void distributions_add(struct disk_report *report, const struct request *request)
{
	u64 both =
		(request->sector * SECTOR_BYTES - request->disk->alignment_bytes) | request->bytes;

	report->sizes[request->op][size_class(request->bytes)]++;
	report->natural[request->op][size_class(both & -both)]++;
	report->stacked += (request->flags & IO_STACKED) != 0;
}

static void traffic_sum_add(struct traffic_sum *sum, struct traffic_sum more)
{
	sum->requests += more.requests;
	sum->bytes += more.bytes;
	sum->time_ns += more.time_ns;
}

static void cost_add(struct write_cost *sum, const struct write_cost *more)
{
	traffic_sum_add(&sum->own, more->own);
	for (size_t op = 0; op < DIRECTIONS; op++)
		traffic_sum_add(&sum->beneath[op], more->beneath[op]);
	sum->least_pieces += more->least_pieces;
	sum->straddling += more->straddling;
}

static void layouts_add(struct alignment *alignment, struct disk_report *report,
			const struct request *request)
{
	const u64 chunk = report->layouts.items[0]->boundary,
		  pieces = (request->bytes + chunk - 1) / chunk;
	struct fit fit = { 0 };

	vec_each(&report->layouts, layout) {
		fit = request_fit(request, (*layout)->boundary);
		/* No offset would make it cover whole stripes. */
		if (fit.by_size.requests)
			fit.causes[MISALIGNED_SIZE] +=
				TAKE_LEAVING(fit.causes[MISALIGNED_OFFSET], 0);
		judgement_add(*layout, request, &fit);
	}
	if (request->op != IO_WRITE)
		return;
	if (fit.misaligned.requests)
		group_add(groups_find(&alignment->stripe_owners, &request->span),
			  vec_last(&report->layouts)->boundary, IO_WRITE, &fit);
	if (!request->span.partial)
		cost_add(&report->costs[fit.misaligned.requests],
			 &(struct write_cost){
				 { 1, request->bytes, request->span.duration_ns },
				 { request->beneath[IO_READ], request->beneath[IO_WRITE] },
				 pieces,
				 sector_excess(request->disk, request->sector, chunk) +
						 request->bytes >
					 pieces * chunk });
}

void alignment_add(struct alignment *alignment, const struct span *span)
{
	const struct request *request = request_of(span);
	struct disk_report *report = report_for(alignment, span->capture, request->disk);
	enum io_op op = request->op <= IO_WRITE && !request->bytes ? IO_OTHER : request->op;

	amount_add(&report->amounts[op], (struct amount){ 1, request->bytes });
	report->time_ns[op] += span->duration_ns;
	if ((request->flags & (IO_INTERNAL | IO_META)) == IO_INTERNAL && request->bytes)
		traffic_sum_add(&report->internal,
				(struct traffic_sum){ 1, request->bytes, span->duration_ns });
	if (!request_moves_data(request))
		return;
	if (report->layouts.count && !(request->flags & IO_INTERNAL))
		layouts_add(alignment, report, request);
	distributions_add(report, request);
	alignment->unjudged += !report->judgements.count;

	struct group *group = groups_find(&alignment->groups, span);

	vec_each(&report->judgements, slot) {
		struct judgement *judgement = *slot;
		const struct fit fit = request_fit(request, judgement->boundary);

		judgement_add(judgement, request, &fit);
		group_add(group, judgement->boundary, op, &fit);
		if (fit_avoidable(&fit))
			group_add(groups_find(&alignment->owners, span), judgement->boundary, op,
				  &fit);
	}
}

static void judgement_merge(struct judgement *into, const struct judgement *from)
{
	for (size_t op = 0; op < DIRECTIONS; op++) {
		fit_add(&into->fits[op], &from->fits[op]);
		for (size_t size = 0; size < SIZE_CLASSES; size++) {
			struct like_sized *like = &into->latencies[op][size];

			histogram_merge(&like->aligned, &from->latencies[op][size].aligned);
			histogram_merge(&like->misaligned, &from->latencies[op][size].misaligned);
		}
	}
	vec_each(&from->bad_partitions, partition)
		bad_partition_add(into, *partition);
	vec_each(&from->shifters, shifter)
		shifter_add(into, *shifter);
	into->from_top += from->from_top;
}

static void report_merge(struct disk_report *into, const struct disk_report *from)
{
	for (size_t i = 0; i < into->judgements.count; i++)
		judgement_merge(into->judgements.items[i], from->judgements.items[i]);
	for (size_t op = 0; op < DIRECTIONS; op++)
		for (size_t size = 0; size < SIZE_CLASSES; size++) {
			into->sizes[op][size] += from->sizes[op][size];
			into->natural[op][size] += from->natural[op][size];
		}
	for (size_t op = 0; op < IO_OP_COUNT; op++) {
		amount_add(&into->amounts[op], from->amounts[op]);
		into->time_ns[op] += from->time_ns[op];
	}
	for (size_t i = 0; i < into->layouts.count; i++)
		judgement_merge(into->layouts.items[i], from->layouts.items[i]);
	for (size_t i = 0; i < ARRAY_SIZE(into->costs); i++)
		cost_add(&into->costs[i], &from->costs[i]);
	traffic_sum_add(&into->internal, from->internal);
	into->stacked += from->stacked;
	into->empty_flushes += from->empty_flushes;
}

static void fits_merge(void *context UNUSED, void *into, const void *from)
{
	vec_each((const struct group_fits *)from, one) {
		struct bounded_fit *sum = bounded_fit_of(into, one->boundary);

		fit_add(&sum->fit, &one->fit);
		for (size_t op = 0; op < DIRECTIONS; op++)
			sum->misaligned_in[op] += one->misaligned_in[op];
	}
}

void alignment_merge(struct alignment *into, const struct alignment *from)
{
	vec_each(&from->disks, report)
		report_merge(report_for(into, (*report)->capture, (*report)->disk), *report);
	groups_merge(&into->groups, &from->groups, fits_merge, NULL);
	groups_merge(&into->owners, &from->owners, fits_merge, NULL);
	groups_merge(&into->stripe_owners, &from->stripe_owners, fits_merge, NULL);
	into->unjudged += from->unjudged;
}

static int report_order(const void *a, const void *b)
{
	const struct disk_report *first = *(struct disk_report *const *)a;
	const struct disk_report *second = *(struct disk_report *const *)b;

	return text_compare(first->capture->host, second->capture->host)
		       ?: text_compare(first->disk->name, second->disk->name)
		       ?: COMPARE(first->disk->number, second->disk->number)
		       ?: COMPARE(first->disk->physical_bytes, second->disk->physical_bytes)
		       ?: COMPARE(first->disk->logical_bytes, second->disk->logical_bytes)
		       ?: COMPARE(first->disk->alignment_bytes, second->disk->alignment_bytes);
}

void alignment_finish(struct alignment *alignment, struct analysis *analysis)
{
	vec_sort(&alignment->disks, report_order);
	vec_each(&analysis->result.captures, capture)
		vec_each(&(*capture)->devices.all, device) {
			struct disk_report *report =
				map_get(&alignment->by_device, (uintptr_t)*device);

			if (report)
				report->empty_flushes += (*device)->empty_flushes;
		}
	if (alignment->unjudged)
		analysis_note(
			analysis,
			"%s reads and writes were not judged, because the capture lacks their disk's block size; --boundary gives it.",
			count_format(alignment->unjudged).text);
}

static void span_add(void *context, const struct span *span)
{
	alignment_add(context, span);
}

bool alignment_collect(struct alignment *alignment, struct analysis *analysis, struct error *err)
{
	const struct pass pass = { kinds_with(PROPERTY_REQUEST), alignment_fields(alignment),
				   alignment, span_add };

	if (!analysis_run(analysis, &pass, err))
		return false;
	alignment_finish(alignment, analysis);
	return true;
}

static void judgement_free(struct judgement *judgement)
{
	for (size_t op = 0; op < DIRECTIONS; op++)
		for (size_t size = 0; size < SIZE_CLASSES; size++) {
			histogram_release(&judgement->latencies[op][size].aligned);
			histogram_release(&judgement->latencies[op][size].misaligned);
		}
	vec_release(&judgement->bad_partitions);
	vec_release(&judgement->shifters);
	free(judgement);
}

static void fits_release(void *state)
{
	vec_release((struct group_fits *)state);
}

void alignment_release(struct alignment *alignment)
{
	vec_each(&alignment->disks, report) {
		vec_each(&(*report)->judgements, judgement)
			judgement_free(*judgement);
		vec_release(&(*report)->judgements);
		vec_each(&(*report)->layouts, layout)
			judgement_free(*layout);
		vec_release(&(*report)->layouts);
		free(*report);
	}
	vec_release(&alignment->disks);
	map_release(&alignment->by_device);
	groups_release(&alignment->groups, fits_release);
	groups_release(&alignment->owners, fits_release);
	groups_release(&alignment->stripe_owners, fits_release);
}
