// SPDX-License-Identifier: GPL-2.0-or-later
/* What the recorder tells the source `syscalls`, and what that keeps for each task. */
#pragma once

#include "model/events.h"

/* What an argument points to. A length, or its address, is the argument after it. */
enum syscall_text {
	TEXT_STRING = 1,
	TEXT_STRINGS,
	TEXT_TIMESPEC,
	TEXT_TIMESPEC64, /* even in a 32-bit ABI */
	TEXT_TIMEVAL,
	TEXT_ADDRESS,
	TEXT_OPTION,
	TEXT_MESSAGE, /* the address in a struct msghdr */
	/* These are read once the call has succeeded. */
	TEXT_ADDRESS_OUT,
	TEXT_OPTION_OUT,
	TEXT_MESSAGE_OUT,
};

/* One for each id, and a last one for all ids beyond. */
struct syscall_plan {
	u8 selected;
	u8 argument_count;
	u8 texts[SYSCALL_MAX_TEXTS]; /* enum syscall_text, or 0 */
	u8 text_arguments[SYSCALL_MAX_TEXTS];
	u8 descriptors; /* a bit for each argument that is one */
	u8 returns_descriptor;
	u8 is_futex; /* only some of its operations take a time */
	u8 replaces_memory; /* as a successful exec does */
};

struct syscall_plans {
	struct syscall_plan plans[SYSCALL_IDS + 1];
};

enum syscall_phase {
	PHASE_NONE,
	PHASE_OPEN, /* its entry is recorded */
	PHASE_UNREAD, /* the same, but for some texts */
	PHASE_OUTSIDE, /* the task entered it outside the scope */
};

struct task_syscall {
	u16 phase;
	u16 plan;
	u8 recorded; /* counts the entries */
	u8 doubts; /* the task's, at the entry */
	u8 used_slots, next_slot; /* a bit for each that this call needs; the next to give up */
	u8 word_bytes;
	u8 misses; /* descriptors that no slot had, since one had */
	u8 is_alone; /* the last `descriptors` came straight from here, with only the first slot */
	u32 room_bytes; /* for what the call writes */
	u64 unread[SYSCALL_MAX_TEXTS]; /* the texts' addresses, or 0 */
	u64 length; /* of the one that has any, or where that will be */
	struct described {
		u32 fd; /* plus one */
		u32 identity;
	} described[DESCRIPTOR_SLOTS];
};
