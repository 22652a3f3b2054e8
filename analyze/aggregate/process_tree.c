// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/process_tree.h"

#include "analyze/aggregate/walk.h"
#include "analyze/query/pass.h"

static struct process *process_of(struct process_tree *tree, const struct span *span)
{
	const u64 key = hash_mix((uintptr_t)span->capture, span->who->process);
	struct process *process = map_get(&tree->by_key, key);

	if (!process) {
		process = xmemdup(
			&(struct process){ span->capture, span->who->pid, .from_ns = UINT64_MAX },
			sizeof(*process));
		map_add(&tree->by_key, key, process);
		vec_push(&tree->all, process);
	}
	return process;
}

static void program_note(const struct process_tree *tree, struct process *process,
			 const struct span *program)
{
	struct total ignored[DEFAULT_FILTER_COUNT] = { 0 };

	name_assign(&process->name, span_field(program, FIELD_name).text);
	name_assign(&process->command, span_field(program, FIELD_args).text ?: program->who->title);
	process->status = span_field(program, FIELD_status);
	process->has_program = true;
	process->is_partial |= program->partial;
	process->is_chosen |= selector_accepts(&tree->analysis->selector, program, ignored);
}

static void on_span(void *context, const struct span *span)
{
	struct process_tree *tree = context;

	if (!span->task || !identity_has_ids(span->who) ||
	    span->who->flags & (TASK_KERNEL | TASK_IDLE | TASK_OUTSIDE))
		return;

	struct process *process = process_of(tree, span);
	const struct time_range range = span_range(span);

	/* An orphan gets a new parent, and the first is the one that started it. */
	if (range.from_ns < process->from_ns) {
		process->from_ns = range.from_ns;
		process->ppid = span->who->ppid;
	}
	process->to_ns =
		MAX(process->to_ns, span_is(span, PROPERTY_SAMPLE) ? range.from_ns : range.to_ns);
	process->running_ns += span_is(span, PROPERTY_RUNNING) ? span->duration_ns : 0;
	process->sampled_ns += span_is(span, PROPERTY_SAMPLE) ? span->duration_ns : 0;
	process->is_partial |= span->partial && (range.from_ns <= span->capture->from_ns ||
						 range.to_ns >= span->capture->to_ns);
	if (span_is(span, PROPERTY_LIFETIME)) {
		program_note(tree, process, span);
	} else if (!process->has_program && (span->who->tid == span->who->pid || !process->name)) {
		name_assign(&process->name, span->who->comm);
		name_assign(&process->command, span->who->title);
	}
}

static int birth_order(const void *left, const void *right)
{
	const struct process *a = *(struct process *const *)left,
			     *b = *(struct process *const *)right;

	return COMPARE(a->from_ns, b->from_ns) ?: COMPARE(a->pid, b->pid) ?: text_compare(a->capture->name, b->capture->name);
}

static bool descends_from(const struct process *process, const struct process *ancestor)
{
	while (process && process != ancestor)
		process = process->parent;
	return process;
}

static u64 pid_key(const struct process *process, u64 pid)
{
	return hash_mix((uintptr_t)process->capture, pid);
}

/* An id means its latest bearer. Those that are older than the capture come in no true order. */
static void parents_find(struct process_tree *tree)
{
	struct map by_pid = { 0 };

	vec_sort(&tree->all, birth_order);
	vec_each(&tree->all, process)
		if (!map_get(&by_pid, pid_key(*process, (*process)->pid)))
			map_add(&by_pid, pid_key(*process, (*process)->pid), *process);
	vec_each(&tree->all, slot) {
		struct process *process = *slot,
			       *parent = map_get(&by_pid, pid_key(process, process->ppid));

		if (parent && parent->to_ns >= process->from_ns &&
		    (process->children.count ? !descends_from(parent, process)
					     : parent != process)) {
			process->parent = parent;
			vec_push(&parent->children, process);
		}
		map_remove(&by_pid, pid_key(process, process->pid), NULL);
		map_add(&by_pid, pid_key(process, process->pid), process);
	}
	map_release(&by_pid);
}

static void levels_order(struct process_tree *tree)
{
	size_t count = 0;

	for (size_t i = 0; i < tree->all.count; i++)
		if (!tree->all.items[i]->parent)
			tree->all.items[count++] = tree->all.items[i];
	for (size_t i = 0; i < count; i++)
		vec_each(&tree->all.items[i]->children, child) {
			(*child)->depth = (*child)->parent->depth + 1;
			tree->all.items[count++] = *child;
		}
}

/* With a threshold, brief runs are missing, and samples tell more. */
static bool runs_are_whole(const struct pass_result *result)
{
	bool whole = kinds_any(result_kinds(result), PROPERTY_RUNNING);

	vec_each(&result->captures, capture)
		whole &= !(*capture)->coverage[kind_with(PROPERTY_RUNNING)->source].threshold_ns;
	return whole;
}

bool process_tree_collect(struct process_tree *tree, struct analysis *analysis, struct error *err)
{
	const struct kinds programs = kinds_with(PROPERTY_LIFETIME);
	const struct pass pass = { kinds_with(PROPERTY_LIFETIME | STATE_PROPERTIES |
					      PROPERTY_SAMPLE),
				   field_set_union(FIELD_SET(HAS(name), HAS(args)),
						   selector_fields(&analysis->selector, programs)),
				   tree,
				   on_span,
				   .unfiltered = true,
				   .optional = true };

	tree->analysis = analysis;
	if (!analysis_run(analysis, &pass, err))
		return false;
	tree->cpu_is_sampled = !runs_are_whole(&analysis->result);
	tree->has_cpu = !tree->cpu_is_sampled ||
			kinds_any(result_kinds(&analysis->result), PROPERTY_SAMPLE);
	parents_find(tree);
	levels_order(tree);
	for (size_t i = tree->all.count; i--;) {
		struct process *process = tree->all.items[i];

		process->cpu_ns = tree->cpu_is_sampled ? process->sampled_ns : process->running_ns;
		process->family_cpu_ns += process->cpu_ns;
		process->is_chosen |= !selector_narrows(&analysis->selector, programs);
		if (process->parent) {
			process->parent->family_cpu_ns += process->family_cpu_ns;
			process->parent->is_chosen |= process->is_chosen;
		}
	}
	return true;
}

void process_tree_release(struct process_tree *tree)
{
	vec_each(&tree->all, process) {
		name_drop((*process)->name);
		name_drop((*process)->command);
		vec_release(&(*process)->children);
	}
	vec_release(&tree->all);
	map_release_values(&tree->by_key);
}
