// SPDX-License-Identifier: GPL-2.0-or-later
/* For whom a kernel thread writes: the thread that dirtied the pages, and the cgroup that pays. */
#pragma once

#include "bpf/lib/task.h"
#include "bpf/sources/block_files.h"

#define EXTENT_SHIFT 21
#define EXTENTS_MAX 16384

struct extent {
	u64 mapping, number;
};

struct dirtier {
	u64 comm[COMM_BYTES / sizeof(u64)];
	u64 process;
	u32 pid, tid;
	struct filter_task filtered;
};

/* The last thread that dirtied a page in each 2 MiB of a file. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, EXTENTS_MAX);
	__type(key, struct extent);
	__type(value, struct dirtier);
} block_dirtiers SEC(".maps");

static __always_inline struct dirtier *dirtier_find(u64 mapping, u64 offset)
{
	return bpf_map_lookup_elem(&block_dirtiers,
				   &(struct extent){ mapping, offset >> EXTENT_SHIFT });
}

SEC("tp_btf/writeback_dirty_folio")
int krec_block_dirtier(u64 *ctx)
{
	const struct extent extent = {
		address_of((void *)ctx[1]),
		((struct folio___io *)ctx[0])->index << settings.page_shift >> EXTENT_SHIFT
	};
	const struct dirtier *known = bpf_map_lookup_elem(&block_dirtiers, &extent);
	const struct task_state *state = task_current_as_known();
	struct task_struct *task = bpf_get_current_task_btf();
	struct dirtier dirtier;

	if (!state || !state->visible || state->flags & (TASK_KERNEL | TASK_FOREIGN)) {
		if (known)
			bpf_map_delete_elem(&block_dirtiers, &extent);
		return 0;
	}
	if (known && known->tid == state->tid && known->comm[0] == *(u64 *)task->comm)
		return 0;
	__builtin_memset(&dirtier, 0, sizeof(dirtier));
	bpf_get_current_comm(dirtier.comm, COMM_BYTES);
	dirtier.process = process_key(task);
	dirtier.pid = state->pid;
	dirtier.tid = state->tid;
	if (FILTER_ON) {
		dirtier.filtered = state->filtered;
		dirtier.filtered.in_syscall = dirtier.filtered.syscall_matches = 0;
	}
	bpf_map_update_elem(&block_dirtiers, &extent, &dirtier, BPF_ANY);
	return 0;
}

/*
 * The kernfs node of the cgroup that a bio is charged to, or 0 for the root. Write-back is kept
 * apart for each memory cgroup even where the controller of I/O is off.
 */
GLOBAL_FUNCTION u64 bio_cgroup(u64 address, u64 written_mapping)
{
	struct bio *bio = (void *)address;
	struct inode___io *inode =
		BPF_CORE_READ((struct address_space___io *)written_mapping, host);
	struct cgroup *cgroup = NULL, *memory = NULL;

	if (bpf_core_field_exists(bio->bi_blkg))
		cgroup = BPF_CORE_READ(bio, bi_blkg, blkcg, css.cgroup);
	if (bpf_core_field_exists(inode->i_wb))
		memory = BPF_CORE_READ(inode, i_wb, memcg_css, cgroup);
	if (BPF_CORE_READ(memory, level) > BPF_CORE_READ(cgroup, level))
		cgroup = memory;
	return BPF_CORE_READ(cgroup, level) ? (u64)BPF_CORE_READ(cgroup, kn) : 0;
}
