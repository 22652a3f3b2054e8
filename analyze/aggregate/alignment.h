// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges block requests against boundaries. It prints nothing: see reports/ioalign/ for that. */
#pragma once

#include "analyze/aggregate/groups.h"
#include "analyze/query/pass.h"
#include "base/histogram.h"
#include "replay/kinds/io/request.h"

/* Reads and writes, by enum io_op. */
#define DIRECTIONS 2
/* Powers of two, by their exponent. */
#define SIZE_CLASSES 33

struct amount {
	u64 requests, bytes;
};

/* A misaligned request has one cause, the first of these that applies, unless it is internal. */
enum misalignment {
	MISALIGNED_PARTITION, /* it is aligned within a partition whose start is not */
	MISALIGNED_DEVICE, /* the same for a whole device, which then has an alignment offset */
	MISALIGNED_ABOVE, /* a device above passed it down at this offset */
	MISALIGNED_OFFSET,
	MISALIGNED_SIZE,
	MISALIGNED_INTERNAL, /* the device above made it for itself */
	MISALIGNMENT_COUNT,
};

struct fit {
	struct amount all, misaligned;
	struct amount by_start, by_size; /* a request can be in both */
	u64 partly_written; /* blocks */
	u64 causes[MISALIGNMENT_COUNT];
};

struct like_sized {
	struct histogram aligned, misaligned; /* of durations */
};

/* A partition or a device at which requests are still aligned, and beneath which they are not. */
struct shifter {
	const struct device *device;
	u64 requests;
};

/* Some writes, and the reads and writes on the devices beneath that served them. */
struct write_cost {
	struct traffic_sum own, beneath[DIRECTIONS];
	u64 least_pieces; /* the chunks that their sizes need */
	u64 straddling; /* those that touch more chunks than that */
};

/* One disk against one boundary. */
struct judgement {
	u64 boundary;
	struct fit fits[DIRECTIONS];
	struct like_sized latencies[DIRECTIONS][SIZE_CLASSES]; /* by the nearest power of two */
	VEC(const struct device *) bad_partitions; /* those that had requests */
	/* Who is at fault for the misaligned requests whose request above is known. */
	VEC(struct shifter) shifters;
	u64 from_top; /* they are misaligned as the application gave them */
};

struct disk_report {
	const struct capture *capture; /* the first that has it */
	const struct device *disk;
	VEC(struct judgement *) judgements;
	/* The chunk of a RAID or a thin pool, and then any stripe; only without --boundary. */
	VEC(struct judgement *) layouts;
	struct write_cost
		costs[2]; /* of those that are aligned with the last layout, and the rest */
	struct traffic_sum internal; /* what devices above did for themselves, metadata apart */
	u64 sizes[DIRECTIONS][SIZE_CLASSES]; /* by the power of two at or below */
	/* By the largest power of two that divides both start and size. */
	u64 natural[DIRECTIONS][SIZE_CLASSES];
	struct amount amounts[IO_OP_COUNT];
	u64 time_ns[IO_OP_COUNT];
	u64 stacked; /* reads and writes that a device above passed down */
	u64 empty_flushes;
};

struct bounded_fit {
	u64 boundary;
	struct fit fit;
	u64 misaligned_in[DIRECTIONS];
};

/* The state of a group: one for each boundary. */
struct group_fits {
	VEC_MEMBERS(struct bounded_fit);
};

/* It refers to the captures of the analysis's last pass, so it is good until the next. */
struct alignment {
	struct numbers boundaries; /* borrowed; none means each disk's physical block */
	VEC(struct disk_report *) disks; /* by name, once finished */
	struct groups groups; /* always by device too, so that layers are never summed */
	struct groups owners; /* by device, comm and path; only of what is misaligned */
	struct groups stripe_owners; /* the same, for writes that are off a layout */
	u64 unjudged; /* requests to disks whose geometry is not known */
	struct map by_device;
};

#define AUTO_ALIGNMENT AUTO(alignment_release)

void alignment_init(struct alignment *alignment, const struct numbers *boundaries,
		    const struct field_list *by, u64 interval_ns);
void alignment_release(struct alignment *alignment);

/* For a report that feeds several things from one pass: `io` spans with these fields, then finish.
 */
struct field_set alignment_fields(const struct alignment *alignment);
void alignment_add(struct alignment *alignment, const struct span *span);
void alignment_finish(struct alignment *alignment, struct analysis *analysis);

/* @from must be finished, have the same boundaries, and its captures must stay. */
void alignment_merge(struct alignment *into, const struct alignment *from);

/* A whole pass. */
bool alignment_collect(struct alignment *alignment, struct analysis *analysis, struct error *err);

/* Reads and writes together. */
struct fit judgement_fit(const struct judgement *judgement);

/* How far @sector of @disk lies past a boundary, in bytes. */
u64 sector_excess(const struct device *disk, u64 sector, u64 boundary);
/* The misaligned requests that a program could do something about. */
static inline u64 fit_avoidable(const struct fit *fit)
{
	return fit->misaligned.requests - fit->causes[MISALIGNED_INTERNAL];
}
