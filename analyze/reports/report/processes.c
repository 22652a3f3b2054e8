// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/report/processes.h"

#include <inttypes.h>
#include <math.h>

#include "analyze/aggregate/diagnosis/habits.h"

#define BY_PID_MAX 24
#define RANKED_MAX 48
#define BY_PID_FROM_SHARE 0.005
/* Of more processes than this with one name, only one with this share stands by itself. */
#define FEW_NAMESAKES 4
#define NAMESAKE_FROM_SHARE 0.2
#define COMM_MAX_BYTES 15
/* A process keeps an earlier name in its label if it had that for this part of the capture. */
#define EARLIER_NAME_PART 20

struct candidate {
	u64 pid;
	struct text *comm; /* held: the last name of its first thread, or else of any */
	u64 times_ns[2];
	double share;
};

void ranking_add(struct process_ranking *ranking, const struct span *span)
{
	const struct identity *who = span->who;
	const bool is_request = span_is(span, PROPERTY_REQUEST);

	ranking->totals_ns[is_request] += span_counted_ns(span);
	if (!identity_has_ids(who) || !who->comm || thread_is_recorder(who))
		return;

	struct candidate *candidate = map_get(&ranking->by_pid, who->pid);

	if (!candidate) {
		candidate = xmemdup(&(struct candidate){ who->pid }, sizeof(*candidate));
		map_add(&ranking->by_pid, who->pid, candidate);
	}
	if (!candidate->comm || who->pid == who->tid)
		name_assign(&candidate->comm, who->comm);
	candidate->times_ns[is_request] += span_counted_ns(span);
}

void ranking_release(struct process_ranking *ranking)
{
	map_each(&ranking->by_pid, slot)
		name_drop(((struct candidate *)slot->value)->comm);
	map_release_values(&ranking->by_pid);
}

static int candidate_order(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(b->share, a->share) ?: COMPARE(a->pid, b->pid);
}

/* The items never move, since there is room for all. */
static struct process *process_add(struct processes *processes, struct process process)
{
	name_hold(process.comm);
	vec_push(processes, process);
	if (process.comm)
		map_add(process.by_pid ? &processes->by_pid : &processes->by_comm,
			process.by_pid ? process.pid : (uintptr_t)process.comm,
			&vec_last(processes));
	return &vec_last(processes);
}

/* NULL if it has no place, and can get none. A filter can name no longer comm. */
static struct process *process_named(struct processes *processes, struct text *comm)
{
	struct process *process = map_get(&processes->by_comm, (uintptr_t)comm);

	if (process || !comm || comm->length > COMM_MAX_BYTES || processes->count == PROCESSES_MAX)
		return process;
	return process_add(processes, (struct process){ .comm = comm });
}

void processes_init(struct processes *processes, const struct process_ranking *ranking)
{
	AUTO_VEC VEC(struct candidate) candidates = { 0 };

	vec_reserve(processes, PROCESSES_MAX);
	process_add(processes, (struct process){ 0 });
	map_each(&ranking->by_pid, slot) {
		struct candidate candidate = *(const struct candidate *)slot->value;

		for (size_t i = 0; i < ARRAY_SIZE(candidate.times_ns); i++)
			candidate.share = fmax(candidate.share,
					       (double)candidate.times_ns[i] /
						       (double)MAX(ranking->totals_ns[i], 1));
		vec_push(&candidates, candidate);
	}
	vec_sort(&candidates, candidate_order);
	for (size_t i = 0; i < candidates.count && processes->count < RANKED_MAX; i++) {
		const struct candidate *candidate = &candidates.items[i];
		bool by_pid = candidate->share >= BY_PID_FROM_SHARE &&
			      processes->by_pid.count < BY_PID_MAX;
		size_t namesakes = 0;

		for (size_t other = 0; by_pid && other < candidates.count; other++)
			namesakes += candidates.items[other].comm == candidate->comm;
		if (by_pid &&
		    (namesakes <= FEW_NAMESAKES || candidate->share >= NAMESAKE_FROM_SHARE))
			process_add(processes,
				    (struct process){ candidate->pid, true, candidate->comm });
		else
			process_named(processes, candidate->comm);
	}
}

void processes_release(struct processes *processes)
{
	vec_each(processes, process) {
		name_drop(process->comm);
		name_drop(process->earlier_comm);
	}
	map_release(&processes->by_pid);
	map_release(&processes->by_comm);
	map_release(&processes->comms_of_pids);
	vec_release(processes);
}

/* @span is a state of its first thread, which may never have been sampled. */
static void name_follow(struct process *process, const struct span *span)
{
	if (span->who->comm != process->comm) {
		if (process->named_ns > span->capture->length_ns / EARLIER_NAME_PART)
			name_assign(&process->earlier_comm, process->comm);
		name_assign(&process->comm, span->who->comm);
		process->named_ns = 0;
	}
	process->named_ns += span->duration_ns;
}

u8 processes_find(struct processes *processes, const struct span *span)
{
	const struct identity *who = span->who;
	struct process *own = identity_has_ids(who) ? map_get(&processes->by_pid, who->pid) : NULL;

	if (!own)
		return (u8)((process_named(processes, who->comm) ?: processes->items) -
			    processes->items);
	if (who->comm && who->pid == who->tid && span_is(span, STATE_PROPERTIES))
		name_follow(own, span);
	if (who->comm && !map_get(&processes->comms_of_pids, who->comm->name.hash))
		map_add(&processes->comms_of_pids, who->comm->name.hash, processes);
	return (u8)(own - processes->items);
}

void processes_colour(struct processes *processes)
{
	for (unsigned colour = 1; colour <= PROCESS_COLOURS; colour++) {
		struct process *largest = NULL;

		vec_each(processes, process)
			if (process->comm && !process->colour &&
			    process->share > (largest ? largest->share : 0))
				largest = process;
		if (largest)
			largest->colour = colour;
	}
}

char *process_label(const struct process *process)
{
	if (process->by_pid)
		return xasprintf("%s%s%s (%" PRIu64 ")", name_or(process->earlier_comm, ""),
				 process->earlier_comm ? ", then " : "", process->comm->bytes,
				 process->pid);
	return xstrdup(name_or(process->comm, "other processes"));
}

char *process_key(const struct process *process)
{
	if (process->by_pid)
		return xasprintf("pid:%" PRIu64, process->pid);
	return process->comm ? xasprintf("comm:%s", process->comm->bytes) : xstrdup("others");
}

static void string_add(struct buffer *out, const struct text *text)
{
	buffer_add_byte(out, '"');
	for (const u8 *at = (const u8 *)text->bytes; at < (const u8 *)text->bytes + text->length;
	     at++)
		if (*at < ' ' || *at > '~')
			buffer_printf(out, "\\x%02x", *at);
		else
			buffer_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	buffer_add_byte(out, '"');
}

/* Adds that it is none of the processes by pid, or none of those by name. */
static void exclusion_add(struct buffer *out, const struct processes *processes, bool by_pid)
{
	size_t listed = 0;

	vec_each(processes, process) {
		if (!process->comm || process->by_pid != by_pid)
			continue;
		if (listed++)
			buffer_add_string(out, ", ");
		else
			buffer_printf(out, "%s!(%s in (", out->count ? " && " : "",
				      by_pid ? "pid" : "comm");
		if (by_pid)
			buffer_printf(out, "%" PRIu64, process->pid);
		else
			string_add(out, process->comm);
	}
	buffer_add_string(out, listed ? "))" : "");
}

char *process_filter(const struct processes *processes, const struct process *process)
{
	struct buffer filter = { 0 };

	if (process->by_pid)
		return xasprintf("pid == %" PRIu64, process->pid);
	if (process->comm) {
		buffer_add_string(&filter, "comm == ");
		string_add(&filter, process->comm);
	}
	if (!process->comm || map_get(&processes->comms_of_pids, process->comm->name.hash))
		exclusion_add(&filter, processes, true);
	if (!process->comm)
		exclusion_add(&filter, processes, false);
	buffer_add_string(&filter, filter.count ? "" : "true");
	return buffer_string(&filter);
}
