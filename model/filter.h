// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A compiled filter, as the analyzer and the kernel both run it. A program is a graph of steps.
 * Each names its successors, which always have lower numbers, so a run ends after at most as many
 * steps as there are: at FILTER_REJECT or FILTER_ACCEPT.
 */
#pragma once

#include "model/kinds.h"

#define FILTER_REJECT 0
#define FILTER_ACCEPT 1
#define FILTER_FIRST_STEP 2

/* A step goes on to `absent` if a field or a result is absent, and otherwise to `yes` or `no`. */
enum filter_opcode {
	FILTER_FIELD_WITHIN, /* low <= field <= high */
	FILTER_MATCHES, /* the text `field` matches the step's pattern */
	FILTER_HAS, /* some frame of the stack `field` does */
	FILTER_SAME_TEXT, /* `field` equals field number `low` */

	/* These work on A, the number in `slot`, and B, that in the next one. */
	FILTER_WITHIN, /* low <= A <= high */
	FILTER_EQUAL, /* A == B */
	FILTER_LESS, /* A < B */
	FILTER_GREATER, /* A > B */

	/* These set A, and never go to `no`. */
	FILTER_LOAD, /* to `field` */
	FILTER_CONSTANT, /* to `low` */
	FILTER_ADD,
	FILTER_SUBTRACT,
	FILTER_MULTIPLY,
	FILTER_DIVIDE,
	FILTER_REMAINDER,
	FILTER_MASK,
};

struct filter_step {
	u32 opcode : 5, field : 16, slot : 11;
	u32 yes, no, absent;
	s64 low, high;
};

/* A pattern is a table of states. Nothing leads out of the first, and matching starts in the
 * second. */
#define PATTERN_DEAD 0
#define PATTERN_START 1

struct pattern_state {
	u16 next[256];
	u8 accepts;
};

/* The fields that the kernel can test are among the first 64, so that a set of them is a u64. */
#define FIELD_BIT(name) (1ULL << FIELD_##name)

#define FILTER_KERNEL_SLOTS 8
#define FILTER_MAX_PATTERNS 64
#define FILTER_MAX_CHOICES 16

/* The texts that the kernel runs patterns on. Any other is one of a list, matched beforehand. */
#define FILTER_SCANNED_FIELDS \
	(FIELD_BIT(comm) | FIELD_BIT(cgroup) | FIELD_BIT(device) | FIELD_BIT(partition))

struct filter_pattern {
	u16 field;
	u16 first_state; /* of a scanned field's pattern, among the states of all */
};

/* What the kernel needs besides the steps and the states. All zeros is no filter. */
struct filter_plan {
	u32 on;
	u32 explains_calls; /* a thread inside a measured call keeps its switches, whatever the
			       steps say */
	u32 longest_run; /* in steps */
	u32 entries[KIND_COUNT]; /* the first step for each kind */
	u32 pattern_count;
	struct filter_pattern patterns[FILTER_MAX_PATTERNS];
	/* For each of the field's choices, the set of patterns that it matches. */
	u64 op_matches[FILTER_MAX_CHOICES], state_matches[FILTER_MAX_CHOICES];
};

enum filter_outcome {
	FILTER_NO,
	FILTER_YES,
	FILTER_ABSENT,
};

#define FILTER_INLINE static inline __attribute__((always_inline))

FILTER_INLINE _Bool step_reads_field(const struct filter_step *step)
{
	return step->opcode <= FILTER_SAME_TEXT || step->opcode == FILTER_LOAD;
}

FILTER_INLINE enum filter_outcome filter_within(const struct filter_step *step, s64 value)
{
	return value >= step->low && value <= step->high ? FILTER_YES : FILTER_NO;
}

FILTER_INLINE u32 filter_successor(const struct filter_step *step, enum filter_outcome outcome)
{
	if (outcome == FILTER_ABSENT)
		return step->absent;
	return outcome == FILTER_YES ? step->yes : step->no;
}

/* BPF has neither signed division nor wide products, so these go by magnitudes. */
FILTER_INLINE enum filter_outcome filter_scale(enum filter_opcode opcode, s64 *a, s64 b)
{
	u64 left = *a < 0 ? -(u64)*a : (u64)*a, right = b < 0 ? -(u64)b : (u64)b, result;
	u64 negative = (u64)(opcode == FILTER_REMAINDER ? *a : *a ^ b) >> 63;
	u64 limit = (u64)__INT64_MAX__ + negative;

	if (opcode == FILTER_MULTIPLY) {
		if (right && left > limit / right)
			return FILTER_ABSENT;
		result = left * right;
	} else if (right) {
		result = opcode == FILTER_DIVIDE ? left / right : left % right;
	} else {
		return FILTER_ABSENT;
	}
	*a = (s64)(negative ? -result : result);
	return result <= limit ? FILTER_YES : FILTER_ABSENT;
}

/* Any step that reads no field. Overflow and division by zero give an absent result. */
FILTER_INLINE enum filter_outcome filter_calculate(const struct filter_step *step, s64 *a, s64 b)
{
	s64 old = *a;

	switch (step->opcode) {
	case FILTER_WITHIN:
		return filter_within(step, old);
	case FILTER_EQUAL:
		return old == b ? FILTER_YES : FILTER_NO;
	case FILTER_LESS:
		return old < b ? FILTER_YES : FILTER_NO;
	case FILTER_GREATER:
		return old > b ? FILTER_YES : FILTER_NO;
	case FILTER_CONSTANT:
		*a = step->low;
		return FILTER_YES;
	case FILTER_MASK:
		*a &= b;
		return FILTER_YES;
	case FILTER_ADD:
		*a = (s64)((u64)old + (u64)b);
		return ((old ^ *a) & (b ^ *a)) < 0 ? FILTER_ABSENT : FILTER_YES;
	case FILTER_SUBTRACT:
		*a = (s64)((u64)old - (u64)b);
		return ((old ^ b) & (old ^ *a)) < 0 ? FILTER_ABSENT : FILTER_YES;
	default:
		return filter_scale((enum filter_opcode)step->opcode, a, b);
	}
}
