// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/unwind.h"

#include <dwarf.h>

#include "symbols/unwind_rule.h"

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

static u64 word_bytes(const struct unwind_state *state)
{
	return state->is_32_bit ? sizeof(u32) : sizeof(u64);
}

bool unwind_read(const struct unwind_state *state, u64 address, u64 *value)
{
	const u64 offset = (state->is_32_bit ? (u32)address : address) - state->memory_address;

	if (state->memory_bytes < word_bytes(state) ||
	    offset > state->memory_bytes - word_bytes(state))
		return false;
	*value = 0;
	memcpy(value, state->memory + offset, word_bytes(state));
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
		return machine->depth && unwind_read(machine->state, free_slot[-1], free_slot - 1);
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
	return unwind_read(machine->state, *value, value);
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
	caller->registers[REGISTER_SP] = state->is_32_bit ? (u32)machine.cfa : machine.cfa;
	while (at < end && at->target < REGISTER_COUNT) {
		u8 target = at->target;
		u64 *value = &caller->registers[target];

		if (at->atom == ATOM_SAVED ? unwind_read(state, machine.cfa + at++->operand, value)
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
	    record % word_bytes(state))
		return false;
	caller->registers[REGISTER_SP] = record + 2 * word_bytes(state);
	caller->unknown = ~(1ULL << REGISTER_FP | 1ULL << REGISTER_SP | 1ULL << REGISTER_PC);
	caller->interrupted = false;
	return unwind_read(state, record, &caller->registers[REGISTER_FP]) &&
	       unwind_read(state, record + word_bytes(state), &caller->registers[REGISTER_PC]);
}

static void trail_use(struct unwind_trail *trail, u64 slot, bool *reads_register)
{
	if (slot)
		vec_push(&trail->slots, slot);
	else
		*reads_register = true;
}

/* A trail follows only the usual rules: a frame at the stack or frame pointer, and registers saved
 * in it. */
static void trail_extend(struct unwind_trail *trail, const struct unwind_rule *rule, u64 cfa)
{
	const struct operation *first = rule ? rule->operations : NULL;

	trail->is_broken |= !rule || first->atom != DW_OP_bregx ||
			    (first->source != REGISTER_SP && first->source != REGISTER_FP) ||
			    rule->return_register != REGISTER_LINK;
	if (trail->is_broken)
		return;
	if (first->source == REGISTER_FP)
		trail_use(trail, trail->frame_pointer_slot, &trail->reads_frame_pointer);
	for (const struct operation *at = first + 1; at < first + rule->count; at++) {
		trail->is_broken |= at->atom != ATOM_SAVED || at->target == REGISTER_SP;
		if (at->target == REGISTER_FP)
			trail->frame_pointer_slot = cfa + at->operand;
		if (at->target == REGISTER_LINK)
			trail->link_slot = cfa + at->operand;
	}
	trail_use(trail, trail->link_slot, &trail->reads_link);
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
	if (state->trail)
		trail_extend(state->trail, rule, caller.registers[REGISTER_SP]);
	*state = caller;
	return UNWIND_CALLER;
}
