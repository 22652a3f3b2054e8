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
#define COOKIE_BACKEND_SHIFT 43
#define COOKIE_BACKEND(cookie) ((cookie) >> COOKIE_BACKEND_SHIFT & 3)

/*
 * The probes are templates: the recorder loads copies of their instructions, with another type of
 * program and with these constants replaced. See record/sources/calls/templates.c.
 */
#define PLACEHOLDER_VALUE 0xeb726563706c6163ULL
#define PLACEHOLDER_RESULT_MASK (PLACEHOLDER_VALUE + 1) /* these two follow from a cookie */
#define PLACEHOLDER_RESULT_SIGN (PLACEHOLDER_VALUE + 2)
#define PLACEHOLDER_WORD_TYPE \
	(PLACEHOLDER_VALUE + 3) /* of a struct that starts with a u64, or 0 \
				 */
#define PLACEHOLDER_RETURN_OFFSET (PLACEHOLDER_VALUE + 4) /* from the end of fentry's arguments */
#define PLACEHOLDER_IS_RETURN 0x6b726563 /* these two are in place of a helper's number */
#define PLACEHOLDER_CAST (PLACEHOLDER_IS_RETURN + 1)

/* The value for the template that serves all kinds of kprobe. */
enum probe_mode {
	MODE_EXIT = 1,
	MODE_SESSION = 2, /* one program for entry and exit */
	MODE_BY_ADDRESS = 4, /* the cookie is in `calls_shared` */
	MODE_WIDE = 8, /* it serves only the trees of the wide stage, */
	MODE_NARROW = 16, /* or only the others */
};

/*
 * The kernel finds a multi-link's cookie by binary search, whose cost depends on the function and
 * would spoil the calibration. This table has open addressing, and is mostly empty.
 */
#define COOKIE_TABLE_BITS 19 /* so large that collisions, which no trial measures, are rare */
#define COOKIE_TABLE_TRIES 16
#define COOKIE_TABLE_HOME(address) ((address)*0x9e3779b97f4a7c15ULL >> (64 - COOKIE_TABLE_BITS))

struct calls_shared {
	struct cookie_slot {
		u64 address, cookie;
	} slots[(1 << COOKIE_TABLE_BITS) + COOKIE_TABLE_TRIES];
	u8 fired[FUNCTION_MAX_ID + 1]; /* whether each has been recorded beneath a root */
};

/*
 * A generation is an epoch and a stage. The recorder sets each CPU's epoch: to 0 while the probes
 * are to record nothing, and otherwise to a new number for each burst, since the calls left open by
 * the last one will never be seen to exit. A tree keeps the generation in which it was opened.
 */
#define GENERATION(epoch, stage) ((epoch) << 2 | (stage))
#define GENERATION_EPOCH(generation) ((generation) >> 2)
#define GENERATION_STAGE(generation) ((generation)&3)

enum probing_stage {
	STAGE_NARROW,
	STAGE_WIDE,
	STAGE_HANDOVER, /* new trees use the narrow probes, while wide ones go on */
	STAGE_OUTLIVED, /* of a tree that still has frames from the wide probes, which are gone */
};

#define CALL_STACK_DEPTH 64
#define BENEATH_ROOT_MASK 127

struct call_frame {
	u16 function;
	u8 depth; /* in the recorded tree, of the calls that it makes */
	u8 beneath_root : 7;
	u8 silent : 1; /* it is followed, but not recorded */
	u32 sp; /* the low half, at its entry; see bpf/sources/user_calls.bpf.c */
};

#define FRAME_IS_USER(frame) ((frame)->sp & 1)

/* The open calls of one task, or of one interrupt context of a CPU. */
struct call_stack {
	u32 count; /* kernel calls may exceed CALL_STACK_DEPTH, and are then taken on trust */
	u32 generation;
	u64 root_sp; /* of a kernel root whose exit is not certain to come, or 0 */
	u64 recorder_ns; /* its CPU's count when the task was last preempted */
	u32 owed_ns; /* the cost of silent frames, not yet reported */
	u16 preempted_on; /* that CPU, plus one; 0 once the task runs again */
	u8 muted; /* this tree is left out whole */
	u8 type_offset; /* from call_enter to the type of its events */
	u8 serial; /* of its last event */
	u8 wide_count; /* in STAGE_OUTLIVED, the frames that date from the wide stage */
	u8 goes_on; /* its last user function has just passed a SITE_GOES_ON */
	struct call_frame
		frames[CALL_STACK_DEPTH + 1]; /* the last only spares the verifier a check */
	u32 returns[CALL_STACK_DEPTH + 1]; /* the low half of each frame's return address */
};

#define EVERY_COUNTERS 64

/* Why the probes record nothing on a CPU for now. */
enum pause {
	PAUSED_NOT,
	PAUSED_BY_SWITCH, /* our own program for context switches runs, and calls probed functions
			   */
	PAUSED_BY_GUARD, /* see bpf/lib/guards.h */
};

enum trial_state {
	TRIAL_OFF,
	TRIAL_RECORDED,
	TRIAL_SILENT,
};

/* From the calibration: the cost of a call that is ignored, of a silent one, and of one event. */
struct probe_costs {
	u32 idle_ns, silent_ns, event_ns;
};

/* For each CPU. */
struct cpu_calls {
	u32 generation;
	u8 paused; /* enum pause */
	u64 interrupt_trees; /* how many have been opened outside CONTEXT_TASK */
	u64 hits; /* entries of probed functions, recorded or not */
	u64 recorder_ns, recorder_since_ns; /* how long the recorder's own threads have run here */
	u32 roots_seen[EVERY_COUNTERS];
	struct call_stack stacks[CONTEXT_COUNT];
	struct probe_costs costs[BACKEND_COUNT];
	u32 interrupts_owe_ns[2]; /* for ignored calls; by whether they were in a hard interrupt */
};

struct calls_settings {
	u32 max_depth, one_in;
	/* What return probes put in place of the return address: kretprobes, and fprobes from 6.14.
	 */
	u64 return_trampolines[2];
	u32 has_goroutines, takes_stacks, takes_arguments, may_start_wide;
};

/* What a probed instruction of a user's program does. One can do several things, in this order. */
enum site_role {
	SITE_ENTRY = 1,
	SITE_GOES_ON = 2, /* it jumps to a probed entry, as a loop or a tail call does */
	SITE_RETURN = 4,
	SITE_JUMP_OUT = 8, /* it leaves for code that is not probed */
	SITE_JUMP_MAYBE_OUT = 16, /* the same, unless its target lies between `from` and `to` */
	SITE_IN_GO = 32,
};

#define NO_REGISTER 0xff

/* Where an indirect jump goes. Registers are numbered as in struct pt_regs. */
struct jump_target {
	u8 base, index; /* or NO_REGISTER */
	u8 scale;
	u8 in_memory; /* the sum is where the target is stored */
	s32 displacement;
	s32 from, to; /* counted from the jump */
};

/* A uprobe's cookie is the index of one of these. */
struct user_site {
	u64 cookie; /* of the function whose entry it is */
	u32 roles;
	struct jump_target target;
};

static inline __attribute__((always_inline)) _Bool
call_stack_is_current(const struct call_stack *stack, const struct cpu_calls *cpu)
{
	return !GENERATION_EPOCH(stack->generation ^ cpu->generation);
}

/* Whether switches and interrupts are now part of a measured call. */
static inline __attribute__((always_inline)) _Bool
call_stack_is_recorded(const struct call_stack *stack, const struct cpu_calls *cpu)
{
	return stack->count && !stack->muted && !stack->type_offset &&
	       call_stack_is_current(stack, cpu);
}
