// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/userstacks.h"

#include <sys/mman.h>

#include "base/units.h"
#include "record/naming/userstacks/agenda.h"
#include "record/naming/userstacks/sleeper.h"

#define SWEEP_NS (100 * NS_PER_MS)
#define FILE_IDLE_NS (500 * NS_PER_MS) /* short, since a pinned file keeps its mount busy */
/* In a hurry, the namer gets so many stacks for each SWEEP_NS of the recording. */
#define HURRIED_TASKS 250
#define VAIN_QUESTIONS_MAX 8
#define SLEEPER_TASKS 2
#define VARIABLE_MAX_DISTANCE GIB

struct userstacks {
	struct timed_jobs timed_jobs;
	struct processes processes;
	struct binaries binaries;
	struct asking asking;
	struct agenda agenda;
	struct switch_counts *switch_counts; /* may be NULL */
	u64 watermark_ns, next_sweep_ns, next_allowance_ns;
	u64 lag_ns; /* how long the last stack that was allowed slow work in a hurry had waited */
	u32 allowance;
	char *failure; /* why mappings are not followed, until it is told */
	bool told_of_loss, told_of_files;
};

/* One stack being named. */
struct walk {
	struct userstacks *stacks;
	const struct user_stack *stack;
	struct process *process; /* may be NULL */
	struct frame_room frames;
	bool is_lasting;
	const struct trail *trail;
};

/* Whether there is time for work that takes as long as @tasks. A short stall cuts no stack. */
static bool can_afford(const struct walk *walk, u32 tasks)
{
	struct userstacks *stacks = walk->stacks;

	if (!walk->stack->hurry) {
		stacks->lag_ns = 0;
		return true;
	}
	if (walk->stack->time_ns >= stacks->next_allowance_ns) {
		stacks->next_allowance_ns = walk->stack->time_ns + SWEEP_NS;
		stacks->allowance = HURRIED_TASKS;
	}

	const struct pressure *pressure = &stacks->timed_jobs.pressure;
	const u64 lag_ns = clock_now_ns() - walk->stack->time_ns;

	/* Where events would soon be lost, the time that the last work took must be made up first.
	 */
	if (stacks->allowance < tasks ||
	    (stacks->lag_ns && lag_ns > stacks->lag_ns && pressure_is_critical(pressure)))
		return false;
	stacks->lag_ns = lag_ns;
	stacks->allowance -= tasks;
	return true;
}

enum known_walk {
	KNOWN_WHOLE,
	KNOWN_CUT,
	KNOWN_IN_PART, /* the namer would know more */
};

/* The leaf was running, and is kept whatever is known of it. */
static void bare_leaf_add(struct walk *walk, const struct mapping *mapping, u64 address)
{
	struct userstacks *stacks = walk->stacks;
	const bool has_file =
		mapping && (mapping->kind == MAPPING_FILE || mapping->kind == MAPPING_VDSO);
	AUTO_NAME struct frame *frame =
		has_file ? binary_bare_frame(
				   &stacks->binaries,
				   binaries_of(&stacks->binaries, mapping, walk->stack->time_ns),
				   mapping_offset_at(mapping, address))
			 : generated_frame(&stacks->asking, mapping ? walk->process : NULL, address,
					   NULL);

	frames_add(&walk->frames, &frame, 1);
}

static const struct mapping *code_mapping(const struct walk *walk, u64 address)
{
	const struct mapping *mapping =
		walk->process ? space_find(walk->process->space, address) : NULL;

	return mapping && mapping->kind != MAPPING_PROBES ? mapping : NULL;
}

/* The kernel's walk of frame pointers, as far as the namer has already judged it; see namer/walk.c.
 */
static enum known_walk walk_known(struct walk *walk)
{
	bool skipped = false;

	walk->is_lasting = true;
	for (u32 i = 0; i < walk->stack->count; i++) {
		const u64 address = walk->stack->addresses[i] - (i > 0);
		const struct mapping *mapping = code_mapping(walk, address);

		if (!mapping)
			break;
		if (mapping->kind != MAPPING_FILE && mapping->kind != MAPPING_VDSO)
			return KNOWN_IN_PART;

		const struct binary *binary =
			binaries_of(&walk->stacks->binaries, mapping, walk->stack->time_ns);
		const struct site *site =
			map_get(&binary->sites, mapping_offset_at(mapping, address));

		walk->is_lasting &= binary->state != IMAGE_UNREADABLE;
		if (UNLIKELY(!site))
			return KNOWN_IN_PART;
		frames_add(&walk->frames, site->frames, site->count);
		if (site->is_entry)
			return skipped ? KNOWN_CUT : KNOWN_WHOLE;
		if (site->frame_pointer == FRAME_POINTER_REUSED)
			break;
		skipped |= site->frame_pointer == FRAME_POINTER_UNTOUCHED;
	}
	return KNOWN_CUT;
}

/* Returns whether the stack is whole. Without @may_ask, the namer is left alone. */
static bool walk_frame_pointers(struct walk *walk, bool may_ask)
{
	enum known_walk known = walk_known(walk);
	bool is_whole;

	walk->is_lasting &= known != KNOWN_IN_PART && walk->frames.count && may_ask;
	if (UNLIKELY(known == KNOWN_IN_PART) && may_ask && can_afford(walk, 1)) {
		frames_drop(&walk->frames);
		if (asking_walk(&walk->stacks->asking,
				&(struct question){ walk->process, walk->stack }, &walk->frames,
				&is_whole))
			return is_whole;
		known = walk_known(walk);
		walk->is_lasting = false;
	}
	if (UNLIKELY(!walk->frames.count))
		bare_leaf_add(walk, code_mapping(walk, *walk->stack->addresses),
			      *walk->stack->addresses);
	return known == KNOWN_WHOLE;
}

static bool walk_copy(struct walk *walk, const struct user_copy *copy, size_t copy_bytes,
		      u64 unknown_registers)
{
	struct asking *asking = &walk->stacks->asking;
	const struct space *space = walk->process ? walk->process->space : NULL;
	const struct memo_entry *known =
		space && !copy->script_count
			? memo_find(&asking->memo,
				    &(struct copied_stack){ space->version, copy,
							    copy_bytes - sizeof(*copy) })
			: NULL;
	bool is_whole;

	if (known) {
		frames_add(&walk->frames, known->frames, known->count);
		walk->is_lasting = copy == walk->stack->copy;
		walk->trail = known->trail;
		return true;
	}
	if (space && can_afford(walk, 1) &&
	    asking_walk(asking,
			&(struct question){ walk->process, walk->stack, copy, copy_bytes,
					    unknown_registers },
			&walk->frames, &is_whole))
		return is_whole;
	return walk_frame_pointers(walk, false);
}

bool userstacks_may_still_sleep(const struct userstacks *stacks, u32 tid,
				const struct user_sleep *sleep)
{
	const struct switch_counts *counts = stacks->switch_counts;

	return counts && __atomic_load_n(&counts->slots[SWITCH_COUNT_SLOT(tid)],
					 __ATOMIC_RELAXED) == (u32)sleep->switches;
}

/* Most waits are over by now, and this is all that they cost. */
static bool may_still_sleep(const struct walk *walk)
{
	const struct user_stack *stack = walk->stack;

	return stack->sleep && walk->process && !walk->process->hung &&
	       userstacks_may_still_sleep(walk->stacks, stack->tid, stack->sleep) &&
	       can_afford(walk, SLEEPER_TASKS);
}

/* Returns whether the stack is whole. */
static bool walk_best(struct walk *walk)
{
	const struct user_stack *stack = walk->stack;

	if (stack->copy)
		return walk_copy(walk, stack->copy, stack->copy_bytes, 0);

	AUTO_FREE struct sleeper *sleeper =
		UNLIKELY(may_still_sleep(walk))
			? sleeper_read(stack, &walk->stacks->timed_jobs, &walk->process->hung)
			: NULL;

	if (sleeper)
		return walk_copy(walk, sleeper->copy, sleeper->copy_bytes,
				 sleeper->unknown_registers);
	return walk_frame_pointers(walk, true);
}

struct user_frames userstacks_resolve(struct userstacks *stacks, const struct user_stack *stack,
				      struct frame **frames, u32 room)
{
	/* The workers of io_uring belong to a process, but never run its code. */
	if (!stack->count || !stack->addresses[0])
		return (struct user_frames){ .is_lasting = !stack->copy };

	struct walk walk = { stacks,
			     stack,
			     processes_find(&stacks->processes, stack->pid, stack->tid,
					    stack->time_ns, stack->addresses[0]),
			     { frames, 0, room } };
	const bool is_whole = walk_best(&walk);

	/* Nothing more is reported of a process whose first thread has ended. */
	return (struct user_frames){ walk.frames.count, !is_whole,
				     walk.is_lasting && walk.process && !walk.process->exit_ns,
				     walk.trail };
}

/* What the namer says of a runtime's frames holds only for the moment, and is not remembered. */
static bool can_ask_ahead(const struct userstacks *stacks, const struct process *process)
{
	const struct pressure *pressure = &stacks->timed_jobs.pressure;

	return process && process->space && !process->jit && !process->is_subject &&
	       process->vain_questions < VAIN_QUESTIONS_MAX &&
	       userstacks_last_change_ns(stacks, process->pid) < stacks->watermark_ns &&
	       !pressure_is_critical(pressure);
}

void userstacks_expect(struct userstacks *stacks, const struct user_stack *stack)
{
	struct process *process =
		stack->count ? map_get(&stacks->processes.table, stack->pid) : NULL;
	const struct user_copy *copy = stack->copy;

	if (!can_ask_ahead(stacks, process) || (copy && copy->script_count))
		return;
	if (copy ? !memo_find(&stacks->asking.memo,
			      &(struct copied_stack){ process->space->version, copy,
						      stack->copy_bytes - sizeof(*copy) })
		 : walk_known(&(struct walk){ stacks, stack, process }) == KNOWN_IN_PART)
		agenda_add(&stacks->agenda, &stacks->asking, process, stack);
}

void userstacks_prepare(struct userstacks *stacks)
{
	agenda_ask(&stacks->agenda, &stacks->asking);
}

u64 userstacks_changes_peek(struct userstacks *stacks)
{
	return stacks->processes.sideband ? sideband_peek(stacks->processes.sideband) : 0;
}

u64 userstacks_last_change_ns(const struct userstacks *stacks, u32 pid)
{
	const struct sideband *sideband = stacks->processes.sideband;

	return sideband ? sideband_changed_ns(sideband, pid) : UINT64_MAX;
}

u64 userstacks_change_before(struct userstacks *stacks, const struct user_stack *stack)
{
	return processes_change_before(&stacks->processes, stack->pid, stack->time_ns);
}

/* Only code is followed, but a binary's variables lie after its code, as they were linked. */
const struct text *userstacks_variable(struct userstacks *stacks, u32 pid, u32 tid, u64 address,
				       u64 time_ns, bool *is_runtimes_lock)
{
	struct process *process = processes_find(&stacks->processes, pid, tid, time_ns, 0);
	size_t after = process && process->space ? space_search(process->space, address) : 0;
	const struct mapping *code = after ? &process->space->items[after - 1] : NULL;

	if (!code || code->kind != MAPPING_FILE || address - code->start > VARIABLE_MAX_DISTANCE)
		return NULL;

	const struct variable *variable =
		asking_variable(&stacks->asking, process, code, address, time_ns);

	*is_runtimes_lock = variable && variable->is_runtimes_lock;
	return variable ? variable->name : NULL;
}

void userstacks_heed(struct userstacks *stacks, struct pressure pressure)
{
	stacks->timed_jobs.pressure = pressure;
}

struct userstacks *userstacks_new(const struct userstacks_options *options)
{
	struct userstacks *stacks = xcalloc(1, sizeof(*stacks));

	void *counts = mmap(NULL, sizeof(*stacks->switch_counts), PROT_READ, MAP_SHARED,
			    options->switch_counts_fd, 0);
	struct error err;

	stacks->switch_counts = counts == MAP_FAILED ? NULL : counts;
	stacks->binaries.names = options->names;
	stacks->asking = (struct asking){ options->names,
					  &stacks->processes,
					  &stacks->binaries,
					  options->python_layouts_fd,
					  { &stacks->timed_jobs.pressure } };
	if (!processes_init(&stacks->processes, &options->scope, options->exec_bell_fd,
			    &stacks->timed_jobs, &err))
		stacks->failure = xasprintf(
			"cannot follow memory mappings (%s), so user frames of new and short-lived processes may lack names or have wrong ones; run krec as root",
			err.text);
	stacks->processes.forget = asking_forget_process;
	stacks->processes.context = &stacks->asking;
	return stacks;
}

void userstacks_free(struct userstacks *stacks)
{
	if (!stacks)
		return;
	asking_release(&stacks->asking);
	processes_release(&stacks->processes);
	files_sweep(&stacks->processes.files, UINT64_MAX, asking_forget_binary, &stacks->asking);
	binaries_release(&stacks->binaries);
	files_release(&stacks->processes.files);
	timed_jobs_release(&stacks->timed_jobs);

	if (stacks->switch_counts)
		munmap(stacks->switch_counts, sizeof(*stacks->switch_counts));
	free(stacks->failure);
	free(stacks);
}

char *userstacks_departed_program(struct userstacks *stacks, u64 address, u64 time_ns, u64 *start)
{
	struct sideband *sideband = stacks->processes.sideband;
	struct kernel_code code;

	if (!sideband || !sideband_departed_code(sideband, address, time_ns, &code) ||
	    strncmp(code.name, "bpf_prog_", strlen("bpf_prog_")) != 0)
		return NULL;
	*start = code.start;
	return xstrdup(code.name);
}

void userstacks_advance(struct userstacks *stacks, u64 watermark_ns)
{
	stacks->watermark_ns = watermark_ns;
	processes_advance(&stacks->processes, watermark_ns);
	if (watermark_ns < stacks->next_sweep_ns)
		return;
	stacks->next_sweep_ns = watermark_ns + SWEEP_NS;
	processes_sweep(&stacks->processes, watermark_ns);
	files_sweep(&stacks->processes.files, watermark_ns - MIN(watermark_ns, FILE_IDLE_NS),
		    asking_forget_binary, &stacks->asking);
}

char *userstacks_next_warning(struct userstacks *stacks)
{
	if (stacks->failure)
		return TAKE(stacks->failure);
	if (userstacks_lost_changes(stacks) && !stacks->told_of_loss) {
		stacks->told_of_loss = true;
		return xstrdup(
			"krec fell behind the changes to memory mappings, so some user frames lack names");
	}
	if (stacks->binaries.unreadable && !stacks->told_of_files) {
		stacks->told_of_files = true;
		/* The path is the traced process's choice, and must not steer the terminal. */
		for (char *at = stacks->binaries.first_unreadable; *at; at++)
			*at = *at >= ' ' && *at <= '~' ? *at : '?';
		return xasprintf(
			"%s was changed, gone or unreadable, so its frames lack names; `kanalyze info` lists all such files",
			stacks->binaries.first_unreadable);
	}
	return NULL;
}

const struct strings *userstacks_notes(const struct userstacks *stacks)
{
	return &stacks->asking.notes;
}

bool userstacks_lost_changes(const struct userstacks *stacks)
{
	return stacks->processes.sideband && sideband_overflowed(stacks->processes.sideband);
}

void userstacks_cpu_online(struct userstacks *stacks, u32 cpu, u64 since_ns)
{
	if (stacks->processes.sideband)
		sideband_cpu_online(stacks->processes.sideband, (int)cpu, since_ns);
}
