// SPDX-License-Identifier: GPL-2.0-or-later
/* What can be recorded. SOURCE(name, summary); `tasks` is always on. */
#pragma once

#define SOURCES(SOURCE) \
	SOURCE(tasks, "threads, programs and cgroups") \
	SOURCE(cpu, "timer samples with their stacks") \
	SOURCE(sched, "running, waiting and waking") \
	SOURCE(block, "block requests") \
	SOURCE(calls, "function entries and exits") \
	SOURCE(syscalls, "system calls") \
	SOURCE(files, "file reads, writes, opens and syncs") \
	SOURCE(kwork, "interrupts, softirqs and work items") \
	SOURCE(locks, "contended kernel locks") \
	SOURCE(tcp, "TCP connects") \
	SOURCE(net, "requests on sockets; connections, retransmits and drops") \
	SOURCE(swap, "faults that wait for swap") \
	SOURCE(counters, "event counters") \
	SOURCE(events, "tracepoints, USDT probes and samples, by name") \
	SOURCE(memory, "major faults, reclaim, throttling for memory, OOM kills")

#define SOURCE_ENUMERATOR(name, summary) SOURCE_##name,
enum source_id {
	SOURCES(SOURCE_ENUMERATOR) SOURCE_COUNT
};

#define SOURCE_BIT(name) (1U << SOURCE_##name)

#ifndef __bpf__
#define SOURCE_NAME(name, summary) #name,
static inline const char *source_name(enum source_id source)
{
	static const char *const names[] = { SOURCES(SOURCE_NAME) };

	return names[source];
}
#endif
