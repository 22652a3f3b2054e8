// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/ioalign/sentences.h"

#include <inttypes.h>

#include "analyze/reports/ioalign/stripes.h"
#include "base/units.h"

#define SAY(sentences, ...) vec_push(sentences, xasprintf(__VA_ARGS__))
#define COUNT(count) count_format(count).text
#define SIZE(bytes) size_format(bytes).text

static bool hosts_differ(const struct alignment *alignment)
{
	vec_each(&alignment->disks, report)
		if ((*report)->capture->host != alignment->disks.items[0]->capture->host)
			return true;
	return false;
}

void disk_name_add(struct buffer *out, const struct alignment *alignment,
		   const struct disk_report *report)
{
	buffer_add_string(out, report->disk->name->bytes);
	if (report->capture->host && hosts_differ(alignment))
		buffer_printf(out, " of %s", report->capture->host->bytes);
}

static enum misalignment chief_cause(const struct fit *fit)
{
	enum misalignment chief = 0;

	for (enum misalignment cause = 1; cause < MISALIGNED_INTERNAL; cause++)
		if (fit->causes[cause] > fit->causes[chief])
			chief = cause;
	return chief;
}

static void partitions_add(struct buffer *out, const struct judgement *judgement)
{
	vec_each(&judgement->bad_partitions, partition)
		buffer_printf(out, "%s%s starts at sector %" PRIu64,
			      partition == judgement->bad_partitions.items ? "" : " and ",
			      (*partition)->name->bytes, (*partition)->start_sector);
}

/* A share that is neither none nor all must not be rounded to look so. */
static double percent(u64 part, u64 whole)
{
	double share = 100.0 * (double)part / (double)whole;

	return part == whole ? share : MIN(MAX(share, 0.1), 99.9);
}

static void boundary_add(struct buffer *out, const struct disk_report *report, u64 boundary)
{
	buffer_printf(out,
		      boundary == report->disk->physical_bytes ? "its %s physical blocks"
							       : "a %s boundary",
		      SIZE(boundary));
}

void misalignment_cause_add(struct buffer *out, const struct judgement *judgement,
			    const struct fit *fit)
{
	static const char *const causes[MISALIGNMENT_COUNT] = {
		[MISALIGNED_PARTITION] = "the partition's start: ",
		[MISALIGNED_DEVICE] = "the device's own start, which is off that boundary",
		[MISALIGNED_ABOVE] = "the offset at which the device above passes them down",
		[MISALIGNED_OFFSET] = "the application's offset",
		[MISALIGNED_SIZE] = "the application's request size",
	};
	const enum misalignment chief = chief_cause(fit);
	const u64 all = fit_avoidable(fit);
	struct shifter shifter = { 0 };

	vec_each(&judgement->shifters, other)
		shifter = other->requests > shifter.requests ? *other : shifter;
	if (shifter.device && 2 * shifter.requests >= all &&
	    shifter.requests >= judgement->from_top)
		return buffer_printf(out, "The %scause is %s: they are aligned there, but its %s",
				     shifter.requests >= all ? "" : "chief ",
				     shifter.device->name->bytes,
				     device_is_partition(shifter.device)
					     ? "start is not."
					     : "data starts off that boundary, or it splits them.");
	if (chief == MISALIGNED_ABOVE && 2 * judgement->from_top >= all)
		return buffer_printf(
			out,
			"The %scause is the application's offset or size, on the device above.",
			judgement->from_top >= all ? "" : "chief ");
	buffer_printf(out, "The %scause is %s", fit->causes[chief] == all ? "" : "chief ",
		      causes[chief]);
	if (chief == MISALIGNED_PARTITION)
		partitions_add(out, judgement);
	buffer_add_byte(out, '.');
}

static char *verdict_end(struct buffer *text, const struct fit *fit)
{
	if (fit->causes[MISALIGNED_INTERNAL])
		buffer_printf(
			text,
			" That leaves out %s of the device above's own, such as for its metadata, which no application can change.",
			COUNT(fit->causes[MISALIGNED_INTERNAL]));
	return buffer_string(text);
}

static char *misaligned_verdict(const struct alignment *alignment, const struct disk_report *report,
				const struct judgement *judgement)
{
	const struct fit fit = judgement_fit(judgement);
	const u64 misaligned = fit_avoidable(&fit),
		  all = fit.all.requests - fit.causes[MISALIGNED_INTERNAL];
	struct buffer text = { 0 };

	disk_name_add(&text, alignment, report);
	buffer_printf(&text, ": %s of %s reads and writes (%.1f%%) %s misaligned with ",
		      COUNT(misaligned), COUNT(all), percent(misaligned, all),
		      misaligned == 1 ? "is" : "are");
	boundary_add(&text, report, judgement->boundary);
	buffer_add_string(&text, ". ");
	misalignment_cause_add(&text, judgement, &fit);
	return verdict_end(&text, &fit);
}

static char *aligned_verdict(const struct alignment *alignment, const struct disk_report *report,
			     const struct judgement *judgement)
{
	const struct fit fit = judgement_fit(judgement);
	const u64 requests = fit.all.requests - fit.causes[MISALIGNED_INTERNAL];
	struct buffer text = { 0 };

	disk_name_add(&text, alignment, report);
	if (!requests)
		buffer_add_string(&text, ": nothing is misaligned with ");
	else if (requests == 1)
		buffer_add_string(&text, ": its one read or write is aligned with ");
	else
		buffer_printf(&text, ": all %s reads and writes are aligned with ",
			      COUNT(requests));
	boundary_add(&text, report, judgement->boundary);
	if (judgement->boundary == SECTOR_BYTES && !alignment->boundaries.count)
		buffer_add_string(&text,
				  ", as any must be. Virtual disks often hide larger blocks: "
				  "try --boundary 4k");
	buffer_add_byte(&text, '.');
	return verdict_end(&text, &fit);
}

static void blocks_add(struct strings *sentences, const struct alignment *alignment,
		       bool misaligned)
{
	vec_each(&alignment->disks, report)
		vec_each(&(*report)->judgements, judgement) {
			const struct fit fit = judgement_fit(*judgement);

			if (fit.all.requests && misaligned == (fit_avoidable(&fit) > 0))
				vec_push(sentences,
					 (misaligned ? misaligned_verdict : aligned_verdict)(
						 alignment, *report, *judgement));
		}
}

struct strings blocks_verdict(const struct alignment *alignment, bool misaligned)
{
	struct strings sentences = { 0 };

	blocks_add(&sentences, alignment, misaligned);
	return sentences;
}

static void stripes_add(struct strings *sentences, const struct alignment *alignment,
			enum stripe_cost cost)
{
	vec_each(&alignment->disks, report)
		if (stripes_judge(alignment, *report) == cost)
			vec_push(sentences, stripes_verdict(alignment, *report));
}

struct strings alignment_verdict(const struct alignment *alignment)
{
	struct strings sentences = { 0 };

	stripes_add(&sentences, alignment, STRIPES_COSTLY);
	blocks_add(&sentences, alignment, true);
	stripes_add(&sentences, alignment, STRIPES_HARMLESS);
	stripes_add(&sentences, alignment, STRIPES_WHOLE);
	blocks_add(&sentences, alignment, false);
	if (!sentences.count)
		SAY(&sentences, "%s",
		    alignment->unjudged
			    ? "Nothing was judged: give the disk's block size, as in --boundary 4k."
			    : "There are no block reads or writes to judge.");
	return sentences;
}

static void geometry_add(struct buffer *text, const struct device *disk)
{
	buffer_printf(text, ": %s, with %s logical and %s physical blocks",
		      SIZE(disk->sectors * SECTOR_BYTES), SIZE(disk->logical_bytes),
		      SIZE(disk->physical_bytes));
	if (disk->minimum_bytes > disk->physical_bytes)
		buffer_printf(text, ", minimum I/O %s", SIZE(disk->minimum_bytes));
	if (disk->optimal_bytes)
		buffer_printf(text, ", optimal I/O %s", SIZE(disk->optimal_bytes));
	if (disk->alignment_bytes)
		buffer_printf(text, ", alignment offset %s bytes", COUNT(disk->alignment_bytes));
}

char *disk_heading(const struct alignment *alignment, const struct disk_report *report)
{
	const struct device *disk = report->disk;
	AUTO_FREE char *beneath = devices_beneath(&report->capture->devices, disk);
	AUTO_BUFFER struct buffer text = { 0 };

	disk_name_add(&text, alignment, report);
	buffer_printf(&text, " (%s%s%s)", device_number_format(disk->number).text,
		      disk->label ? ", " : "", disk->label ? disk->label->bytes : "");
	if (disk->physical_bytes)
		geometry_add(&text, disk);
	if (disk->file)
		buffer_printf(&text, "; backed by %s", disk->file->bytes);
	if (*beneath)
		buffer_printf(&text, "; lies on %s", beneath);
	return xstrdup(buffer_string(&text));
}

static void partition_advise(struct strings *sentences, const struct disk_report *report,
			     const struct judgement *judgement, u64 requests)
{
	AUTO_BUFFER struct buffer partitions = { 0 };
	u64 shift = report->disk->alignment_bytes % judgement->boundary / SECTOR_BYTES;
	AUTO_FREE char *plus = shift ? xasprintf(", plus %" PRIu64, shift) : xstrdup("");

	partitions_add(&partitions, judgement);
	SAY(sentences,
	    "The partition's start puts %s request%s off the %s boundary: %s. Move it to a multiple "
	    "of %" PRIu64 " sectors%s.",
	    COUNT(requests), plural(requests), SIZE(judgement->boundary),
	    buffer_string(&partitions), judgement->boundary / SECTOR_BYTES, plus);
}

static void judgement_explain(struct strings *sentences, const struct disk_report *report,
			      const struct judgement *judgement)
{
	static const struct {
		const char *subject, *cure;
	} causes[MISALIGNMENT_COUNT] = {
		[MISALIGNED_DEVICE] = { "The device's own start",
					"Move its data on the device beneath, or allow for its alignment offset." },
		[MISALIGNED_ABOVE] = { "The device above",
				       "If their offsets there are multiples of that, move its data on this one." },
		[MISALIGNED_OFFSET] = { "The application's offset",
					"Use multiples of that; for a file, the filesystem's blocks must be as "
					"large too." },
		[MISALIGNED_SIZE] = { "The size alone", "Transfer multiples of that." },
	};
	const struct fit fit = judgement_fit(judgement);
	const struct quantity boundary = size_format(judgement->boundary);

	if (judgement->bad_partitions.count && fit.misaligned.requests)
		partition_advise(sentences, report, judgement, fit.causes[MISALIGNED_PARTITION]);
	for (enum misalignment cause = MISALIGNED_PARTITION + 1; cause < MISALIGNED_INTERNAL;
	     cause++)
		if (fit.causes[cause])
			SAY(sentences, "%s puts %s request%s off the %s boundary. %s",
			    causes[cause].subject, COUNT(fit.causes[cause]),
			    plural(fit.causes[cause]), boundary.text, causes[cause].cure);
	if (fit.partly_written && fit_avoidable(&fit))
		SAY(sentences,
		    "Writes covered only a part of a %s block %s time%s; each may cost a "
		    "read-modify-write.",
		    boundary.text, COUNT(fit.partly_written), plural(fit.partly_written));
}

struct strings disk_causes(const struct disk_report *report)
{
	struct strings sentences = { 0 };

	vec_each(&report->judgements, judgement)
		judgement_explain(&sentences, report, *judgement);
	return sentences;
}

static bool has_misaligned(const struct disk_report *report)
{
	vec_each(&report->judgements, judgement)
		if (judgement_fit(*judgement).misaligned.requests)
			return true;
	return false;
}

struct strings disk_costs(const struct disk_report *report, bool compared)
{
	struct strings sentences = { 0 };
	u64 flushes = report->amounts[IO_FLUSH].requests;
	const struct quantity writing = duration_format(report->time_ns[IO_WRITE]);

	if (!compared)
		SAY(&sentences, "Latency: there were no %s to compare.",
		    has_misaligned(report) ? "aligned requests of like size"
					   : "misaligned requests");
	if (flushes)
		SAY(&sentences,
		    "%s flush%s took %s, against %s in writes. A disk with a write cache pays for "
		    "misaligned writes when it is flushed.",
		    COUNT(flushes), flushes == 1 ? "" : "es",
		    duration_format(report->time_ns[IO_FLUSH]).text, writing.text);
	else if (report->amounts[IO_WRITE].requests)
		SAY(&sentences, "Writes took %s, and there were no flushes.", writing.text);
	return sentences;
}

struct strings disk_others(const struct disk_report *report)
{
	static const struct {
		const char *name, *meaning;
	} others[IO_OP_COUNT] = {
		[IO_FLUSH] = { "Flushes",
			       "They have 0 bytes and no sector: they make the disk write "
			       "out its cache, as for an fsync." },
		[IO_DISCARD] = { "Discards",
				 "They move no data: they tell the disk which blocks are "
				 "no longer in use." },
		[IO_ZEROES] = { "Writes of zeroes",
				"They move no data: the disk clears the blocks by itself." },
		[IO_OTHER] = { "Pass-through and other commands",
			       "They address the drive and not its data, as when it is polled for "
			       "media or health." },
	};
	struct strings sentences = { 0 };

	for (enum io_op op = DIRECTIONS; op < IO_OP_COUNT; op++)
		if (report->amounts[op].requests)
			SAY(&sentences, "%s, counted apart: %s. %s", others[op].name,
			    COUNT(report->amounts[op].requests), others[op].meaning);
	if (report->empty_flushes)
		SAY(&sentences,
		    "Empty writes that only asked for a flush: %s. /proc/diskstats counts them as "
		    "writes, but they never reach the disk.",
		    COUNT(report->empty_flushes));
	if (report->stacked)
		SAY(&sentences,
		    "Reads and writes that a device above passed down: %s. They show there too, so "
		    "do not add the two.",
		    COUNT(report->stacked));
	return sentences;
}
