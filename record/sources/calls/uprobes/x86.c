// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/instruction.h"

#include <string.h>

#include "base/cursor.h"

#define PREFIX_NOTRACK X86_PREFIX_DS

/* In the order of struct pt_regs, with their 32-bit names. */
static const x86_reg saved_registers[][2] = {
	{ X86_REG_R15 },
	{ X86_REG_R14 },
	{ X86_REG_R13 },
	{ X86_REG_R12 },
	{ X86_REG_RBP, X86_REG_EBP },
	{ X86_REG_RBX, X86_REG_EBX },
	{ X86_REG_R11 },
	{ X86_REG_R10 },
	{ X86_REG_R9 },
	{ X86_REG_R8 },
	{ X86_REG_RAX, X86_REG_EAX },
	{ X86_REG_RCX, X86_REG_ECX },
	{ X86_REG_RDX, X86_REG_EDX },
	{ X86_REG_RSI, X86_REG_ESI },
	{ X86_REG_RDI, X86_REG_EDI },
	[19] = { X86_REG_RSP, X86_REG_ESP },
};

static u8 register_number(x86_reg name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(saved_registers); i++)
		if (saved_registers[i][0] == name || saved_registers[i][1] == name)
			return (u8)i;
	return NO_REGISTER;
}

/* Skips what follows an opcode that has a ModRM byte. Returns whether that is relative to `rip`. */
static bool operand_skip(struct cursor *at, s32 *displacement)
{
	u8 modrm = cursor_byte(at), mode = modrm >> 6, base = modrm & 7;

	if (mode != 3 && base == 4)
		base = cursor_byte(at) & 7;
	*displacement = (s32)cursor_fixed(at, mode == 1				  ? 1
					      : mode == 2 || (!mode && base == 5) ? 4
										  : 0);
	return !mode && (modrm & 7) == 5;
}

/*
 * An instruction with a VEX or EVEX prefix, of which Capstone 4 lacks many. None changes the flow,
 * so its length will do. A uprobe must never go on one: the kernel takes its opcode for that of a
 * plain instruction, and so emulates `vmovq`, for one, as a conditional jump.
 */
static bool vector_decode(const u8 *code, size_t size_bytes, struct instruction *out)
{
	struct cursor at = cursor_over(code, size_bytes);
	u8 prefix = cursor_byte(&at), first = cursor_byte(&at);
	u8 map = prefix == 0xc5 ? 1 : first & 7;
	s32 displacement = 0;

	cursor_take(&at, prefix == 0xc5 ? 0 : prefix == 0xc4 ? 1 : 2);
	u8 opcode = cursor_byte(&at);
	bool is_vzero = map == 1 && opcode == 0x77;
	bool is_relative = !is_vzero && operand_skip(&at, &displacement);

	cursor_take(&at, map == 3 || (map == 1 && opcode &&
				      strchr("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", opcode)));
	out->size_bytes = (u8)(size_bytes - cursor_left(&at));
	out->probing = PROBING_AFTER;
	out->reference = is_relative ? out->address + out->size_bytes + (u64)displacement : 0;
	out->read_bytes = is_relative;
	return !at.failed && map && map != 4 && map != 7;
}

static bool is_vector(const u8 *code, size_t size_bytes)
{
	return size_bytes > 1 && (*code == 0xc4 || *code == 0xc5 || *code == 0x62);
}

/* Those of shadow stacks, protection keys and the like: 0f 01, 0f 1e and 0f ae, with any prefix. */
static bool recent_decode(const u8 *code, size_t size_bytes, struct instruction *out)
{
	struct cursor at = cursor_over(code, size_bytes);
	u8 byte = cursor_byte(&at);
	s32 displacement;

	while (byte == 0xf3 || byte == 0xf2 || byte == 0x66 || (byte & 0xf0) == 0x40)
		byte = cursor_byte(&at);
	u8 opcode = cursor_byte(&at);

	operand_skip(&at, &displacement);
	out->size_bytes = (u8)(size_bytes - cursor_left(&at));
	out->probing = PROBING_AFTER;
	return !at.failed && byte == 0x0f && (opcode == 0x01 || opcode == 0x1e || opcode == 0xae);
}

static void reference_find(const cs_insn *decoded, struct instruction *out)
{
	const cs_x86 *x86 = &decoded->detail->x86;

	for (const cs_x86_op *operand = x86->operands; operand < x86->operands + x86->op_count;
	     operand++) {
		if (operand->type == X86_OP_IMM && decoded->id == X86_INS_MOV && !out->reference)
			out->reference = (u64)operand->imm;
		if (operand->type != X86_OP_MEM || operand->mem.segment ||
		    (operand->mem.base && operand->mem.base != X86_REG_RIP))
			continue;
		out->reference = (u64)operand->mem.disp +
				 (operand->mem.base ? out->address + decoded->size : 0);
		out->read_bytes = decoded->id == X86_INS_LEA ? 0 : operand->size;
	}
}

static enum flow jump_flow(const struct decoder *decoder, struct instruction *out)
{
	const cs_x86 *x86 = &decoder->decoded->detail->x86;
	const cs_x86_op *operand = x86->operands;

	if (operand->type == X86_OP_IMM)
		return FLOW_JUMP;
	if (*decoder->decoded->bytes == PREFIX_NOTRACK ||
	    (operand->type == X86_OP_REG && operand->reg == decoder->summed))
		return FLOW_JUMP_BY_TABLE;
	if (operand->type == X86_OP_REG) {
		out->computed = (struct jump_target){ register_number(operand->reg), NO_REGISTER };
		return FLOW_JUMP_COMPUTED;
	}
	if (operand->mem.segment || operand->mem.base == X86_REG_RIP)
		return FLOW_JUMP_BY_SLOT;
	out->computed = (struct jump_target){ .base = register_number(operand->mem.base),
					      .index = register_number(operand->mem.index),
					      .scale = (u8)operand->mem.scale,
					      .in_memory = true,
					      .displacement = (s32)operand->mem.disp };
	return FLOW_JUMP_COMPUTED;
}

static enum flow flow_of(const struct decoder *decoder, struct instruction *out)
{
	const cs_insn *decoded = decoder->decoded;

	switch (decoded->id) {
	case X86_INS_RET:
		return FLOW_RETURN;
	case X86_INS_CALL:
		return FLOW_CALL;
	case X86_INS_JMP:
		return jump_flow(decoder, out);
	case X86_INS_HLT:
	case X86_INS_INT3:
	case X86_INS_UD0:
	case X86_INS_UD2:
	case X86_INS_UD2B:
	case X86_INS_LJMP:
	case X86_INS_RETF:
	case X86_INS_RETFQ:
		return FLOW_TRAP;
	default:
		return cs_insn_group(decoder->handle, decoded, X86_GRP_BRANCH_RELATIVE)
			       ? FLOW_BRANCH
			       : FLOW_NEXT;
	}
}

static bool moves_stack(const struct decoder *decoder)
{
	cs_regs read, written;
	u8 read_count, written_count;

	if (cs_regs_access(decoder->handle, decoder->decoded, read, &read_count, written,
			   &written_count))
		return true;
	for (u8 i = 0; i < written_count; i++)
		if (written[i] == X86_REG_RSP || written[i] == X86_REG_ESP)
			return true;
	return false;
}

static enum probing probing_of(const struct decoder *decoder, const struct instruction *instruction)
{
	const cs_insn *decoded = decoder->decoded;
	const u8 *prefixes = decoded->detail->x86.prefix;
	/* The kernel refuses most prefixes, and from 6.18 turns a probed long nop into a system
	 * call. */
	bool awkward =
		prefixes[0] == X86_PREFIX_LOCK ||
		(prefixes[1] && prefixes[1] != X86_PREFIX_FS && prefixes[1] != X86_PREFIX_GS) ||
		decoded->id == X86_INS_NOP || decoded->id == X86_INS_ENDBR64 ||
		decoded->id == X86_INS_ENDBR32;

	/* These would run with the trap flag set and at another address, and could tell. */
	if (instruction->flow == FLOW_TRAP ||
	    cs_insn_group(decoder->handle, decoded, X86_GRP_INT) || decoded->id == X86_INS_PUSHFQ ||
	    decoded->id == X86_INS_PUSHFD || decoded->id == X86_INS_XBEGIN)
		return PROBING_UNSAFE;
	if (!awkward)
		return PROBING_SAFE;
	return instruction->flow == FLOW_NEXT && !moves_stack(decoder) ? PROBING_AFTER
								       : PROBING_UNSAFE;
}

bool x86_decode(struct decoder *decoder, const u8 *code, size_t size_bytes, struct instruction *out)
{
	cs_insn *decoded = decoder->decoded;
	const cs_x86 *x86 = &decoded->detail->x86;
	const u8 *rest = code;
	size_t rest_bytes = size_bytes;
	u64 address = out->address;

	if (is_vector(code, size_bytes))
		return vector_decode(code, size_bytes, out);
	if (!cs_disasm_iter(decoder->handle, &rest, &rest_bytes, &address, decoded))
		return recent_decode(code, size_bytes, out);
	out->size_bytes = (u8)decoded->size;
	out->flow = flow_of(decoder, out);
	out->probing = probing_of(decoder, out);
	out->is_padding = decoded->id == X86_INS_NOP || decoded->id == X86_INS_INT3;
	out->is_implausible = decoded->size == 2 && !code[0] && !code[1];
	if (out->flow != FLOW_NEXT && out->flow != FLOW_RETURN && x86->op_count &&
	    x86->operands->type == X86_OP_IMM)
		out->target = (u64)x86->operands->imm;
	reference_find(decoded, out);
	decoder->summed = decoded->id == X86_INS_ADD && x86->operands[0].type == X86_OP_REG &&
					  x86->operands[1].type == X86_OP_REG
				  ? x86->operands->reg
				  : 0;
	return true;
}
