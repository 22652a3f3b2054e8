// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of the built-in kinds of span. Names are never changed: scripts rely on them. */
#pragma once

/* The values are part of the file format. */
enum value_type {
	VALUE_INT,
	VALUE_TIME, /* nanoseconds; in output the field's name ends in _ns */
	VALUE_SIZE, /* bytes */
	VALUE_BOOL,
	VALUE_ERRNO, /* positive, and 0 for success */
	VALUE_TEXT,
	VALUE_STACK,
	VALUE_TYPE_COUNT,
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
	FIELD(reason, TEXT, "what it waited for, or why it happened") \
	FIELD(lock, TEXT, "the lock or futex") \
	FIELD(waker, TEXT, "the thread or interrupt that ended the wait") \
	FIELD(waker_tid, INT, "the waker's thread id") \
	FIELD(waker_stack, STACK, "where the waker was") \
	FIELD(device, TEXT, "the whole disk") \
	FIELD(partition, TEXT, "the partition") \
	FIELD(op, TEXT, "read, write, flush, discard, zeroes, other, open, sync or copy") \
	FIELD(flags, TEXT, "the request's flags") \
	FIELD(sector, INT, "512-byte units from the start of the disk") \
	FIELD(bytes, SIZE, "the size of the transfer") \
	FIELD(delay, TIME, "the wait before its start") \
	FIELD(errno, ERRNO, "why it failed, or 0") \
	FIELD(ret, INT, "the return value") \
	FIELD(self, TIME, "its duration less that of its children") \
	FIELD(corrected, TIME, "its duration less the cost of the probes") \
	FIELD(corrected_self, TIME, "the same for its self time") \
	FIELD(depth, INT, "levels beneath the root call") \
	FIELD(args, TEXT, "the arguments") \
	FIELD(ppid, INT, "the parent's process id") \
	FIELD(status, INT, "the exit status, or 128 plus the fatal signal") \
	FIELD(fs, TEXT, "the type of filesystem") \
	FIELD(offset, SIZE, "the position in the file") \
	FIELD(saddr, TEXT, "source address") \
	FIELD(daddr, TEXT, "destination address") \
	FIELD(dport, INT, "destination port") \
	FIELD(request, INT, "the id of the block request that it waited for") \
	FIELD(idle, BOOL, "the thread had nothing to do: its reason is idle") \
	FIELD(layer, INT, "how many devices passed it down: 0 is what programs used") \
	FIELD(counted, TIME, \
	      "its duration less what another span of the kind or an interrupt counts") \
	FIELD(site, TEXT, "the program's own function that tells this wait from its others") \
	FIELD(sender, TEXT, "who sent the signal that stopped or killed the thread") \
	FIELD(rival, TEXT, "the thread that had the CPU meanwhile") \
	FIELD(rival_tid, INT, "the rival's thread id") \
	FIELD(quota, TEXT, "the limit on CPU time that had run out") \
	FIELD(quota_cgroup, TEXT, "the cgroup that has that limit") \
	FIELD(role, TEXT, "the end of the connection: server or client") \
	FIELD(peer, TEXT, "the address of the other end") \
	FIELD(above, INT, "the id of the request on the device above that it serves") \
	FIELD(throttled, TIME, "the time for which a cgroup's io.max held it back") \
	FIELD(tag_wait, TIME, "the time that its submitter waited for a free request") \
	FIELD(api, TEXT, "plain, splice, sendfile, copy_file_range, aio or io_uring") \
	FIELD(source_path, TEXT, "the file that a copy reads") \
	FIELD(address, INT, "the address that faulted") \
	FIELD(sent, SIZE, "the data that it sent, without retransmits") \
	FIELD(received, SIZE, "the data that it received") \
	FIELD(resent, SIZE, "the data that it sent again") \
	FIELD(retransmits, INT, "the segments that it sent again") \
	FIELD(rtt, TIME, "the smoothed round-trip time") \
	FIELD(refused, INT, "the packets of new connections that it turned away") \
	FIELD(backlog, INT, "the length of the accept queue")

/* Every kind has these too. They come last, where they move no column of a CSV file. */
#define LATER_COMMON_FIELDS(FIELD) FIELD(title, TEXT, "the process's title or command line")

/* CHOICES(field, values): the fields that hold one of a few words. Filters refuse any other. */
#define FIELD_CHOICES(CHOICES) \
	CHOICES(state, "S", "D", "I", "T", "t", "P") \
	CHOICES(reason, "lock", "futex", "io", "sleep", "poll", "idle", "other", "throttled", \
		"file", "swap", "direct", "cgroup", "high", "compaction", "dirty", "timeout", \
		"fast", "probe", "syn", "synack") \
	CHOICES(api, "plain", "splice", "sendfile", "copy_file_range", "aio", "io_uring") \
	CHOICES(role, "server", "client") \
	CHOICES(op, "read", "write", "flush", "discard", "zeroes", "other", "open", "sync", "copy")

/* Users of these tables must paste or quote `name` at once: `errno` is also a macro of libc. */
#define FIELDS(FIELD) COMMON_FIELDS(FIELD) OWN_FIELDS(FIELD) LATER_COMMON_FIELDS(FIELD)

/* FIELDS(FIELD_WORD) is a string of their names. */
#define FIELD_WORD(name, type, summary) " " #name

#define FIELD_ENUMERATOR(name, type, summary) FIELD_##name,
/* The fields that captures declare have the numbers from FIELD_COUNT on. */
enum field {
	FIELDS(FIELD_ENUMERATOR) FIELD_COUNT
};
