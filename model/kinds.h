// SPDX-License-Identifier: GPL-2.0-or-later
/* The built-in kinds of span. Names are never changed: scripts rely on them. */
#pragma once

#include "model/event.h"
#include "model/fields.h"
#include "model/sources.h"

/* All that a report may know about a kind. */
enum kind_property {
	/* A capture can give these to a kind of its own, so the values are part of the format. */
	PROPERTY_INSTANT = 1 << 0, /* it happens at its start; any duration is only a weight */
	PROPERTY_THREAD_BOUND = 1 << 1, /* it is a part of one thread's time */
	PROPERTY_STACKLESS = 1 << 2, /* its name stands in for a stack */

	PROPERTY_SAMPLE = 1 << 3, /* it is one of many, and stands for a period of running */
	PROPERTY_RUNNING = 1 << 4, /* a thread is always running, queued or blocked */
	PROPERTY_QUEUED = 1 << 5,
	PROPERTY_BLOCKED = 1 << 6,
	PROPERTY_REQUEST = 1 << 7, /* it is a struct request, on a disk */
	PROPERTY_NESTS = 1 << 8, /* it is a struct call, with a tree beneath it */
	PROPERTY_INTERRUPT = 1 << 9, /* it belongs to a CPU, and takes it from a thread */
	PROPERTY_KERNEL_WORK = 1 << 10, /* the kernel runs it for no program in particular */
	PROPERTY_LIFETIME = 1 << 11, /* its length says nothing about speed */
	PROPERTY_ASYNCHRONOUS = 1 << 12, /* its thread may do other things meanwhile */
	PROPERTY_LATE = 1 << 13, /* its only event comes at its end */
	PROPERTY_CUT_BY_LOSS = 1 << 14, /* lost events of its source could hide its true end */
	PROPERTY_SLOWED_BY_BURSTS = 1 << 15, /* krec's bursts of probes distort it */
	PROPERTY_DERIVED = 1 << 16, /* it is other kinds' time over again, so `all` leaves it out */
	PROPERTY_EXCHANGE = 1 << 17, /* it is the time that an answer took */
	PROPERTY_PAGING = 1 << 18, /* a thread brings a page in */
	PROPERTY_SHORTAGE =
		1 << 19, /* a thread frees memory, or is held back until there is some */
	PROPERTY_KILL = 1 << 20, /* the kernel ends its process */
	PROPERTY_RESEND = 1 << 21, /* it ends a `delay` that a lost packet caused */
	PROPERTY_DISCARD = 1 << 22, /* the kernel throws a packet away */
	PROPERTY_REFUSAL = 1 << 23, /* a server has no room for new connections */
	PROPERTY_CONNECTION = 1 << 24, /* it is a socket's life, with its totals */
};

#define DECLARABLE_PROPERTIES (PROPERTY_INSTANT | PROPERTY_THREAD_BOUND | PROPERTY_STACKLESS)
#define WAIT_PROPERTIES (PROPERTY_QUEUED | PROPERTY_BLOCKED)
#define STATE_PROPERTIES (PROPERTY_RUNNING | WAIT_PROPERTIES)
/* Of the spans that take time from a thread's own work. */
#define STALL_PROPERTIES (WAIT_PROPERTIES | PROPERTY_INTERRUPT)

#define PAIRED_IN_THREAD (PROPERTY_THREAD_BOUND | PROPERTY_CUT_BY_LOSS)
#define KERNEL_HANDLER \
	(PROPERTY_KERNEL_WORK | PROPERTY_STACKLESS | PROPERTY_CUT_BY_LOSS | \
	 PROPERTY_SLOWED_BY_BURSTS)

/* KIND(name, source, what one span is, properties, own fields, other members of struct kind_info)
 */
// clang-format off
#define KINDS(KIND) \
	KIND(cpu, cpu, "a timer sample, lasting one period", \
	     PROPERTY_INSTANT | PROPERTY_SAMPLE | PROPERTY_SLOWED_BY_BURSTS, , \
	     .columns = "time,comm,tid,cpu,object,name", .grouping = "name,comm", \
	     .title = "CPU", .noun = "CPU samples", .unit = "samples") \
	KIND(oncpu, sched, "a thread running", \
	     PROPERTY_RUNNING | PAIRED_IN_THREAD | PROPERTY_SLOWED_BY_BURSTS, , \
	     .columns = "time,duration,comm,tid,cpu", .title = "On-CPU", .noun = "CPU use") \
	KIND(offcpu, sched, "a thread blocked, until woken", \
	     PROPERTY_BLOCKED | PAIRED_IN_THREAD, \
	     OWN(state) OWN(reason) OWN(lock) OWN(waker) OWN(waker_tid) OWN(waker_stack) \
	     OWN(request) OWN(idle) OWN(site) OWN(sender), \
	     .columns = "time,duration,comm,tid,state,waker,name,site", .grouping = "name,site,comm", \
	     .title = "Off-CPU", .noun = "waits") \
	KIND(runq, sched, "a thread woken or preempted, until it runs", \
	     PROPERTY_QUEUED | PAIRED_IN_THREAD | PROPERTY_SLOWED_BY_BURSTS, \
	     OWN(reason) OWN(rival) OWN(rival_tid) OWN(quota) OWN(quota_cgroup), \
	     .columns = "time,duration,comm,tid,cpu,rival,reason", .title = "Run queue", \
	     .noun = "waits for a CPU", .expected = true) \
	KIND(io, block, "a block request, issue to completion", \
	     PROPERTY_REQUEST, \
	     OWN(device) OWN(partition) OWN(op) OWN(flags) OWN(sector) OWN(bytes) OWN(delay) \
	     OWN(errno) OWN(layer) OWN(above) OWN(throttled) OWN(tag_wait), \
	     .columns = "time,comm,pid,device,op,flags,sector,bytes,delay,duration,errno,path", \
	     .grouping = "device,op", .title = "Block I/O", .noun = "block requests", \
	     .unit = "requests", .expected = true) \
	KIND(call, calls, "a function, entry to exit", \
	     PROPERTY_NESTS | PAIRED_IN_THREAD, \
	     OWN(ret) OWN(self) OWN(depth) OWN(request) OWN(counted) OWN(corrected) \
	     OWN(corrected_self) OWN(args) OWN(errno), \
	     .columns = "time,duration,comm,tid,cpu,depth,self,name,ret", \
	     .title = "Measured calls", .noun = "measured calls", .unit = "calls") \
	KIND(exec, tasks, "a program, exec to exit", \
	     PROPERTY_LIFETIME | PROPERTY_THREAD_BOUND, \
	     OWN(args) OWN(ppid) OWN(status), \
	     .columns = "time,duration,pid,ppid,status,name,args", .title = "Programs", \
	     .noun = "programs") \
	KIND(syscall, syscalls, "a system call", \
	     PROPERTY_STACKLESS | PAIRED_IN_THREAD | PROPERTY_SLOWED_BY_BURSTS, \
	     OWN(errno) OWN(ret) OWN(args), \
	     .columns = "time,duration,comm,tid", .description = "CALL", \
	     .title = "System calls", .noun = "system calls", .expected = true) \
	KIND(file, files, "a file read, write, copy, open or sync", \
	     PAIRED_IN_THREAD, \
	     OWN(op) OWN(bytes) OWN(errno) OWN(fs) OWN(offset) OWN(request) OWN(api) OWN(source_path), \
	     .columns = "time,comm,pid,op,fs,offset,bytes,duration,errno,path", \
	     .title = "File operations", .noun = "file operations", .expected = true) \
	KIND(irq, kwork, "an interrupt handler running", \
	     PROPERTY_INTERRUPT | KERNEL_HANDLER, OWN(delay), \
	     .title = "Interrupts", .noun = "interrupts") \
	KIND(softirq, kwork, "a softirq handler running", \
	     PROPERTY_INTERRUPT | KERNEL_HANDLER, OWN(delay) OWN(counted), \
	     .title = "Softirqs", .noun = "softirqs") \
	KIND(work, kwork, "a work item running", \
	     PROPERTY_THREAD_BOUND | KERNEL_HANDLER, OWN(delay) OWN(counted), \
	     .title = "Work items", .noun = "work items") \
	KIND(lock, locks, "a contended kernel lock, until it is taken", \
	     PROPERTY_THREAD_BOUND | PROPERTY_LATE, OWN(lock), \
	     .columns = "time,duration,comm,tid,cpu,lock,function", .title = "Kernel locks", \
	     .noun = "contended locks") \
	KIND(tcp, tcp, "a connect, until it succeeds or fails", \
	     PAIRED_IN_THREAD | PROPERTY_ASYNCHRONOUS, \
	     OWN(errno) OWN(saddr) OWN(daddr) OWN(dport), \
	     .columns = "time,duration,comm,pid,saddr,name,errno", .title = "Connects", \
	     .noun = "TCP connects") \
	KIND(swapin, swap, "a fault that waited for swap", \
	     PROPERTY_THREAD_BOUND | PROPERTY_LATE, , \
	     .columns = "time,duration,comm,pid,tid", .title = "Swap-ins", .noun = "swap-ins") \
	KIND(response, net, "a request on a socket, until its reply begins", \
	     PROPERTY_EXCHANGE | PAIRED_IN_THREAD | PROPERTY_ASYNCHRONOUS | PROPERTY_STACKLESS | \
	     PROPERTY_LATE, OWN(role) OWN(peer) OWN(bytes), \
	     .columns = "time,duration,comm,tid,role,name,peer,bytes", .grouping = "role,name,comm", \
	     .title = "Responses", .noun = "responses", .unit = "requests") \
	KIND(busy, sched, "a thread's work between two waits for input", \
	     PROPERTY_DERIVED | PAIRED_IN_THREAD | PROPERTY_STACKLESS | PROPERTY_SLOWED_BY_BURSTS, , \
	     .columns = "time,duration,comm,tid,cpu", .title = "Busy", .noun = "busy periods") \
	KIND(fault, memory, "a page fault that waited for a file or for swap", \
	     PROPERTY_PAGING | PROPERTY_THREAD_BOUND | PROPERTY_LATE, OWN(reason) OWN(address), \
	     .columns = "time,duration,comm,tid,reason,address,path", .grouping = "reason,path,comm", \
	     .title = "Major faults", .noun = "major faults") \
	KIND(reclaim, memory, "reclaim, compaction, or throttling for memory or dirty pages", \
	     PROPERTY_SHORTAGE | PAIRED_IN_THREAD, OWN(reason) OWN(bytes) OWN(device), \
	     .columns = "time,duration,comm,tid,reason,bytes,device,cgroup,path", \
	     .grouping = "reason,cgroup,comm", .title = "Memory stalls", .noun = "memory stalls") \
	KIND(oom, memory, "a process killed for lack of memory", \
	     PROPERTY_KILL | PROPERTY_INSTANT, OWN(reason) OWN(bytes) OWN(sender), \
	     .columns = "time,comm,pid,reason,bytes,sender,cgroup", .title = "OOM kills", \
	     .noun = "OOM kills") \
	KIND(connection, net, "a TCP connection, from established to closed", \
	     PROPERTY_CONNECTION | PROPERTY_LIFETIME | PROPERTY_ASYNCHRONOUS | PROPERTY_STACKLESS | \
	     PROPERTY_LATE, OWN(role) OWN(peer) OWN(sent) OWN(received) OWN(resent) \
	     OWN(retransmits) OWN(rtt) OWN(errno), \
	     .columns = "time,duration,comm,pid,role,name,peer,sent,received,retransmits,rtt", \
	     .title = "Connections", .noun = "TCP connections") \
	KIND(retransmit, net, "a TCP segment sent again", \
	     PROPERTY_RESEND | PROPERTY_INSTANT | PROPERTY_STACKLESS, \
	     OWN(reason) OWN(role) OWN(peer) OWN(bytes) OWN(delay), \
	     .columns = "time,comm,pid,role,name,peer,reason,bytes,delay", \
	     .grouping = "name,reason,comm", .title = "Retransmits", .noun = "retransmits") \
	KIND(drop, net, "an IP packet that the kernel dropped", \
	     PROPERTY_DISCARD | PROPERTY_INSTANT, \
	     OWN(reason) OWN(saddr) OWN(daddr) OWN(dport) OWN(bytes), \
	     .columns = "time,comm,pid,reason,function,saddr,daddr,dport,bytes", \
	     .grouping = "reason,function,comm", .title = "Drops", .noun = "dropped packets") \
	KIND(overflow, net, "new connections that a listener had no room for", \
	     PROPERTY_REFUSAL | PROPERTY_INSTANT | PROPERTY_STACKLESS, OWN(refused) OWN(backlog), \
	     .columns = "time,comm,pid,name,refused,backlog", .title = "Accept overflows", \
	     .noun = "overflows of accept queues")
// clang-format on

/* The kinds that captures declare have the numbers from KIND_COUNT on. */
#define KIND_ENUMERATOR(name, ...) KIND_##name,
enum kind {
	KINDS(KIND_ENUMERATOR) KIND_COUNT
};
