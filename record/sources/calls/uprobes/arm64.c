// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/instruction.h"

#include <string.h>

#define WORD_BYTES 4
/* Unconditional branches to a register. Capstone 4 lacks those that authenticate a pointer. */
#define IS_REGISTER_BRANCH(word) (((word)&0xfe000000) == 0xd6000000)
#define REGISTER_BRANCH_OPCODE(word) ((word) >> 21 & 7)
#define FIRST_SOURCE(word) ((word) >> 5 & 31)
#define DESTINATION(word) ((word)&31)

static enum flow register_branch_flow(const struct decoder *decoder, u32 word,
				      struct instruction *out)
{
	switch (REGISTER_BRANCH_OPCODE(word)) {
	case 0:
		out->computed = (struct jump_target){ FIRST_SOURCE(word), NO_REGISTER };
		return decoder->summed == FIRST_SOURCE(word) + 1 ? FLOW_JUMP_BY_TABLE
								 : FLOW_JUMP_COMPUTED;
	case 1:
		return FLOW_CALL;
	case 2:
		return FLOW_RETURN;
	default:
		return FLOW_TRAP;
	}
}

static enum flow flow_of(const cs_insn *decoded)
{
	arm64_cc condition = decoded->detail->arm64.cc;

	switch (decoded->id) {
	case ARM64_INS_BL:
		return FLOW_CALL;
	case ARM64_INS_B:
		return condition == ARM64_CC_INVALID || condition >= ARM64_CC_AL ? FLOW_JUMP
										 : FLOW_BRANCH;
	case ARM64_INS_CBZ:
	case ARM64_INS_CBNZ:
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		return FLOW_BRANCH;
	case ARM64_INS_BRK:
	case ARM64_INS_HLT:
		return FLOW_TRAP;
	default:
		return FLOW_NEXT;
	}
}

/* @last is the last operand, an immediate. An address takes an `adrp` and an `add`. */
static void reference_find(struct decoder *decoder, u32 word, u64 last, struct instruction *out)
{
	const cs_insn *decoded = decoder->decoded;

	if (decoded->id == ARM64_INS_ADRP && DESTINATION(word) < ARM64_REGISTERS) {
		decoder->pages[DESTINATION(word)] = last;
	} else if (decoded->id == ARM64_INS_ADD && FIRST_SOURCE(word) < ARM64_REGISTERS) {
		u64 page = decoder->pages[FIRST_SOURCE(word)];

		out->reference = page ? page + last : 0;
	} else if (decoded->id == ARM64_INS_ADR) {
		out->reference = last;
	} else if ((decoded->id == ARM64_INS_LDR || decoded->id == ARM64_INS_LDRSW) &&
		   decoded->detail->arm64.op_count == 2) {
		out->reference = last;
		out->read_bytes = decoded->id == ARM64_INS_LDRSW ? WORD_BYTES
								 : (u8)(WORD_BYTES << (word >> 30));
	}
}

bool arm64_decode(struct decoder *decoder, const u8 *code, size_t size_bytes,
		  struct instruction *out)
{
	cs_insn *decoded = decoder->decoded;
	const cs_arm64 *arm64 = &decoded->detail->arm64;
	u64 address = out->address;
	u32 word;

	if (size_bytes < WORD_BYTES || address % WORD_BYTES)
		return false;
	memcpy(&word, code, WORD_BYTES);
	out->size_bytes = WORD_BYTES;
	if (IS_REGISTER_BRANCH(word))
		out->flow = register_branch_flow(decoder, word, out);
	else if (!(word >> 16))
		out->flow = FLOW_TRAP;
	out->is_padding = !word;
	decoder->summed = 0;
	/* What else Capstone lacks, such as atomics and SVE, goes on to the next instruction. */
	if (out->flow != FLOW_NEXT ||
	    !cs_disasm_iter(decoder->handle, &code, &size_bytes, &address, decoded))
		return true;
	const cs_arm64_op *last = &arm64->operands[arm64->op_count - !!arm64->op_count];

	out->flow = flow_of(decoded);
	out->is_padding = decoded->id == ARM64_INS_NOP;
	if (decoded->id == ARM64_INS_ADD && last->type == ARM64_OP_REG)
		decoder->summed = DESTINATION(word) + 1;
	if (!arm64->op_count || last->type != ARM64_OP_IMM)
		return true;
	if (out->flow == FLOW_NEXT)
		reference_find(decoder, word, (u64)last->imm, out);
	else
		out->target = (u64)last->imm;
	return true;
}
