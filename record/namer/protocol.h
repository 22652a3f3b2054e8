// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What krec and its namer say to each other, one message at a time on a socket. krec sends a task.
 * The namer may ask for things, each of which krec grants or refuses, and then it sends its answer.
 * A message may have several walks in a row. Its answer then has the items of the first few, or
 * all. The namer has no privileges, and krec believes nothing that it says beyond the names
 * themselves.
 */
#pragma once

#include "bpf/wire/user_copy.h"
#include "model/script_frames.h"

/* The argv[0] under which krec's own file is the namer, and the descriptors that it starts with. */
#define NAMER_NAME "krec-names"
#define NAMER_SOCKET_FD 3
#define NAMER_STATUS_FD 4

#define MESSAGE_MAX_BYTES 131072
#define TASK_MAX_MAPPINGS 64
#define ASKED_NAME_BYTES 256

/* Shared memory: what the namer is reading, so that krec knows what to blame if it dies or hangs.
 */
struct namer_status {
	volatile u32 binary, process; /* or 0 */
};

enum message_type {
	MESSAGE_WALK, /* struct task */
	MESSAGE_VARIABLE, /* struct task, with one address */
	MESSAGE_FORGET, /* struct forget, which has no answer */
	MESSAGE_ASK,
	MESSAGE_GRANT,
	MESSAGE_ANSWER, /* a u32, and then items */
};

enum mapping_kind {
	MAPPING_ANONYMOUS,
	MAPPING_FILE,
	MAPPING_VDSO,
	MAPPING_PROBES, /* where the kernel steps over user probes, and catches their returns */
	MAPPING_MOVED, /* anonymous, in the place of a file's code, which it may be a copy of */
};

struct told_mapping {
	u64 start, end, offset;
	u32 binary; /* never used again; 0 for anonymous memory */
	u8 kind;
	bool is_described; /* krec has had an ITEM_IMAGE for it */
	bool may_be_generated; /* JIT compilers map such a file twice */
};

/* It is followed by its mappings, addresses, script frames and copy. */
struct task {
	u32 type;
	u32 process; /* never used again, even after an exec */
	u64 time_ns;
	u64 unknown_registers;
	u32 mapping_count, address_count, script_count, copy_bytes;
	bool has_all_mappings;
	bool is_enrolled; /* krec has had an ITEM_LAYOUT for it */
	bool may_list; /* the thread may still be asleep */
};

struct forget {
	u32 type;
	u32 binary, process; /* or 0 */
};

/* All are about the process of the task at hand, which the status names. */
enum asked {
	ASK_MAPPING, /* at `address` */
	ASK_MAPPING_NAMED, /* of a file called `name` */
	ASK_IMAGE, /* the file that is mapped at `address` */
	ASK_DEBUG_FILE, /* its debug file with the build id `name` */
	ASK_LINKED_FILE, /* its debug file called `name`, in the place with this `number` */
	ASK_MEMORY,
	ASK_PERF_MAP,
	ASK_JIT_DUMP,
};

#define LINKED_FILE_PLACES 3

struct ask {
	u32 type, what;
	u64 address;
	u32 number;
	char name[ASKED_NAME_BYTES];
};

/* What a change to a file's contents changes. */
struct file_version {
	u64 size_bytes, modified_ns;
};

/* A file's descriptor comes with it. */
struct grant {
	u32 type;
	bool is_granted;
	struct told_mapping mapping;
	struct file_version version;
};

/* An item is its type and then its members: numbers as varints, and texts with their lengths. */
enum item_type {
	ITEM_IMAGE, /* address, enum image_state, build id; before that file's first ITEM_CODE */
	ITEM_CODE, /* address, enum code_flag, enum frame_pointer_use, its function's offset, count,
		      names */
	ITEM_GENERATED, /* address, name; or without a name, outside any mapping */
	ITEM_RUNTIME, /* line, source, name */
	ITEM_VARIABLE, /* whether it is a runtime's own lock, name */
	ITEM_NOTE, /* a sentence for the user */
	ITEM_LAYOUT, /* struct python_layout, as a text */
	ITEM_TRAIL, /* enum trail_flag, count, offsets in the copy; see struct unwind_trail */
	ITEM_END, /* enum end_flag */
};

enum image_state {
	IMAGE_UNREADABLE,
	IMAGE_READABLE,
	IMAGE_GENERATED,
};

enum code_flag {
	CODE_IS_ENTRY = 1,
};

enum trail_flag {
	TRAIL_READS_FRAME_POINTER = 1,
	TRAIL_READS_LINK = 2,
};

enum end_flag {
	END_IS_WHOLE = 1,
	END_LISTED = 2, /* it read the thread's state as that is now */
	END_KEEPS_PROCESS = 4, /* until it is told to forget that */
};
