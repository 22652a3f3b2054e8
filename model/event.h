// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What every event has in common. The same structs serve in the kernel's rings, in the recorder
 * and in the analyzer, so this folder includes nothing and every field is 64 bits wide.
 */
#pragma once

typedef __UINT8_TYPE__ u8;
typedef __UINT16_TYPE__ u16;
typedef __UINT32_TYPE__ u32;
typedef __UINT64_TYPE__ u64;
typedef __INT8_TYPE__ s8;
typedef __INT16_TYPE__ s16;
typedef __INT32_TYPE__ s32;
typedef __INT64_TYPE__ s64;

/* The CPU of an event that happened on none in particular. */
#define CPU_NONE 0xffff

struct event {
	union {
		u16 cpu;
		u16 words; /* in a ring, which implies the CPU: the record's size in 8-byte words */
	};
	u16 type; /* enum event_type */
	u32 task; /* the key of the task that it is about, or 0 */
	u64 time_ns; /* CLOCK_MONOTONIC */
};

/*
 * The field `serial` is the evidence that two events belong together: it counts something, modulo
 * 64, that both can see. It is from 64 to 127, so that 0 can mean a capture without it.
 */
#define SERIAL_MODULUS 64
#define SERIAL_OF(count) (((count) & (SERIAL_MODULUS - 1)) | SERIAL_MODULUS)

/* Whether the count has grown by @steps from one event to the other, as far as can be told. */
static inline _Bool serial_follows(u64 earlier, u64 later, u64 steps)
{
	return later == SERIAL_OF(earlier + steps) || !earlier || !later;
}

#define FIELD_SERIAL(FIELD) FIELD(UINT, serial, PUBLIC)

/* How a field is stored. The values are part of the file format. */
enum column_type {
	COLUMN_NONE = 0, /* never in a file; see format/event_types.h */
	COLUMN_UINT = 1,
	COLUMN_SINT = 2,
	COLUMN_TEXT = 3,
	COLUMN_STACK = 4,
};

#define COLUMN_PUBLIC 0
#define COLUMN_PRIVATE 1 /* may identify a machine, a person or a secret */

#define MEMBER_UINT u64
#define MEMBER_SINT s64
#ifdef __bpf__
/* In a ring these locate bytes later in the record; see bpf/wire/wire.h. */
#define MEMBER_TEXT u64
#define MEMBER_STACK u64
#else
/* Interned, and NULL when absent; see format/names.h. */
#define MEMBER_TEXT struct text *
#define MEMBER_STACK struct stack *
#endif

/*
 * A state event says what stays true: a task's name, a disk's geometry, a request in flight. The
 * writer repeats those that still hold at the start of each segment, so that it stands alone.
 * An event replaces, or ends, the one of the same subject and key. The key is the first N fields,
 * with the CPU under PER_CPU, or the task under PER_TASK; all state of a task ends with it.
 */
#define PER_TASK 8
#define PER_CPU 16
#define KEY_FIELDS(key) ((key) % PER_TASK)
#define STATELESS STATE_NONE, 0, 0
#define SETS(subject, key) STATE_SETS, #subject, key
#define ENDS(subject, key) STATE_ENDS, #subject, key
#define ENDS_TASK STATE_ENDS_TASK, 0, 0

/* The values are part of the file format. */
enum state_role {
	STATE_NONE,
	STATE_SETS,
	STATE_ENDS,
	STATE_ENDS_TASK,
	STATE_DESCRIBES, /* only in a file: STATE_SETS, of a subject that nothing ends */
};
