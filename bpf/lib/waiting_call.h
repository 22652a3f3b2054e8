// SPDX-License-Identifier: GPL-2.0-or-later
/* The system calls that wait for a lock or end a wait, from a thread's registers. */
#pragma once

#include "bpf/lib/user_stack.h"

#define FUTEX_WAIT_BITSET 9
#define FUTEX_PRIVATE 0x80

struct waiting_call {
	enum {
		CALL_OTHER,
		CALL_FUTEX,
		CALL_FLOCK,
		CALL_FCNTL,
		CALL_SEMOP,
	} which;
	u64 subject; /* an address, a descriptor or an id */
	u32 command, value;
};

#define SYSCALL_FUTEX_WAIT 455

#ifdef __TARGET_ARCH_arm64
#define SYSCALL_FUTEX 98
#define SYSCALL_FLOCK 32
#define SYSCALL_FCNTL 25
#define SYSCALL_SEMOP 193
#define SYSCALL_SEMTIMEDOP 192
#define SYSCALL_TRANSFERS(n) \
	(((n) >= 63 && (n) <= 66) || (n) == 71 || (n) == 206 || (n) == 207 || (n) == 211 || \
	 (n) == 212)

struct pt_regs___futex {
	u64 orig_x0;
	s32 syscallno;
} CORE;

#define CALL_NUMBER(registers) (((const struct pt_regs___futex *)(registers))->syscallno)
#define CALL_FIRST(registers) (((const struct pt_regs___futex *)(registers))->orig_x0)
#define CALL_SECOND(registers) ((registers)->regs[1])
#define CALL_THIRD(registers) ((registers)->regs[2])
#define CALL_FOURTH(registers) ((registers)->regs[3])
#define NARROW_FIRST CALL_FIRST
#define NARROW_SECOND CALL_SECOND
#else
#define SYSCALL_FUTEX 202
#define SYSCALL_FLOCK 73
#define SYSCALL_FCNTL 72
#define SYSCALL_SEMOP 65
#define SYSCALL_SEMTIMEDOP 220
#define SYSCALL_TRANSFERS(n) \
	((n) <= 1 || (n) == 19 || (n) == 20 || (n) == 40 || ((n) >= 44 && (n) <= 47))

#define CALL_NUMBER(registers) ((registers)->orig_ax)
#define CALL_FIRST(registers) ((registers)->di)
#define CALL_SECOND(registers) ((registers)->si)
#define CALL_THIRD(registers) ((registers)->dx)
#define CALL_FOURTH(registers) ((registers)->r10)
#define NARROW_FIRST(registers) ((registers)->bx)
#define NARROW_SECOND(registers) ((registers)->cx)
#endif

/* Of a 32-bit program's calls, it knows only futex() and futex_time64(). */
static __always_inline struct waiting_call waiting_call_of(const volatile struct pt_regs *registers)
{
	const u64 number = CALL_NUMBER(registers);
	struct waiting_call call = { CALL_OTHER, CALL_FIRST(registers), CALL_SECOND(registers),
				     CALL_THIRD(registers) };

	if (!REGS_ARE_64_BIT(registers))
		return (struct waiting_call){ number == 240 || number == 422 ? CALL_FUTEX
									     : CALL_OTHER,
					      (u32)NARROW_FIRST(registers),
					      NARROW_SECOND(registers), call.value };
	if (number == SYSCALL_FUTEX_WAIT)
		return (struct waiting_call){ CALL_FUTEX, call.subject,
					      FUTEX_WAIT_BITSET |
						      (CALL_FOURTH(registers) & FUTEX_PRIVATE),
					      call.command };
	if (number == SYSCALL_FUTEX)
		call.which = CALL_FUTEX;
	else if (number == SYSCALL_FLOCK)
		call.which = CALL_FLOCK;
	else if (number == SYSCALL_FCNTL)
		call.which = CALL_FCNTL;
	else if (number == SYSCALL_SEMOP || number == SYSCALL_SEMTIMEDOP)
		call.which = CALL_SEMOP;
	return call;
}

/* Whether it is in read(), write(), sendfile(), or one of their kin for vectors and sockets. */
static __always_inline bool thread_transfers(const struct pt_regs *registers)
{
	const u64 number = CALL_NUMBER(registers);

	return REGS_ARE_64_BIT(registers) && SYSCALL_TRANSFERS(number);
}
