// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the BPF programs and the recorder share.
 *
 * Each CPU has a ring of its own in a memory-mapped array. Against the kernel's ring-buffer map,
 * that saves a spinlock and two helper calls on every event, and against batching it needs no
 * flush for a CPU that goes idle. A producer reserves space by advancing `head`, then reads the
 * clock, fills the record, and commits it by writing its first word, which the reader left zero.
 * Since the clock is read after the reservation, a reader that has caught up with `head` knows that
 * no earlier event can follow. A record that passes the ring's end runs on into spare room there.
 */
#pragma once

#include "bpf/wire/calls.h"
#include "bpf/wire/locks.h"
#include "model/events.h"
#include "model/sources.h"

#define RECORD_MAX_BYTES 0xfff8
/* More than a record needs, so that any 16-bit offset and size satisfy the verifier. */
#define RING_SPARE_BYTES (3 * 65536)
#define RING_HEADER_BYTES 8192

/* What the kernel can skip for preemption in this recording; see bpf/lib/guards.h. */
enum guarded {
	GUARDED_CALLS = 1,
	GUARDED_SYSCALLS = 2,
};

/* An interrupt handler that is running. */
struct open_handler {
	u8 recorded;
	u8 nested; /* how many others run inside it, as those of a chained controller do */
	u8 count; /* of those recorded so far */
};

enum checked_place {
	CHECKED_TASK,
	CHECKED_INTERRUPT,
	CHECKED_TRACEPOINT,
	CHECKED_PLACES,
};

#define CHECK_RAN (1ULL << 32)

/* The results of bpf/sources/checks.bpf.c. */
struct checks {
	u64 now_ns;
	u64 preempt_counts[CHECKED_PLACES]; /* with CHECK_RAN */
};

/* The last task that had a CPU for more than a moment; see bpf/lib/rivals.h. */
struct last_runner {
	u64 task; /* its address */
	u64 since_ns; /* for how long others have run since */
	u64 entered_ns; /* the running task's CPU time when it got the CPU */
	u32 key; /* 0 for the idle task */
};

/* What the programs keep for each CPU. */
struct cpu_state {
	u64 preempt_count_address;
	u64 serial; /* for keys that need no shared counter */
	struct contention spins[CONTEXT_COUNT];
	u64 copies_paid_ns; /* when the budget of bpf/lib/stack.h will have covered the copies so
			       far */
	u64 sampled_ns; /* the time of the last sample, or 0 if the CPU has been idle since */
	u64 hotplug_ns; /* when this CPU last took a step on its way online, or 0 */
	u32 guard_holders; /* see bpf/lib/guards.h */
	struct last_runner runner;
	u64 escapes; /* processes that were born to those of -p, and so are outside the scope */
	struct open_handler handlers[CONTEXT_COUNT];
};

struct ring {
	/* Written on the ring's CPU */
	u64 head;
	struct cpu_state cpu;
	u64 lost[LOSS_CAUSE_COUNT][SOURCE_COUNT];
	struct cpu_calls calls;
	struct checks checks; /* only in the first ring */
	/* Written by the reader */
	u64 limit __attribute__((aligned(128))); /* no record starts here or later */
	u64 busy_from; /* from here on, what can be left out whole should be */
	u64 copy_limit; /* from here on, no user stack is copied */
	u64 live;
	u32 guarded; /* enum guarded */
	u8 data[] __attribute__((aligned(4096)));
};

_Static_assert(sizeof(struct ring) == RING_HEADER_BYTES, "the records follow the header");

/*
 * In a ring, a text or stack field locates bytes in the same record. Zero is an absent value. A
 * text field may instead hold a kernel address, which becomes the name of its symbol.
 */
enum wire_form {
	WIRE_BYTES = 1,
	WIRE_STRING, /* up to a NUL */
	WIRE_PATH, /* NUL-terminated components, the last one first */
	WIRE_STACK,
	WIRE_LOCK, /* a struct wire_lock, which becomes a text */
	WIRE_UNREADABLE, /* it has no bytes: they were not in memory */
	WIRE_SOCKET, /* a struct wire_socket */
	WIRE_SOCKET_ADDRESS, /* a struct sockaddr */
	WIRE_PIPE, /* the number of its inode */
	WIRE_ANONYMOUS, /* the name of a file that is in no filesystem */
	WIRE_TIMESPEC, /* two signed numbers of equal size */
	WIRE_TIMEVAL,
	WIRE_INT,
	WIRE_STRINGS, /* each ends with a NUL */
	WIRE_OWN_END, /* a struct wire_socket, which becomes the address of this end */
	WIRE_OTHER_END, /* or that of its peer */
	WIRE_TITLE, /* words, with NULs between them */
	WIRE_CUT = 0x80, /* with any text: part of it is missing */
};

#define WIRE_CUT_MARK "[cut]"
#define WIRE_UNREADABLE_MARK "[unreadable]"

#define WIRE_FIELD(form, offset, size) ((u64)(form) << 32 | (u64)(size) << 16 | (offset))
#define WIRE_FORM(field) ((u8)((field) >> 32))
#define WIRE_OFFSET(field) ((u16)(field))
#define WIRE_SIZE(field) ((u16)((field) >> 16))
#define WIRE_IS_ADDRESS(field) ((s64)(field) < 0)

#define WIRE_STACK_DEPTH 127

enum wire_stack_flag {
	WIRE_STACK_SAMPLED = 1, /* its first frame is where the CPU was, not a return address */
	WIRE_STACK_KERNEL_CUT = 2,
	WIRE_STACK_USER_CUT = 4,
	WIRE_STACK_GUEST = 8,
	/* What follows the addresses; see bpf/wire/user_copy.h. */
	WIRE_STACK_WITH_COPY = 16,
	WIRE_STACK_WITH_SLEEP = 32,
	WIRE_STACK_IN_INTERRUPT = 64, /* what the interrupt happened to stop is left out */
};

struct wire_stack {
	u32 pid, tid;
	u16 kernel_count, user_count;
	u32 flags;
	u64 addresses[]; /* the kernel's, then the user's, leaf first */
};

/* Why a task is in or out of the scope. */
enum membership {
	MEMBER_COMMAND = 1, /* passes to threads and children */
	MEMBER_PROCESS = 2, /* this and the next two pass to threads */
	MEMBER_EXCLUDED = 4,
	MEMBER_RECORDER = 8,
	MEMBER_THREAD = 16,
	MEMBER_AWAITED = 32, /* it becomes MEMBER_COMMAND at its exec */
	MEMBER_NAMED = 64, /* its process has had a name that --comm matches, since its last exec */
};

/* The map `scope_ids` has this key, and an enum membership as its value. */
#define SCOPE_KEY(is_thread, id) ((u64)(is_thread) << 32 | (id))

#define SCOPE_MAX_CPUS 8192

/*
 * The globs of --comm, as one automaton. Each has a bit for its start, and one for each character
 * that it has matched so far.
 */
struct name_matcher {
	u64 starts, ends; /* no starts without --comm */
	u64 long_ends; /* of the first 15 characters of globs that have more */
	u64 stars; /* the bits that any character leaves set */
	u64 steps[256]; /* the bits that each character can set */
};

struct settings {
	u64 ring_bytes;
	u64 ring_mask, doorbell_bytes; /* 8 less, and an eighth: each saves a step on every event */
	u32 sources;
	u32 pid_namespace, recorder_pid;
	u8 by_task, by_cpu; /* whether the scope names tasks, and CPUs */
	u8 scoped;
	u8 preempts; /* see record/load/preemption.h */
	u8 has_cgroup_v1;
	u8 page_shift;
	u8 walks_every_stack; /* see bpf/lib/wait_walks.h */
	u8 named_membership; /* what a process gets whose name matches */
	u32 cgroup_hierarchy; /* that of `cgroup_id`; 0 is cgroup v2 */
	u64 cgroup_id; /* or 0 */
	u64 cpus[SCOPE_MAX_CPUS / 64];
	struct name_matcher names;
};

/*
 * The recorder makes this the address of the per-CPU variable that holds the preempt count. As an
 * `extern`, it would have libbpf read all of the kernel's types a second time.
 */
#define PLACEHOLDER_PREEMPT_COUNT 0x6b726563636f756eULL

#define PREEMPT_DEPTH_MASK 0xffU
#define PREEMPT_IN_SOFTIRQ 0x100U

/* How bpf/lib/context.h finds and reads the preempt count. */
struct context_settings {
	s64 count_offset; /* in that variable, or -1 where it cannot be named */
	s64 count_from_rq; /* only then, or 0 */
	u32 irq_shift;
	u32 not_task_mask; /* the bits of softirqs, interrupts and NMIs together */
};
