// SPDX-License-Identifier: GPL-2.0-or-later
/* What the recorder tells the programs that read arguments: of tracepoints, USDT probes and calls.
 */
#pragma once

#include "model/events.h"

#define FETCHES_MAX 24
#define FETCHES_ROOM 32 /* a power of two, so that a mask satisfies the verifier */
#define FETCH_MAX_LOADS 8
#define FETCH_MAX_PATHS 3
#define FETCH_STRING_BYTES 4096
#define NO_PLACE 0xffff

/* What is made of a value. All but the first take it as an address, and give a text. */
enum fetch_form {
	FETCH_NUMBER,
	FETCH_STRING,
	FETCH_COUNTED, /* a string whose length is at `other_place`; without that, a pointer and a
			  length */
	FETCH_SOCKET, /* struct sock */
	FETCH_ADDRESS, /* struct sockaddr */
	FETCH_FILE, /* this and the rest are in a plan's `paths` */
	FETCH_PATH,
	FETCH_DENTRY,
};

/*
 * How to get one value. It starts as the word at `place` in the program's context, plus that at
 * `other_place` times `scale`. Each load adds an offset and reads a word; the next offset is added
 * at the end. Two shifts then leave the bits that are wanted.
 */
struct fetch {
	u16 place, other_place;
	u16 string_bytes;
	u8 scale, loads;
	u8 word_bytes, last_bytes; /* what a load reads; and the last one */
	u8 shift_left, shift_right, is_signed;
	u8 form;
	u8 user_only; /* a program's own pointers never lead into the kernel */
	s64 offsets[FETCH_MAX_LOADS + 1];
};

/* In a record, the event is followed by a cell for each fetch, then by `copied_bytes` and texts. */
struct fetch_plan {
	u32 count, text_bytes;
	u8 paths[FETCH_MAX_PATHS]; /* the index of each such fetch, plus one */
	struct fetch fetches[FETCHES_ROOM];
};

/* The kernel's own fields take this much of a tracepoint's record, and are not copied. */
#define TRACE_HEADER_BYTES 8
#define TRACE_MAX_BYTES 8192

enum hit_origin {
	HIT_TRACEPOINT,
	HIT_USDT,
	HIT_SAMPLE,
};

/* A program's cookie is the index of one of these. */
struct hit_plan {
	u32 probe;
	u16 fixed_bytes; /* of a tracepoint's record */
	u16 last_dynamic; /* the offset of the field that locates its end, or 0 */
	u16 dynamic_base; /* what that field counts from */
	u8 takes_stack, keeps_recorder;
	struct fetch_plan arguments;
};

/* In place of a tracepoint's record. */
struct sample_values {
	u64 period, address;
};

#define ARGUMENTS_KEY(function, by_fentry) ((u32)(function) << 1 | (by_fentry))
