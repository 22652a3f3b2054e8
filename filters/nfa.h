// SPDX-License-Identifier: GPL-2.0-or-later
/* A pattern as Thompson's program. Offsets are relative, so a part can be moved or copied. */
#pragma once

#include "filters/pattern.h"

enum nfa_opcode {
	NFA_BYTE, /* take one of `bytes` */
	NFA_FORK, /* go both to the next instruction and by `offset` */
	NFA_JUMP,
	NFA_AT_START,
	NFA_AT_END,
};

struct byte_set {
	uint64_t bits[4];
};

struct nfa_instruction {
	enum nfa_opcode opcode;
	int32_t offset;
	struct byte_set bytes;
};

/* It matches a text if it can run past its last instruction just as the text ends. */
struct nfa {
	VEC_MEMBERS(struct nfa_instruction);
};

static inline bool byte_set_has(const struct byte_set *set, uint8_t byte)
{
	return set->bits[byte / 64] >> byte % 64 & 1;
}

bool nfa_build(struct nfa *nfa, const struct source_range *texts, size_t count,
	       enum pattern_syntax syntax, size_t most_instructions, struct error *err);
