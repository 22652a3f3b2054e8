// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind.h"

#include <dwarf.h>

#include "base/units.h"
#include "symbols/plt.h"

#define TABLE_MAX_BYTES (32 * MIB)
#define EXPRESSION_MAX_OPERATIONS 24
#define ENTRY_CODE_BYTES 96 /* the dynamic loader's entry point has no rules of its own */
#define TARGET_CFA 0xff
#define ATOM_SAVED 0 /* not one of DWARF's: the register is saved at `operand` from the CFA */
#define USUAL_OPERATIONS 16

/* One operation of a DWARF expression. A rule is the CFA's expression, then each register's. */
struct operation {
	u64 operand;
	u8 atom;
	u8 source; /* the register that it reads */
	u8 target; /* the register whose expression it is in, or TARGET_CFA */
};

struct unwind_rule {
	bool entry, signal_frame;
	u8 return_register;
	u8 frame_pointer; /* enum frame_pointer_use */
	u32 count;
	struct operation operations[];
};

struct operations {
	VEC_MEMBERS(struct operation);
};

void unwind_table_load(struct unwind_table *table, const struct elf_file *file)
{
	GElf_Shdr frames, index;

	*table = (struct unwind_table){ .file = file };
	if (file->header.e_machine != REGISTERS_ELF_MACHINE ||
	    gelf_getclass(file->elf) != ELFCLASS64)
		return;

	/* Failing the section, libdw reads the whole file, and libelf then leaks any other
	 * sections. */
	if (!elf_file_section(file, ".eh_frame", &frames) && file->header.e_shnum)
		return;

	u64 size_bytes = file->header.e_shnum ? frames.sh_size : file->size_bytes;

	elf_file_section(file, ".eh_frame_hdr", &index);
	if (size_bytes > TABLE_MAX_BYTES || index.sh_size > TABLE_MAX_BYTES)
		return;
	table->cfi = dwarf_getcfi_elf(file->elf);
	table->memory_bytes = size_bytes + index.sh_size;
}

void unwind_table_release(struct unwind_table *table)
{
	if (table->cfi)
		dwarf_cfi_end(table->cfi);
	*table = (struct unwind_table){ 0 };
}

/* Leaves one form each of constants and of register reads. */
static struct operation operation_from(const Dwarf_Op *op, u8 target)
{
	u8 atom = op->atom;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		return (struct operation){ (u64)atom - DW_OP_lit0, DW_OP_constu, 0, target };
	if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		return (struct operation){ op->number, DW_OP_constu, 0, target };
	if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
		return (struct operation){ op->number, DW_OP_bregx, atom - DW_OP_breg0, target };
	if (atom == DW_OP_bregx || atom == DW_OP_regx)
		return (struct operation){ atom == DW_OP_bregx ? op->number2 : 0, atom,
					   (u8)MIN(op->number, REGISTER_COUNT), target };
	return (struct operation){ op->number, atom, 0, target };
}

static bool add_expression(struct operations *all, const Dwarf_Op *ops, size_t count, u8 target)
{
	/* A step does this much unasked. */
	if (target == REGISTER_SP && count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	    ops[1].atom == DW_OP_stack_value)
		return true;
	/* The usual rule is libdw's cfa, plus_uconst. As one operation, it is several times faster.
	 */
	if (target != TARGET_CFA && count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
	    ops[1].atom == DW_OP_plus_uconst) {
		vec_push(all, (struct operation){ ops[1].number, ATOM_SAVED, 0, target });
		return true;
	}
	for (size_t i = 0; i < MIN(count, EXPRESSION_MAX_OPERATIONS); i++)
		vec_push(all, operation_from(&ops[i], target));
	return count <= EXPRESSION_MAX_OPERATIONS;
}

static enum frame_pointer_use frame_pointer_use(const struct operations *all)
{
	bool saved = false;

	if (all->items->atom == DW_OP_bregx && all->items->source == REGISTER_FP)
		return FRAME_POINTER_OWN;
	vec_each(all, operation)
		saved |= operation->target == REGISTER_FP;
	if (!saved)
		return FRAME_POINTER_UNTOUCHED;
	/* On arm64 the rules go by the stack pointer even so, and the ABI reserves the register. */
	return REGISTERS_ELF_MACHINE == EM_AARCH64 ? FRAME_POINTER_OWN : FRAME_POINTER_REUSED;
}

static struct unwind_rule *rule_new(const struct unwind_rule *head,
				    const struct operation *operations)
{
	struct unwind_rule *rule = xmalloc(unwind_rule_bytes(head));

	*rule = *head;
	memcpy(rule->operations, operations, head->count * sizeof(*operations));
	return rule;
}

static struct unwind_rule *rule_from(Dwarf_Frame *frame)
{
	AUTO_VEC struct operations all = { 0 };
	struct unwind_rule head = { 0 };
	int returns = dwarf_frame_info(frame, NULL, NULL, &head.signal_frame);
	Dwarf_Op room[3], *ops;
	size_t count;

	vec_reserve(&all, USUAL_OPERATIONS);
	if (returns < 0 || returns >= REGISTER_COUNT || dwarf_frame_cfa(frame, &ops, &count) ||
	    !count || !add_expression(&all, ops, count, TARGET_CFA))
		return NULL;
	for (int i = 0; i < REGISTER_COUNT; i++) {
		if (i == REGISTER_PC && i != returns)
			continue;
		if (dwarf_frame_register(frame, i, room, &ops, &count) ||
		    !add_expression(&all, ops, count, (u8)i))
			return NULL;
		/*
		 * Any other register without a rule keeps its value. libdw calls some of those
		 * undefined, x86's rbx among them.
		 */
		head.entry |= i == returns && !count && ops;
	}
	head.return_register = (u8)returns;
	head.frame_pointer = frame_pointer_use(&all);
	head.count = (u32)all.count;

	return rule_new(&head, all.items);
}

/* Some linkers give their stubs no rules. A stub jumps on before it touches the stack. */
static struct unwind_rule *stub_rule(void)
{
	static const struct operation operations[] = {
		{ REGISTER_LINK == REGISTER_PC ? sizeof(u64) : 0, DW_OP_bregx, REGISTER_SP,
		  TARGET_CFA },
		{ 0, DW_OP_bregx, REGISTER_SP, REGISTER_PC },
	};

	return rule_new(&(struct unwind_rule){ .return_register = REGISTER_LINK,
					       .frame_pointer = FRAME_POINTER_UNTOUCHED,
					       .count = REGISTER_LINK == REGISTER_PC ? 2 : 1 },
			operations);
}

struct unwind_rule *unwind_rule_at(const struct unwind_table *table, u64 address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;

	if (!table->cfi)
		return NULL;
	if (!dwarf_cfi_addrframe(table->cfi, address, &frame))
		return rule_from(frame);
	if (plt_covers(table->file, address))
		return stub_rule();
	if (table->file->header.e_entry && address - table->file->header.e_entry < ENTRY_CODE_BYTES)
		return xmemdup(&(struct unwind_rule){ .entry = true }, sizeof(struct unwind_rule));
	return NULL;
}

size_t unwind_rule_bytes(const struct unwind_rule *rule)
{
	return rule ? sizeof(*rule) + rule->count * sizeof(struct operation) : 0;
}

bool unwind_rule_is_entry(const struct unwind_rule *rule)
{
	return rule && rule->entry;
}

enum frame_pointer_use unwind_rule_frame_pointer(const struct unwind_rule *rule)
{
	return rule ? rule->frame_pointer : FRAME_POINTER_OWN;
}

static bool read_word(const struct unwind_state *state, u64 address, u64 *value)
{
	u64 offset = address - state->memory_address;

	if (state->memory_bytes < sizeof(*value) || offset > state->memory_bytes - sizeof(*value))
		return false;
	memcpy(value, state->memory + offset, sizeof(*value));
	return true;
}

static bool read_register(const struct unwind_state *state, unsigned number, u64 *value)
{
	if (number >= REGISTER_COUNT || state->unknown >> number & 1)
		return false;
	*value = state->registers[number];
	return true;
}

/* The operators that compilers, linkers and hand-written rules use. */
static bool combine(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right & 63;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

struct machine {
	const struct unwind_state *state;
	u64 cfa;
	u64 stack[EXPRESSION_MAX_OPERATIONS];
	size_t depth;
};

static bool execute(struct machine *machine, const struct operation *operation)
{
	u64 *free_slot = &machine->stack[machine->depth];

	switch (operation->atom) {
	case DW_OP_call_frame_cfa:
	case DW_OP_constu:
		*free_slot = operation->atom == DW_OP_constu ? operation->operand : machine->cfa;
		machine->depth++;
		return true;
	case DW_OP_regx:
	case DW_OP_bregx:
		if (!read_register(machine->state, operation->source, free_slot))
			return false;
		*free_slot += operation->operand;
		machine->depth++;
		return true;
	case DW_OP_plus_uconst:
		return machine->depth && combine(DW_OP_plus, free_slot - 1, operation->operand);
	case DW_OP_deref:
		return machine->depth && read_word(machine->state, free_slot[-1], free_slot - 1);
	case DW_OP_drop:
		return machine->depth && machine->depth--;
	case DW_OP_stack_value:
		return true;
	default:
		return machine->depth > 1 && machine->depth-- &&
		       combine(operation->atom, free_slot - 2, free_slot[-1]);
	}
}

/* Evaluates the expression at @at, and moves past it. */
static bool evaluate(struct machine *machine, const struct operation **at,
		     const struct operation *end, u64 *value)
{
	u8 target = (*at)->target, last = 0;
	bool good = true;

	machine->depth = 0;
	for (; *at < end && (*at)->target == target; ++*at) {
		good = good && execute(machine, *at);
		last = (*at)->atom;
	}
	if (!good || !machine->depth)
		return false;
	*value = machine->stack[machine->depth - 1];
	if (target == TARGET_CFA || last == DW_OP_stack_value || last == DW_OP_regx)
		return true;
	return read_word(machine->state, *value, value);
}

/* It is nearly always a register plus an offset. */
static bool cfa_find(struct machine *machine, const struct operation **at,
		     const struct operation *end)
{
	const struct operation *first = *at;

	if (first->atom != DW_OP_bregx || (first + 1 < end && first[1].target == TARGET_CFA))
		return evaluate(machine, at, end, &machine->cfa);
	++*at;
	if (!read_register(machine->state, first->source, &machine->cfa))
		return false;
	machine->cfa += first->operand;
	return true;
}

static bool step_by_rule(const struct unwind_rule *rule, const struct unwind_state *state,
			 struct unwind_state *caller)
{
	const struct operation *at = rule->operations, *end = at + rule->count;
	struct machine machine; /* its stack is too large to clear for every frame */

	machine.state = state;
	machine.cfa = 0;
	if (!cfa_find(&machine, &at, end))
		return false;
	caller->registers[REGISTER_SP] = machine.cfa;
	while (at < end && at->target < REGISTER_COUNT) {
		u8 target = at->target;
		u64 *value = &caller->registers[target];

		if (at->atom == ATOM_SAVED ? read_word(state, machine.cfa + at++->operand, value)
					   : evaluate(&machine, &at, end, value))
			caller->unknown &= ~(1ULL << target);
		else
			caller->unknown |= 1ULL << target;
	}
	caller->interrupted = rule->signal_frame;
	return read_register(caller, rule->return_register, &caller->registers[REGISTER_PC]);
}

static bool step_by_frame_pointer(const struct unwind_state *state, struct unwind_state *caller)
{
	u64 record;

	if (!read_register(state, REGISTER_FP, &record) || record < state->registers[REGISTER_SP] ||
	    record % sizeof(u64))
		return false;
	caller->registers[REGISTER_SP] = record + 2 * sizeof(u64);
	caller->unknown = ~(1ULL << REGISTER_FP | 1ULL << REGISTER_SP | 1ULL << REGISTER_PC);
	caller->interrupted = false;
	return read_word(state, record, &caller->registers[REGISTER_FP]) &&
	       read_word(state, record + sizeof(u64), &caller->registers[REGISTER_PC]);
}

enum unwind_result unwind_step(const struct unwind_rule *rule, struct unwind_state *state)
{
	struct unwind_state caller = *state;

	if (unwind_rule_is_entry(rule))
		return UNWIND_END;
	if (!(rule ? step_by_rule(rule, state, &caller) : step_by_frame_pointer(state, &caller)))
		return UNWIND_STUCK;

	/* Only an interrupted function can have put nothing on the stack yet. */
	u64 lowest = state->registers[REGISTER_SP] + !state->interrupted;

	if (caller.registers[REGISTER_SP] < lowest && !caller.interrupted)
		return UNWIND_STUCK;
	caller.registers[REGISTER_PC] &= CODE_ADDRESS_MASK;
	*state = caller;
	return UNWIND_CALLER;
}
