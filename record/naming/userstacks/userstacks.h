// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns user addresses into named frames, by the mappings that a process had at the time. Unless
 * it says otherwise, a function here is for the thread that owns the pool of names.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "format/names.h"
#include "record/naming/userstacks/patience.h"
#include "record/naming/userstacks/trail.h"

struct userstacks_options {
	struct names *names;
	/*
	 * Ids of processes or threads, whose processes are followed with their descendants. Empty
	 * means the whole machine.
	 */
	struct numbers scope;
	int switch_counts_fd, python_layouts_fd, exec_bell_fd; /* the BPF maps of those names */
};

struct user_stack {
	u32 pid, tid; /* in the recorder's PID namespace; 0 outside it */
	u64 time_ns;
	const u64 *addresses; /* the frame-pointer walk, leaf first, as the kernel gives it */
	u32 count;
	const struct user_copy *copy; /* may be NULL */
	size_t copy_bytes;
	const struct user_sleep *sleep; /* may be NULL */
	bool is_sample;
	bool hurry; /* the caller is behind: do little that is not already known */
};

struct userstacks;

/*
 * Call it before any stack is taken, and after any fork() of the recorder: it starts threads,
 * which block all signals. It cannot fail; what it cannot do becomes a warning.
 */
struct userstacks *userstacks_new(const struct userstacks_options *options);
void userstacks_free(struct userstacks *stacks);

struct user_frames {
	u32 count;
	bool is_cut; /* they do not reach the thread's entry point */
	/*
	 * The same addresses give these frames again, while the process's mappings stay as they
	 * are. A copy must fit `trail` instead, which is borrowed until the next call.
	 */
	bool is_lasting;
	const struct trail *trail;
};

/*
 * Stores up to @room frames, leaf first, each with a reference for the caller. Calls come in order
 * of time.
 */
struct user_frames userstacks_resolve(struct userstacks *stacks, const struct user_stack *stack,
				      struct frame **frames, u32 room);

/*
 * Tells of a stack that will be resolved soon, in any order, which makes that cheaper. What it
 * points to must last, and nothing else be called, until userstacks_prepare().
 */
void userstacks_expect(struct userstacks *stacks, const struct user_stack *stack);
void userstacks_prepare(struct userstacks *stacks);

/* When the mappings last changed before @stack, or UINT64_MAX. Calls come in order of time. */
u64 userstacks_change_before(struct userstacks *stacks, const struct user_stack *stack);

/*
 * Any thread may call these three, and none waits for a file. The first returns a time, up to which
 * the second then knows the latest time at which the mappings of @pid may have changed.
 */
u64 userstacks_changes_peek(struct userstacks *stacks);
u64 userstacks_last_change_ns(const struct userstacks *stacks, u32 pid);
/* Whether thread @tid may still be in that sleep, so that its stack can be read from outside. */
bool userstacks_may_still_sleep(const struct userstacks *stacks, u32 tid,
				const struct user_sleep *sleep);

/*
 * The global variable at @address, with any offset, or NULL. Borrowed until the next call. It may
 * instead be the name of a runtime's own lock, which has several addresses.
 */
const struct text *userstacks_variable(struct userstacks *stacks, u32 pid, u32 tid, u64 address,
				       u64 time_ns, bool *is_runtimes_lock);

/* From now on it waits less for files and for the namer while @pressure is high. */
void userstacks_heed(struct userstacks *stacks, struct pressure pressure);

/*
 * The records of mappings also tell of BPF programs as they are unloaded, when the kernel can no
 * longer name them. The name of the one at @address at @time_ns, for the caller to free, or NULL.
 */
char *userstacks_departed_program(struct userstacks *stacks, u64 address, u64 time_ns, u64 *start);

/* No later stack is earlier than @watermark_ns. Call it at least ten times a second. */
void userstacks_advance(struct userstacks *stacks, u64 watermark_ns);

/* The next warning not yet given, as one line that the caller frees, or NULL. Each comes once. */
char *userstacks_next_warning(struct userstacks *stacks);

/* Sentences on why names are missing, and how to get them. The list only grows. */
const struct strings *userstacks_notes(const struct userstacks *stacks);

/* Whether changes to mappings were lost, which leaves frames unnamed. Any thread may ask. */
bool userstacks_lost_changes(const struct userstacks *stacks);

/* Any thread may say that @cpu has been online since @since_ns. */
void userstacks_cpu_online(struct userstacks *stacks, u32 cpu, u64 since_ns);
