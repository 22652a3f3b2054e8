// SPDX-License-Identifier: GPL-2.0-or-later
/* The processes of a capture, each beneath the one that started it, with their times. */
#pragma once

#include "analyze/query/analysis.h"

struct process {
	const struct capture *capture;
	u64 pid, ppid;
	struct text *name, *command; /* held: of its last program, or else its comm and title */
	struct value status;
	u64 from_ns, to_ns;
	u64 running_ns, sampled_ns;
	u64 cpu_ns, family_cpu_ns; /* its own; and with that of its descendants */
	bool has_program, is_partial, is_chosen;

	struct process *parent;
	u64 depth;
	VEC(struct process *) children;
};

struct process_tree {
	VEC(struct process *) all; /* parents before their children */
	bool has_cpu, cpu_is_sampled;
	/* Private. */
	struct analysis *analysis;
	struct map by_key;
};

/*
 * @tree starts as all zeros, and must be released even if this fails. A process is chosen if the
 * filters pass one of its programs or a descendant's; without filters, all are.
 */
bool process_tree_collect(struct process_tree *tree, struct analysis *analysis, struct error *err);
void process_tree_release(struct process_tree *tree);
