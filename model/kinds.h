// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Span kinds and their fields. Filters, `--by`, JSON and CSV all derive from these two tables.
 * Both are append-only: scripts rely on the names.
 */
#pragma once

#include "model/event.h"
#include "model/sources.h"

enum value_type {
	VALUE_INT,
	VALUE_TIME, /* nanoseconds; in output the field's name ends in _ns */
	VALUE_SIZE, /* bytes */
	VALUE_BOOL,
	VALUE_ERRNO, /* positive, and 0 for success */
	VALUE_TEXT,
	VALUE_STACK,
};

/* FIELD(name, type, summary). Every kind has the common ones, though a value may be absent. */
#define COMMON_FIELDS(FIELD) \
	FIELD(kind, TEXT, "the kind of span") \
	FIELD(name, TEXT, "what the span is called") \
	FIELD(id, INT, "a number of its own") \
	FIELD(parent, INT, "the id of the call, syscall or interrupt around it") \
	FIELD(partial, BOOL, "cut by an edge or by loss") \
	FIELD(time, TIME, "its start, from the capture's start") \
	FIELD(duration, TIME, "its length") \
	FIELD(pid, INT, "process id") \
	FIELD(tid, INT, "thread id") \
	FIELD(comm, TEXT, "thread name") \
	FIELD(cpu, INT, "the CPU on which it started") \
	FIELD(cgroup, TEXT, "cgroup path") \
	FIELD(stack, STACK, "kernel and user frames") \
	FIELD(function, TEXT, "the function of its leaf frame") \
	FIELD(object, TEXT, "the binary of its leaf frame") \
	FIELD(host, TEXT, "the recorded machine") \
	FIELD(capture, TEXT, "the capture's file name") \
	FIELD(syscall, TEXT, "the system call around it") \
	FIELD(path, TEXT, "its file, or that of the system call around it")

#define OWN_FIELDS(FIELD) \
	FIELD(state, TEXT, "how the thread was blocked: S, D, I, T, t or P") \
	FIELD(reason, TEXT, "lock, futex, io, sleep, poll, idle or other") \
	FIELD(lock, TEXT, "the lock or futex") \
	FIELD(waker, TEXT, "the thread or interrupt that ended the wait") \
	FIELD(waker_tid, INT, "the waker's thread id") \
	FIELD(waker_stack, STACK, "where the waker was") \
	FIELD(device, TEXT, "the whole disk") \
	FIELD(partition, TEXT, "the partition") \
	FIELD(op, TEXT, "read, write, flush, discard, zeroes, other, open or sync") \
	FIELD(flags, TEXT, "the request's flags") \
	FIELD(sector, INT, "512-byte units from the start of the disk") \
	FIELD(bytes, SIZE, "the size of the transfer") \
	FIELD(delay, TIME, "the wait before its start") \
	FIELD(errno, ERRNO, "why it failed, or 0") \
	FIELD(ret, INT, "the return value") \
	FIELD(self, TIME, "its duration less that of its children") \
	FIELD(depth, INT, "levels beneath the root call") \
	FIELD(args, TEXT, "the arguments") \
	FIELD(ppid, INT, "the parent's process id") \
	FIELD(status, INT, "the exit status, or 128 plus the fatal signal") \
	FIELD(fs, TEXT, "the type of filesystem") \
	FIELD(offset, SIZE, "the position in the file") \
	FIELD(saddr, TEXT, "source address") \
	FIELD(daddr, TEXT, "destination address") \
	FIELD(dport, INT, "destination port") \
	FIELD(request, INT, "the id of the block request that it waited for")

/* CHOICES(field, values): the fields that hold one of a few words. Filters refuse any other. */
#define FIELD_CHOICES(CHOICES) \
	CHOICES(state, "S", "D", "I", "T", "t", "P") \
	CHOICES(reason, "lock", "futex", "io", "sleep", "poll", "idle", "other") \
	CHOICES(op, "read", "write", "flush", "discard", "zeroes", "other", "open", "sync")

/* Users of these tables must paste or quote `name` at once: `errno` is also a macro of libc. */
#define FIELDS(FIELD) COMMON_FIELDS(FIELD) OWN_FIELDS(FIELD)

#define FIELD_ENUMERATOR(name, type, summary) FIELD_##name,
enum field {
	FIELDS(FIELD_ENUMERATOR) FIELD_COUNT
};

/* A set of fields is a u64. */
#define HAS(name) (1ULL << FIELD_##name)
#define FIELD_IN_SET(name, type, summary) | 1ULL << FIELD_##name
#define COMMON_FIELD_SET (0 COMMON_FIELDS(FIELD_IN_SET))
_Static_assert(FIELD_COUNT <= 64, "a set of fields is 64 bits");

/* KIND(name, source, own fields, what one span is). A set of kinds is a u32. */
#define KINDS(KIND) \
	KIND(cpu, cpu, 0, "a timer sample, lasting one period") \
	KIND(oncpu, sched, 0, "a thread running") \
	KIND(offcpu, sched, \
	     HAS(state) | HAS(reason) | HAS(lock) | HAS(waker) | HAS(waker_tid) | \
		     HAS(waker_stack) | HAS(request), \
	     "a thread blocked, until woken") \
	KIND(runq, sched, 0, "a thread woken or preempted, until it runs") \
	KIND(io, block, \
	     HAS(device) | HAS(partition) | HAS(op) | HAS(flags) | HAS(sector) | HAS(bytes) | \
		     HAS(delay) | HAS(errno), \
	     "a block request, issue to completion") \
	KIND(call, calls, HAS(ret) | HAS(self) | HAS(depth) | HAS(request), \
	     "a function, entry to exit") \
	KIND(exec, tasks, HAS(args) | HAS(ppid) | HAS(status), "a program, exec to exit") \
	KIND(syscall, syscalls, HAS(ret) | HAS(errno) | HAS(args), "a system call") \
	KIND(file, files, \
	     HAS(op) | HAS(fs) | HAS(offset) | HAS(bytes) | HAS(errno) | HAS(request), \
	     "a file read, write, open or sync") \
	KIND(irq, kwork, HAS(delay), "an interrupt handler running") \
	KIND(softirq, kwork, HAS(delay), "a softirq handler running") \
	KIND(work, kwork, HAS(delay), "a work item running") \
	KIND(lock, locks, HAS(lock), "a contended kernel lock, until it is taken") \
	KIND(tcp, tcp, HAS(saddr) | HAS(daddr) | HAS(dport) | HAS(errno), \
	     "a connect, until it succeeds or fails") \
	KIND(swapin, swap, 0, "a fault that waited for swap")

#define KIND_ENUMERATOR(name, source, fields, summary) KIND_##name,
enum kind {
	KINDS(KIND_ENUMERATOR) KIND_COUNT
};

#define KIND_BIT(name) (1U << KIND_##name)

#ifndef __bpf__
struct field_info {
	const char *name;
	enum value_type type;
	const char *summary;
};

struct kind_info {
	const char *name;
	enum source_id source;
	u64 fields; /* the common ones included */
	const char *summary;
};

#define FIELD_INFO(name, type, summary) { #name, VALUE_##type, summary },
static inline const struct field_info *field_info(enum field field)
{
	static const struct field_info table[] = { FIELDS(FIELD_INFO) };

	return &table[field];
}

#define KIND_INFO(name, source, fields, summary) \
	{ #name, SOURCE_##source, COMMON_FIELD_SET | (fields), summary },
static inline const struct kind_info *kind_info(enum kind kind)
{
	static const struct kind_info table[] = { KINDS(KIND_INFO) };

	return &table[kind];
}
#endif
