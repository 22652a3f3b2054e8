// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/perf/stacks.h"

#ifdef __aarch64__
#define OWN_ARCH "aarch64"
#else
#define OWN_ARCH "x86_64"
#endif

struct building {
	struct perf_code *code;
	const struct perf_file *file;
	struct import *import;
	u32 pid, flags, count;
	struct frame *frames[STACK_MAX_FRAMES];
};

static void frame_add(struct building *building, struct frame *frame)
{
	if (building->count < STACK_MAX_FRAMES)
		building->frames[building->count++] = frame;
	else
		building->flags |= STACK_USER_CUT;
}

static const struct code_site *user_frame_add(struct building *building, u64 address)
{
	const struct code_site *site =
		programs_site(&building->code->programs, building->import, building->pid, address);

	for (size_t i = 0; i < site->count; i++)
		frame_add(building, site->frames[i]);
	return site;
}

static void address_add(struct building *building, u64 context, u64 address)
{
	if (context == (u64)PERF_CONTEXT_KERNEL)
		frame_add(building, perf_kernel_frame(&building->code->kernel, building->file,
						      building->import, address));
	else if (context == (u64)PERF_CONTEXT_USER)
		user_frame_add(building, address);
	else
		building->flags |= STACK_GUEST;
}

static u64 context_of(const struct perf_record *sample)
{
	const u16 mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode == PERF_RECORD_MISC_KERNEL)
		return (u64)PERF_CONTEXT_KERNEL;
	return (u64)(mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_GUEST);
}

/* After each mark of a context comes an instruction's own address, and then return addresses. */
static void chain_add(struct building *building, const struct perf_record *sample)
{
	u64 context = context_of(sample);
	bool is_return = false;

	for (struct cursor chain = sample->chain; cursor_left(&chain);) {
		const u64 address = cursor_u64(&chain);

		if (address >= (u64)PERF_CONTEXT_MAX)
			context = address;
		else if (address)
			address_add(building, context, address - is_return);
		is_return = address < (u64)PERF_CONTEXT_MAX;
	}
}

/* perf's number of a register as DWARF's, or REGISTER_COUNT. */
static unsigned register_of(unsigned number)
{
#ifdef __aarch64__
	return MIN(number, REGISTER_COUNT);
#else
	static const u8 first[] = { 0, 3, 2, 1, 4, 5, REGISTER_FP, REGISTER_SP, REGISTER_PC };

	if (number < ARRAY_SIZE(first))
		return first[number];
	return number >= 16 && number < 24 ? number - 8 : REGISTER_COUNT;
#endif
}

static void copy_unwind(struct building *building, const struct perf_record *sample)
{
	struct unwind_state state = { .unknown = ~0ULL,
				      .interrupted = true,
				      .memory = sample->stack.at,
				      .memory_bytes = cursor_left(&sample->stack) };
	struct cursor values = sample->registers;
	enum unwind_result result = UNWIND_CALLER;

	if (sample->registers_abi != PERF_SAMPLE_REGS_ABI_64 ||
	    strcmp(building->file->arch ?: "", OWN_ARCH) != 0) {
		building->flags |= STACK_USER_CUT;
		return import_leave_out(building->import,
					"copies of stacks that are not known to be of " OWN_ARCH
					" code");
	}
	for (u64 rest = sample->event->attributes.sample_regs_user; rest; rest &= rest - 1) {
		const unsigned number = register_of((unsigned)__builtin_ctzll(rest));
		const u64 value = cursor_u64(&values);

		if (number < REGISTER_COUNT) {
			state.registers[number] = value;
			state.unknown &= ~(1ULL << number);
		}
	}
	state.memory_address = state.registers[REGISTER_SP];
	while (result == UNWIND_CALLER && building->count < STACK_MAX_FRAMES)
		result = unwind_step(
			user_frame_add(building, state.registers[REGISTER_PC] - !state.interrupted)
				->rule,
			&state);
	building->flags |= result == UNWIND_END ? 0 : STACK_USER_CUT;
}

struct stack *sample_stack(struct perf_code *code, const struct perf_file *file,
			   struct import *import, const struct perf_record *sample)
{
	const struct perf_event_attr *attributes = &sample->event->attributes;
	struct building building = { code, file, import, sample->pid };

	chain_add(&building, sample);
	if (attributes->exclude_callchain_user &&
	    attributes->sample_type & PERF_SAMPLE_STACK_USER && cursor_left(&sample->registers))
		copy_unwind(&building, sample);
	if (!building.count && sample->address)
		address_add(&building, context_of(sample), sample->address);
	return building.count || building.flags ? stack_intern(&import->names, building.frames,
							       building.count, building.flags)
						: NULL;
}
