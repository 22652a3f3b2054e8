// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a task, a softirq or an interrupt is running, by the kernel's own preempt count. */
#pragma once

#include "bpf/lib/ring.h"

#define PREEMPT_IN_IRQ (0x0fU << context_settings.irq_shift)
#define PREEMPT_IN_NMI (0x70U << context_settings.irq_shift)

const volatile struct context_settings context_settings;

#ifdef __TARGET_ARCH_x86
/*
 * Without CONFIG_KALLSYMS_ALL, programs cannot name per-CPU variables. The count is then found by
 * its distance from this CPU's run queue, which BTF gives.
 */
static __noinline u32 preempt_count_by_rq(struct ring *ring)
{
	u32 count = 0;

	if (!context_settings.count_from_rq || !bpf_core_field_exists(((struct cfs_rq *)0)->rq))
		return 0;
	if (!ring->cpu.preempt_count_address) {
		struct rq *rq =
			BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), se.cfs_rq, rq);

		if (!rq || BPF_CORE_READ(rq, cpu) != (int)bpf_get_smp_processor_id())
			return 0;
		ring->cpu.preempt_count_address = address_of(rq) + context_settings.count_from_rq;
	}
	bpf_probe_read_kernel(&count, sizeof(count), (void *)ring->cpu.preempt_count_address);
	return count;
}

static __always_inline u32 preempt_count_alone(struct ring *ring)
{
	s64 offset = context_settings.count_offset;

	if (offset < 0)
		return preempt_count_by_rq(ring);
	return *(u32 *)(bpf_this_cpu_ptr((void *)PLACEHOLDER(PREEMPT_COUNT)) + offset);
}
#else
static __always_inline u32 preempt_count_alone(struct ring *ring)
{
	return bpf_get_current_task_btf()->thread_info.preempt_count;
}
#endif

struct task_struct___rt {
	int softirq_disable_cnt;
} CORE;

/* PREEMPT_RT can preempt a softirq, so it counts them for each task and not in the preempt count.
 */
#define SOFTIRQS_ARE_PREEMPTIBLE \
	bpf_core_field_exists(((struct task_struct___rt *)0)->softirq_disable_cnt)

static __always_inline u32 preempt_count(struct ring *ring)
{
	u32 count = preempt_count_alone(ring);

	if (SOFTIRQS_ARE_PREEMPTIBLE)
		count |= ((struct task_struct___rt *)bpf_get_current_task_btf())
				 ->softirq_disable_cnt &
			 PREEMPT_IN_SOFTIRQ;
	return count;
}

static __always_inline enum context context_here(struct ring *ring)
{
	u32 count = preempt_count(ring);

	if (__builtin_expect(!(count & context_settings.not_task_mask), 1))
		return CONTEXT_TASK;
	if (count & PREEMPT_IN_NMI)
		return CONTEXT_NMI;
	return count & PREEMPT_IN_IRQ ? CONTEXT_IRQ : CONTEXT_SOFTIRQ;
}
