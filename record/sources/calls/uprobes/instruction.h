// SPDX-License-Identifier: GPL-2.0-or-later
/* What the search for a function's exits needs to know of an instruction. Capstone decodes it. */
#pragma once

#include <capstone/capstone.h>

#include "bpf/wire/calls.h"

#define INSTRUCTION_MAX_BYTES 15
#define ARM64_REGISTERS 31

enum flow {
	FLOW_NEXT,
	FLOW_CALL, /* `target` is 0 for an indirect one */
	FLOW_BRANCH, /* to `target`, or to the next */
	FLOW_JUMP,
	FLOW_JUMP_BY_TABLE, /* as compilers make for a switch */
	FLOW_JUMP_BY_SLOT, /* to an address that the linker stored: another function */
	FLOW_JUMP_COMPUTED, /* either of those, as `computed` will show */
	FLOW_RETURN,
	FLOW_TRAP,
};

/* Whether a uprobe may go on it. The kernel emulates the instruction, or single-steps a copy. */
enum probing {
	PROBING_SAFE,
	PROBING_AFTER, /* not here, but the next instruction finds the stack just as this one does
			*/
	PROBING_UNSAFE,
};

struct instruction {
	u64 address, target;
	u64 reference; /* an address that it takes or reads, or 0 */
	struct jump_target computed;
	enum flow flow;
	enum probing probing;
	u8 size_bytes;
	u8 read_bytes; /* at `reference`; 0 if it only takes the address */
	bool is_padding;
	bool is_implausible; /* no compiler would write it, so these bytes may well be data */
};

/* Instructions are decoded in order where that is possible, since some pairs form one idiom. */
struct decoder {
	csh handle;
	cs_insn *decoded;
	bool (*decode)(struct decoder *decoder, const u8 *code, size_t size_bytes,
		       struct instruction *out);
	unsigned summed; /* the register to which the last instruction added another, or 0 */
	u64 pages[ARM64_REGISTERS]; /* what `adrp` last put into each */
};

/* Each fills in @out, which has its address and zeros. False if the bytes are no instruction. */
bool x86_decode(struct decoder *decoder, const u8 *code, size_t size_bytes,
		struct instruction *out);
bool arm64_decode(struct decoder *decoder, const u8 *code, size_t size_bytes,
		  struct instruction *out);
