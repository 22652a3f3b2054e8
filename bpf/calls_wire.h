// SPDX-License-Identifier: GPL-2.0-or-later
/* What the call probes and the recorder share. */
#pragma once

#include "model/events.h"

/* A probe's cookie: its id, the id of the function that it is a part of, and these. */
#define COOKIE_ID(cookie) ((u16)(cookie))
#define COOKIE_WHOLE(cookie) ((u16)((cookie) >> 16))
#define COOKIE_RESULT_SHIFT(cookie) ((cookie) >> 32 & 63) /* 64 less the result's width */
#define COOKIE_SIGNED (1ULL << 38)
#define COOKIE_VOID (1ULL << 39)
#define COOKIE_RESULT_MASK(cookie) \
	((((cookie) / COOKIE_VOID & 1) - 1) >> COOKIE_RESULT_SHIFT(cookie))
#define COOKIE_RESULT_SIGN(cookie) \
	(((cookie) / COOKIE_SIGNED & 1) << 63 >> COOKIE_RESULT_SHIFT(cookie))
#define COOKIE_ROOT (1ULL << 40)
#define COOKIE_USER (1ULL << 41)
#define COOKIE_TRIAL (1ULL << 42) /* it is there only to be calibrated */

/*
 * The probes are templates: the recorder loads copies of their instructions, with another type of
 * program and with these constants replaced. See record/calls/templates.c.
 */
#define PLACEHOLDER_VALUE 0xeb726563706c6163ULL
#define PLACEHOLDER_RESULT_MASK (PLACEHOLDER_VALUE + 1) /* these two follow from a cookie */
#define PLACEHOLDER_RESULT_SIGN (PLACEHOLDER_VALUE + 2)
#define PLACEHOLDER_IS_RETURN 0x6b726563 /* in place of a helper's number */

/* The value for the template that serves all kinds of kprobe. */
enum probe_mode {
	MODE_EXIT = 1,
	MODE_SESSION = 2, /* one program for entry and exit */
	MODE_BY_ADDRESS = 4, /* the cookie is in `calls_cookies` */
	MODE_USER = 8,
};

/*
 * The kernel finds a multi-link's cookie by binary search, whose cost depends on the function and
 * would spoil the calibration. This table has open addressing, and is mostly empty.
 */
#define COOKIE_TABLE_BITS 17
#define COOKIE_TABLE_TRIES 16
#define COOKIE_TABLE_HOME(address) ((address)*0x9e3779b97f4a7c15ULL >> (64 - COOKIE_TABLE_BITS))

struct cookie_table {
	struct cookie_slot {
		u64 address, cookie;
	} slots[(1 << COOKIE_TABLE_BITS) + COOKIE_TABLE_TRIES];
};

/* As many as the kernel keeps return probes for in a user stack. */
#define CALL_STACK_DEPTH 64
#define BENEATH_ROOT_MASK 127

struct call_frame {
	u16 function;
	u8 depth; /* in the recorded tree, of the calls that it makes */
	u8 beneath_root : 7;
	u8 silent : 1; /* it is followed, but not recorded */
	u32 user_sp; /* its low half, at the entry of a user function; 0 for a kernel function */
};

/* The open calls of one task, or of one interrupt context of a CPU. */
struct call_stack {
	u32 count; /* kernel calls may exceed CALL_STACK_DEPTH, and are then taken on trust */
	u32 generation;
	u64 root_sp; /* of a kernel root whose exit is not certain to come, or 0 */
	u64 recorder_ns; /* its CPU's count when the task was last preempted */
	u16 preempted_on; /* that CPU, plus one; 0 once the task runs again */
	u8 muted; /* this tree is left out whole */
	u8 type_offset; /* from call_enter to the type of its events */
	struct call_frame
		frames[CALL_STACK_DEPTH + 1]; /* the last only spares the verifier a check */
};

#define FIRED_IDS 4096
#define EVERY_COUNTERS 64

/* For each CPU. */
struct cpu_calls {
	/*
	 * The recorder sets this: to 0 while the probes are to record nothing, and otherwise to a
	 * new number for each burst, since the calls left open by the last one will never be seen
	 * to exit.
	 */
	u32 generation;
	u8 switching; /* our own program for context switches runs, and calls probed functions */
	u8 interrupt_open[CONTEXT_COUNT];
	u64 hits; /* entries of probed functions, recorded or not */
	u64 recorder_ns, recorder_since_ns; /* how long the recorder's own threads have run here */
	u32 roots_seen[EVERY_COUNTERS];
	struct call_stack stacks[CONTEXT_COUNT];
	u8 fired[FIRED_IDS];
};

struct calls_settings {
	u32 max_depth, one_in;
	u64 return_trampoline; /* what a return probe puts in place of the return address, or 0 */
};

/* Whether switches and interrupts are now part of a measured call. */
static inline __attribute__((always_inline)) _Bool
call_stack_is_recorded(const struct call_stack *stack, const struct cpu_calls *cpu)
{
	return stack->count && !stack->muted && !stack->type_offset &&
	       stack->generation == cpu->generation;
}
