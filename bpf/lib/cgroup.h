// SPDX-License-Identifier: GPL-2.0-or-later
/* Which cgroup a task is in, on machines with cgroup v2, v1 or both. */
#pragma once

#include "bpf/lib/filter.h"
#include "bpf/lib/ring.h"

#define CGROUP_MAX_LEVELS (FILTER_TEXT_PARTS - 1)
#define CGROUP_PATH_BYTES 1024
#define CGROUP_MAX_HIERARCHIES 24

/* -G decides. Otherwise the deepest says the most, and of equals, one of v1 has the controllers. */
GLOBAL_FUNCTION int cgroup_rank(u64 address)
{
	const struct cgroup *cgroup = (void *)address;
	u32 hierarchy = BPF_CORE_READ(cgroup, root, hierarchy_id);

	if (settings.cgroup_id)
		return hierarchy == settings.cgroup_hierarchy;
	return 2 * BPF_CORE_READ(cgroup, level) + (hierarchy != 0);
}

/* A task has a cgroup in each hierarchy. Returns the address of the one that stands for it. */
GLOBAL_FUNCTION u64 cgroup_choose(u64 set)
{
	u64 head = set + bpf_core_field_offset(struct css_set, cgrp_links), at = head, best = 0;
	s64 best_rank = -1;

#pragma clang loop unroll(disable)
	for (int i = 0; i < CGROUP_MAX_HIERARCHIES; i++) {
		at = kernel_word((void *)at);
		if (at == head)
			break;
		const struct cgrp_cset_link *link =
			(void *)(at - bpf_core_field_offset(struct cgrp_cset_link, cgrp_link));
		u64 cgroup = (u64)BPF_CORE_READ(link, cgrp);
		s64 rank = cgroup_rank(cgroup);

		if (rank > best_rank) {
			best_rank = rank;
			best = cgroup;
		}
	}
	return best;
}

static __always_inline struct kernfs_node *cgroup_node_of(struct task_struct *task)
{
	const struct css_set *set = BPF_CORE_READ(task, cgroups);
	const struct cgroup *cgroup = settings.has_cgroup_v1 ? (void *)cgroup_choose((u64)set)
							     : BPF_CORE_READ(set, dfl_cgrp);

	return BPF_CORE_READ(cgroup, kn);
}

static __always_inline struct kernfs_node *cgroup_above(struct kernfs_node *node)
{
	if (bpf_core_field_exists(node->parent))
		return BPF_CORE_READ(node, parent);
	return BPF_CORE_READ((struct kernfs_node___rcu *)node, __parent);
}

static __always_inline bool cgroup_in_scope(struct task_struct *task)
{
	if (!settings.cgroup_id)
		return true;
	struct kernfs_node *node = cgroup_node_of(task);

	for (int level = 0; node && level < 4 * CGROUP_MAX_LEVELS; level++) {
		if (BPF_CORE_READ(node, id) == settings.cgroup_id)
			return true;
		node = cgroup_above(node);
	}
	return false;
}

#define CGROUP_ROOM_BYTES (CGROUP_PATH_BYTES + 256)

/* Returns its enum wire_form in the upper half, and the bytes used in the lower. */
static __always_inline u32 cgroup_path_write(char *out, struct kernfs_node *node)
{
	u32 form = WIRE_PATH | WIRE_CUT;
	u64 used = 0;

	for (int level = 0; level < CGROUP_MAX_LEVELS && used < CGROUP_PATH_BYTES; level++) {
		struct kernfs_node *above = cgroup_above(node);

		if (!above) {
			form = WIRE_PATH;
			break;
		}
		long size = bpf_probe_read_kernel_str(out + (used & (CGROUP_PATH_BYTES - 1)), 256,
						      BPF_CORE_READ(node, name));

		if (size <= 0)
			break;
		used += size;
		node = above;
	}
	return form << 16 | (u32)used;
}

static __always_inline u64 record_add_cgroup(struct record *record, struct kernfs_node *node)
{
	const u32 written = cgroup_path_write(record_end(record), node);

	return record_added(record, written >> 16, (u16)written);
}
