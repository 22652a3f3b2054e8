// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/userstacks.h"

#include <sys/mman.h>

#include "base/units.h"
#include "record/naming/userstacks/binaries.h"
#include "record/naming/userstacks/image.h"
#include "record/naming/userstacks/processes.h"
#include "record/naming/userstacks/sleeper.h"

#define SWEEP_NS (100 * NS_PER_MS)
#define FILE_IDLE_NS (500 * NS_PER_MS) /* short, since a pinned file keeps its mount busy */
/* In a hurry, so many new instructions are looked up for each SWEEP_NS of the recording. */
#define HURRIED_LOOK_UPS 500
#define SLEEPER_LOOK_UPS 10
#define VARIABLE_MAX_DISTANCE GIB
#define COMPAT_LIMIT (1ULL << 32)

struct userstacks {
	struct names *names;
	struct timed_jobs timed_jobs;
	struct processes processes;
	struct binaries binaries;
	struct object *unknown, *generated;
	struct switch_counts *switch_counts; /* may be NULL */
	u64 next_sweep_ns, next_allowance_ns;
	u32 allowance;
	char *failure; /* why mappings are not followed, until it is told */
	bool told_of_loss, told_of_files;
};

/* One stack being named. */
struct walk {
	struct userstacks *stacks;
	const struct user_stack *stack;
	struct process *process; /* may be NULL */
	struct frame **frames;
	u32 count, room;
};

/* What add_frame() found. */
struct user_location {
	bool mapped;
	bool familiar; /* nothing had to be read */
	const struct unwind_rule *rule; /* valid until the next frame is added */
};

/* Whether there is time for work that takes as long as @look_ups. A short stall cuts no stack. */
static bool can_afford(const struct walk *walk, u32 look_ups)
{
	struct userstacks *stacks = walk->stacks;

	if (!walk->stack->hurry)
		return true;
	if (walk->stack->time_ns >= stacks->next_allowance_ns) {
		stacks->next_allowance_ns = walk->stack->time_ns + SWEEP_NS;
		stacks->allowance = HURRIED_LOOK_UPS;
	}
	if (stacks->allowance < look_ups)
		return false;
	stacks->allowance -= look_ups;
	return true;
}

static struct frame *generated_frame(const struct walk *walk, u64 address)
{
	struct userstacks *stacks = walk->stacks;
	struct process *process = walk->process;

	if (!process->jit)
		process->jit = jit_new(process->pid, process->started_ns, &stacks->timed_jobs);

	AUTO_NAME struct text *symbol =
		text_from(stacks->names, jit_name(process->jit, address, walk->stack->time_ns,
						  &stacks->timed_jobs));

	return frame_intern(stacks->names, symbol ? stacks->generated : stacks->unknown, address,
			    symbol);
}

static const struct site *find_site(const struct walk *walk, const struct mapping *mapping,
				    u64 address, bool *familiar)
{
	/* A 32-bit process has a vDSO that we cannot see. */
	if (mapping->kind == MAPPING_ANONYMOUS || (!mapping->file && address < COMPAT_LIMIT))
		return NULL;

	struct binary *binary = binaries_of(&walk->stacks->binaries, mapping);
	u64 offset = address - mapping->start + (mapping->file ? mapping->offset : 0);
	const struct site *site = map_get(&binary->sites, offset);

	binary->used_ns = walk->stack->time_ns;
	if (LIKELY(site) || binary->generated)
		return site;
	*familiar = false;
	return binaries_add_site(&walk->stacks->binaries, mapping,
				 &(struct file_whereabouts){ walk->process->pid,
							     walk->process->parent_pid,
							     mapping->start, mapping->end },
				 offset);
}

/* An address that is not code is no caller, and is left out. The leaf was running, and is kept. */
static struct user_location add_frame(struct walk *walk, u64 address)
{
	const struct mapping *mapping =
		walk->process ? space_find(walk->process->space, address) : NULL;

	if (mapping && mapping->kind == MAPPING_PROBES)
		mapping = NULL;

	struct user_location location = { .mapped = mapping, .familiar = true };
	const struct site *site =
		mapping ? find_site(walk, mapping, address, &location.familiar) : NULL;

	if (site) {
		walk->frames[walk->count++] = name_hold(site->frame);
		location.rule = site->rule;
	} else if (mapping) {
		walk->frames[walk->count++] = generated_frame(walk, address);
	} else if (!walk->count) {
		walk->frames[walk->count++] =
			frame_intern(walk->stacks->names, walk->stacks->unknown, address, NULL);
	}
	return location;
}

/*
 * The kernel follows the frame pointer wherever it leads. The unwind rules tell how far that can be
 * believed, and whether it skipped a caller. Returns whether the stack is whole.
 */
static bool walk_frame_pointers(struct walk *walk)
{
	bool skipped = false;

	for (u32 i = 0; i < walk->stack->count && walk->count < walk->room; i++) {
		struct user_location location =
			add_frame(walk, walk->stack->addresses[i] - (i > 0));
		enum frame_pointer_use use = unwind_rule_frame_pointer(location.rule);

		if (unwind_rule_is_entry(location.rule))
			return !skipped;
		if (!location.mapped || use == FRAME_POINTER_REUSED)
			break;
		skipped |= use == FRAME_POINTER_UNTOUCHED;
	}
	return false;
}

/*
 * The copy ran out, but a frame pointer that leads out of it may have taken the kernel further.
 * That is so if the kernel's walk, repeated on the copy, leaves it by the same record.
 */
static u32 kernel_walk_position(const struct user_stack *stack, const struct unwind_state *state,
				u64 record)
{

	for (u32 next = 1; next < stack->count; next++) {
		u64 offset = record - state->memory_address;

		if (record == state->registers[REGISTER_FP])
			return next;
		if (offset >= state->memory_bytes || state->memory_bytes - offset < sizeof(record))
			break;
		memcpy(&record, state->memory + offset, sizeof(record));
	}
	return stack->count;
}

static void walk_beyond_copy(struct walk *walk, const struct user_copy *copy,
			     const struct unwind_state *state, struct user_location location)
{
	const struct user_stack *stack = walk->stack;

	if (state->unknown >> REGISTER_FP & 1)
		return;
	for (u32 i = kernel_walk_position(stack, state, copy->registers[REGISTER_FP]);
	     i < stack->count && walk->count < walk->room && location.mapped &&
	     unwind_rule_frame_pointer(location.rule) == FRAME_POINTER_OWN;
	     i++)
		location = add_frame(walk, stack->addresses[i] - 1);
}

static bool walk_copy(struct walk *walk, const struct user_copy *copy, size_t copy_bytes,
		      u64 unknown_registers)
{
	struct unwind_state state = { .unknown = unknown_registers,
				      .interrupted = true,
				      .memory_address = copy->address,
				      .memory = copy->memory,
				      .memory_bytes = copy_bytes - sizeof(*copy) };

	memcpy(state.registers, copy->registers, sizeof(state.registers));
	while (walk->count < walk->room) {
		struct user_location location =
			add_frame(walk, state.registers[REGISTER_PC] - !state.interrupted);

		if (!location.mapped)
			return false;

		enum unwind_result result = unwind_step(location.rule, &state);

		if (result == UNWIND_END)
			return true;
		/* Without rules, as in Go, a chain of frame pointers ends with a zero. */
		if (result == UNWIND_STUCK && !location.rule && walk->count > 1 && state.unknown &&
		    !state.registers[REGISTER_FP] && walk->frames[walk->count - 1]->symbol)
			return true;
		if (result == UNWIND_STUCK)
			walk_beyond_copy(walk, copy, &state, location);
		if (result == UNWIND_STUCK || (!location.familiar && !can_afford(walk, 1)))
			return false;
	}
	return false;
}

/* Most waits are over by now, and this is all that they cost. */
static bool may_still_sleep(const struct walk *walk)
{
	const struct user_stack *stack = walk->stack;
	const struct switch_counts *counts = walk->stacks->switch_counts;

	return stack->sleep && counts && walk->process && !walk->process->hung &&
	       __atomic_load_n(&counts->slots[SWITCH_COUNT_SLOT(stack->tid)], __ATOMIC_RELAXED) ==
		       (u32)stack->sleep->switches &&
	       can_afford(walk, SLEEPER_LOOK_UPS);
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
	return walk_frame_pointers(walk);
}

u32 userstacks_resolve(struct userstacks *stacks, const struct user_stack *stack,
		       struct frame **frames, u32 room, u32 *flags)
{
	/* The workers of io_uring belong to a process, but never run its code. */
	if (!stack->count || !stack->addresses[0])
		return 0;

	struct walk walk = { stacks,
			     stack,
			     processes_find(&stacks->processes, stack->pid, stack->tid,
					    stack->time_ns, stack->addresses[0]),
			     frames,
			     0,
			     room };

	if (!walk_best(&walk))
		*flags |= STACK_USER_CUT;
	return walk.count;
}

/* Only code is followed, but a binary's variables lie after its code, as they were linked. */
const struct text *userstacks_variable(struct userstacks *stacks, u32 pid, u32 tid, u64 address,
				       u64 time_ns)
{
	const struct process *process = processes_find(&stacks->processes, pid, tid, time_ns, 0);
	size_t after = process && process->space ? space_search(process->space, address) : 0;
	const struct mapping *code = after ? &process->space->items[after - 1] : NULL;

	if (!code || !code->file || address - code->start > VARIABLE_MAX_DISTANCE)
		return NULL;
	struct binary *binary = binaries_of(&stacks->binaries, code);
	u64 offset = (address - code->start + code->offset) | OFFSET_OF_VARIABLE;
	const struct site *site = map_get(&binary->sites, offset);

	binary->used_ns = time_ns;
	if (!site && !binary->generated)
		site = binaries_add_site(&stacks->binaries, code,
					 &(struct file_whereabouts){ process->pid,
								     process->parent_pid,
								     code->start, code->end },
					 offset);
	return site ? site->frame->symbol : NULL;
}

struct userstacks *userstacks_new(const struct userstacks_options *options)
{
	struct userstacks *stacks = xcalloc(1, sizeof(*stacks));
	AUTO_NAME struct text *jit = text_from(options->names, "[jit]");
	void *counts = mmap(NULL, sizeof(*stacks->switch_counts), PROT_READ, MAP_SHARED,
			    options->switch_counts_fd, 0);
	struct error err;

	stacks->names = options->names;
	stacks->switch_counts = counts == MAP_FAILED ? NULL : counts;
	stacks->unknown = object_intern(stacks->names, OBJECT_UNKNOWN, NULL, NULL);
	stacks->generated = object_intern(stacks->names, OBJECT_JIT, jit, NULL);
	stacks->binaries =
		(struct binaries){ stacks->names, &stacks->processes.files, &stacks->timed_jobs };
	if (!processes_init(&stacks->processes, &options->scope, &stacks->timed_jobs, &err))
		stacks->failure = xasprintf(
			"cannot follow memory mappings (%s), so user frames of new and short-lived processes may lack names or have wrong ones; run krec as root",
			err.text);
	return stacks;
}

void userstacks_free(struct userstacks *stacks)
{
	if (!stacks)
		return;
	processes_release(&stacks->processes);
	files_sweep(&stacks->processes.files, UINT64_MAX, binaries_forget, &stacks->binaries);
	binaries_release(&stacks->binaries);
	files_release(&stacks->processes.files);
	timed_jobs_release(&stacks->timed_jobs);
	name_drop(stacks->unknown);
	name_drop(stacks->generated);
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
	processes_advance(&stacks->processes, watermark_ns);
	if (watermark_ns < stacks->next_sweep_ns)
		return;
	stacks->next_sweep_ns = watermark_ns + SWEEP_NS;
	processes_sweep(&stacks->processes, watermark_ns);
	files_sweep(&stacks->processes.files, watermark_ns - MIN(watermark_ns, FILE_IDLE_NS),
		    binaries_forget, &stacks->binaries);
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

bool userstacks_lost_changes(const struct userstacks *stacks)
{
	return stacks->processes.sideband && sideband_overflowed(stacks->processes.sideband);
}

void userstacks_cpu_online(struct userstacks *stacks, u32 cpu, u64 since_ns)
{
	if (stacks->processes.sideband)
		sideband_cpu_online(stacks->processes.sideband, (int)cpu, since_ns);
}
