// SPDX-License-Identifier: GPL-2.0-or-later
/* An alignment in sentences, which are not yet escaped. Free them with list_release(). */
#pragma once

#include "analyze/aggregate/alignment.h"

/* What is misaligned, and chiefly why. */
struct strings alignment_verdict(const struct alignment *alignment);
/* The same for each disk's own blocks alone: of those that have misaligned requests, or of the
 * rest. */
struct strings blocks_verdict(const struct alignment *alignment, bool misaligned);

/* Parts of those sentences: "vda", and "The cause is ...". */
void disk_name_add(struct buffer *out, const struct alignment *alignment,
		   const struct disk_report *report);
void misalignment_cause_add(struct buffer *out, const struct judgement *judgement,
			    const struct fit *fit);

/* "vda (254:0): 1 GiB, ...". The caller frees it. */
char *disk_heading(const struct alignment *alignment, const struct disk_report *report);

/* Each cause with its cure, and the blocks that were partly written. */
struct strings disk_causes(const struct disk_report *report);

/* Why there are no latencies to compare, if so; and the time in flushes. */
struct strings disk_costs(const struct disk_report *report, bool compared);

/* The requests that have no alignment, and what they are. */
struct strings disk_others(const struct disk_report *report);
