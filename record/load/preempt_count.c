// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/preempt_count.h"

#include <bpf/bpf.h>
#include <string.h>

#include "base/alloc.h"

static const struct btf_var_secinfo *variable_find(const struct btf *kernel, const char *name)
{
	int id = btf__find_by_name_kind(kernel, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = id > 0 ? btf__type_by_id(kernel, (u32)id) : NULL;

	for (unsigned i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = btf_var_secinfos(section) + i;

		if (!strcmp(btf__name_by_offset(kernel,
						btf__type_by_id(kernel, place->type)->name_off),
			    name))
			return place;
	}
	return NULL;
}

#ifdef __x86_64__
static bool variable_usable(const struct btf_var_secinfo *variable)
{
	const struct bpf_insn program[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_BTF_ID, 0, (s32)variable->type },
		{ 0 },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	AUTO_CLOSE int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", program,
					  ARRAY_SIZE(program), NULL);

	return fd >= 0;
}

/* Makes each load of the placeholder one of the address of @variable, or of 0. */
static void placeholders_aim(u8 *image, size_t size_bytes, const struct btf_var_secinfo *variable)
{
	const struct bpf_insn upper = { .imm = (s32)(PLACEHOLDER_PREEMPT_COUNT >> 32) };
	struct bpf_insn load[2];

	for (u8 *at = image + sizeof(upper);
	     (at = memmem(at, size_bytes - (size_t)(at - image), &upper, sizeof(upper))); at++) {
		memcpy(load, at - sizeof(upper), sizeof(load));
		if (load[0].code != (BPF_LD | BPF_DW) ||
		    load[0].imm != (s32)PLACEHOLDER_PREEMPT_COUNT)
			continue;
		load[0].src_reg = variable ? BPF_PSEUDO_BTF_ID : 0;
		load[0].imm = variable ? (s32)variable->type : 0;
		load[1].imm = 0;
		memcpy(at - sizeof(upper), load, sizeof(load));
	}
}

static bool count_reach(const struct btf *kernel, void *image, size_t size_bytes,
			struct context_settings *out)
{
	const struct btf_var_secinfo *alone = variable_find(kernel, "__preempt_count");
	const struct btf_var_secinfo *count = alone ?: variable_find(kernel, "pcpu_hot");
	const struct btf_var_secinfo *rq = variable_find(kernel, "runqueues");
	bool usable = count && variable_usable(count);
	/* From 6.2 to 6.14 the count is in pcpu_hot, after the pointer to the current task. */
	s64 offset = alone ? 0 : sizeof(void *);

	placeholders_aim(image, size_bytes, usable ? count : NULL);
	out->count_offset = usable ? offset : -1;
	if (!usable && count && rq)
		out->count_from_rq = (s64)count->offset + offset - (s64)rq->offset;
	return usable || (count && rq);
}
#else
static bool count_reach(const struct btf *kernel UNUSED, void *image UNUSED,
			size_t size_bytes UNUSED, struct context_settings *out UNUSED)
{
	return true; /* it is in the task's thread_info */
}
#endif

bool preempt_count_locate(const struct btf *kernel, void *image, size_t size_bytes,
			  struct context_settings *out)
{
	/* Counted interrupt disabling, which brought this variable, took the bits from 16 to 23. */
	out->irq_shift = variable_find(kernel, "local_interrupt_disable_state") ? 24 : 16;
	out->not_task_mask = 0x7fU << out->irq_shift | PREEMPT_IN_SOFTIRQ;
	return count_reach(kernel, image, size_bytes, out);
}

void preempt_count_disown(struct context_settings *settings)
{
	settings->not_task_mask = 0;
}

bool preempt_counts_agree(const struct context_settings *settings, u64 in_task, u64 in_interrupt)
{
	u64 one_interrupt = 1U << settings->irq_shift;

	return !(in_task & settings->not_task_mask) &&
	       (!in_interrupt ||
		(in_interrupt & settings->not_task_mask & ~PREEMPT_IN_SOFTIRQ) == one_interrupt);
}
