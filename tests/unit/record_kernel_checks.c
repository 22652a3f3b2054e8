// SPDX-License-Identifier: GPL-2.0-or-later
/* What krec concludes about a kernel from what the kernel says. */
#include "record/load/preempt_count.h"
#include "record/load/preemption.h"
#include "tests/harness/unit.h"

TEST(a_kernel_preempts_unless_it_is_known_not_to)
{
	const char *dynamic = "#1 SMP PREEMPT_DYNAMIC Debian";

	ck_assert(!preemption_parse("#1 SMP Debian", NULL, "preempt=full"));
	ck_assert(preemption_parse("#1 SMP PREEMPT_RT Debian", NULL, "preempt=none"));
	ck_assert(!preemption_parse(dynamic, "none (voluntary) full", "preempt=full"));
	ck_assert(preemption_parse(dynamic, "full (lazy)", NULL));
	ck_assert(!preemption_parse(dynamic, NULL, "preempt=full quiet preempt=none"));
	ck_assert(preemption_parse(dynamic, NULL, "rcu.preempt=none"));
	ck_assert(preemption_parse(dynamic, NULL, NULL));
}

TEST(a_preempt_count_in_another_layout_is_noticed)
{
	const struct context_settings usual = { .irq_shift = 16, .not_task_mask = 0x7f0100 };

	ck_assert(preempt_counts_agree(&usual, CHECK_RAN | 0x80000001, CHECK_RAN | 0x80010002));
	ck_assert(preempt_counts_agree(&usual, CHECK_RAN, CHECK_RAN | 0x10100));
	ck_assert(preempt_counts_agree(&usual, CHECK_RAN, 0));
	ck_assert(!preempt_counts_agree(&usual, CHECK_RAN, CHECK_RAN | 0x1000000));
	ck_assert(!preempt_counts_agree(&usual, CHECK_RAN, CHECK_RAN));
	ck_assert(!preempt_counts_agree(&usual, CHECK_RAN | 0x30000, CHECK_RAN | 0x10000));
}
