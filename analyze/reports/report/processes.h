// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The processes that the page tells apart. A large one is known by its pid. The others go by the
 * names of their threads, so that a build's thousand compilers are one.
 */
#pragma once

#include "base/buffer.h"
#include "replay/spans/span.h"

#define PROCESSES_MAX 64
#define PROCESS_OTHERS 0
#define PROCESS_COLOURS 10

/* Samples and block requests by process, from an earlier pass. All zeros is empty. */
struct process_ranking {
	struct map by_pid;
	u64 totals_ns[2]; /* of samples, and of requests */
};

void ranking_add(struct process_ranking *ranking, const struct span *span);
void ranking_release(struct process_ranking *ranking);

struct process {
	u64 pid;
	bool by_pid;
	struct text *comm; /* held; NULL for PROCESS_OTHERS */
	/* By pid: for how long its first thread has had that name, and an earlier one that it had
	 * for long. */
	u64 named_ns;
	struct text *earlier_comm; /* held, or NULL */
	double share; /* its largest part of any chart */
	unsigned colour; /* from 1, or 0 for none of its own */
};

struct processes {
	VEC_MEMBERS(struct process);
	struct map by_pid, by_comm;
	struct map
		comms_of_pids; /* a set: the hashes of the threads' names in the processes by pid */
};

void processes_init(struct processes *processes, const struct process_ranking *ranking);
void processes_release(struct processes *processes);

/* The place of the process of @span. While there is room, a new name gets one of its own. */
u8 processes_find(struct processes *processes, const struct span *span);

/* Gives the colours to those with the largest `share`. */
void processes_colour(struct processes *processes);

/* "fio (123)"; "pid:123", for a URL; and the filter that selects it. The caller frees them. */
char *process_label(const struct process *process);
char *process_key(const struct process *process);
char *process_filter(const struct processes *processes, const struct process *process);
