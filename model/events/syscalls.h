// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `syscalls`. A call's events are as small as its arguments allow. */
#pragma once

#define SYSCALL_MAX_ARGUMENTS 6
#define SYSCALL_MAX_TEXTS 3

/* The field `call`: a number, in the machine's own ABI or in its 32-bit one. */
#define SYSCALL_ID(number, is_32_bit) ((u64)(u32)(number) << 1 | (is_32_bit))
#define SYSCALL_NUMBER(id) ((s32)((id) >> 1))
#define SYSCALL_IS_32_BIT(id) ((id)&1)
/* Calls from this id on have no layout. */
#define SYSCALL_IDS 2048

/*
 * Comes before a call's first use. `arguments` is "NAME:FORMAT ...", or absent if they are not
 * known; `result` is a format too. spec/events.md lists the formats.
 */
#define FIELDS_SYSCALL_LAYOUT(FIELD) \
	FIELD(UINT, call, PUBLIC) \
	FIELD(TEXT, name, PUBLIC) \
	FIELD(TEXT, abi, PUBLIC) \
	FIELD(TEXT, arguments, PUBLIC) \
	FIELD(TEXT, result, PUBLIC)

/* An entry and its exit have the same `serial`, which counts the thread's calls. */
#define FIELDS_SYSCALL_ENTER(FIELD) FIELD(UINT, call, PUBLIC) FIELD_SERIAL(FIELD)

/* Signed, because -1 and AT_FDCWD are common. Those that the call lacks are 0. */
#define FIELDS_SYSCALL_ARGS(FIELD) \
	FIELDS_SYSCALL_ENTER(FIELD) \
	FIELD(SINT, arg0, PRIVATE) \
	FIELD(SINT, arg1, PRIVATE) \
	FIELD(SINT, arg2, PRIVATE) \
	FIELD(SINT, arg3, PRIVATE) \
	FIELD(SINT, arg4, PRIVATE) \
	FIELD(SINT, arg5, PRIVATE)

/* What the arguments point to, in order, where their format has a text. One may be absent. */
#define FIELDS_SYSCALL_STRINGS(FIELD) \
	FIELD(TEXT, text0, PRIVATE) FIELD(TEXT, text1, PRIVATE) FIELD(TEXT, text2, PRIVATE)

enum syscall_flag {
	SYSCALL_UNDER_WAY = 1, /* it began before the capture, or before the task was in scope */
	SYSCALL_ARGS_UNKNOWN = 2,
};

#define FIELDS_SYSCALL_FULL(FIELD) \
	FIELDS_SYSCALL_ARGS(FIELD) FIELDS_SYSCALL_STRINGS(FIELD) FIELD(UINT, flags, PUBLIC)

#define FIELDS_SYSCALL_EXIT(FIELD) FIELD(SINT, ret, PRIVATE) FIELD_SERIAL(FIELD)

/*
 * What some of the thread's descriptors stand for: at least those of the call that follows, and at
 * its exit the one that it returns. A slot has the descriptor plus one, or 0 if it is empty.
 */
#define DESCRIPTOR_SLOTS 6
#define FIELDS_SLOT(FIELD, slot) FIELD(UINT, fd##slot, PRIVATE) FIELD(TEXT, file##slot, PRIVATE)
#define FIELDS_SLOTS(FIELD, a, b, c) \
	FIELDS_SLOT(FIELD, a) FIELDS_SLOT(FIELD, b) FIELDS_SLOT(FIELD, c)
#define FIELDS_DESCRIPTORS(FIELD) FIELDS_SLOTS(FIELD, 0, 1, 2) FIELDS_SLOTS(FIELD, 3, 4, 5)

/* Only in the rings: a change to one slot. With this added to it, the others become empty. */
#define SLOT_ALONE 8
#define FIELDS_DESCRIPTOR(FIELD) FIELD(UINT, slot, PUBLIC) FIELDS_SLOT(FIELD, )

/* `syscall_strings` comes just before an exit, with those that the entry could not read. */
#define EVENTS_SYSCALLS(EVENT) \
	EVENT(syscall_layout, FIELDS_SYSCALL_LAYOUT, SETS(syscall_layout, 1)) \
	EVENT(syscall_enter, FIELDS_SYSCALL_ENTER, SETS(syscall, PER_TASK)) \
	EVENT(syscall_enter_args, FIELDS_SYSCALL_ARGS, SETS(syscall, PER_TASK)) \
	EVENT(syscall_enter_full, FIELDS_SYSCALL_FULL, SETS(syscall, PER_TASK)) \
	EVENT(descriptors, FIELDS_DESCRIPTORS, SETS(descriptors, PER_TASK)) \
	EVENT(descriptor, FIELDS_DESCRIPTOR, STATELESS) \
	EVENT(syscall_strings, FIELDS_SYSCALL_STRINGS, STATELESS) \
	EVENT(syscall_exit, FIELDS_SYSCALL_EXIT, ENDS(syscall, PER_TASK))
