// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * handoff N: two threads on one CPU wake each other N times through a pipe, a socket and an eventfd
 * in turn, and then N times through any of them. All waits are in one read(), at one depth of the
 * stack, beneath via_pipe(), via_socket() or via_event().
 */
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "tests/workloads/workload.h"

#define WAYS 3

struct side {
	int from[WAYS], to[WAYS];
	uint64_t rounds;
};

static __attribute__((noinline)) void answer(const struct side *side, int way)
{
	uint64_t token;

	MUST(read(side->from[way], &token, sizeof(token)));
	MUST(write(side->to[way], &token, sizeof(token)));
}

#define WAY(name, number) \
	static __attribute__((noinline)) void name(const struct side *side) \
	{ \
		answer(side, number); \
		__asm__ volatile(""); \
	}
WAY(via_pipe, 0)
WAY(via_socket, 1)
WAY(via_event, 2)

static int way_of(const struct side *side, uint64_t round)
{
	return (int)(round < WAYS * side->rounds ? round / side->rounds : round * round / 7 % WAYS);
}

static void *side_run(void *argument)
{
	static void (*const ways[WAYS])(const struct side *) = { via_pipe, via_socket, via_event };
	const struct side *side = argument;

	for (uint64_t round = 0; round < (WAYS + 1) * side->rounds; round++)
		ways[way_of(side, round)](side);
	return NULL;
}

static void sides_join(struct side *writer, struct side *reader)
{
	int ends[2];

	MUST(pipe(ends));
	reader->from[0] = ends[0];
	writer->to[0] = ends[1];
	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	reader->from[1] = ends[0];
	writer->to[1] = ends[1];
	reader->from[2] = writer->to[2] = (int)MUST(eventfd(0, 0));
}

int main(int count, char **words)
{
	if (count != 2)
		errx(2, "usage: handoff N");
	struct side first = { .rounds = number_argument(words[1]) }, second = first;
	uint64_t token = 1;
	pthread_t thread;
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET(MUST(sched_getcpu()), &here);
	MUST(sched_setaffinity(0, sizeof(here), &here));
	sides_join(&first, &second);
	sides_join(&second, &first);
	for (int way = 0; way < WAYS; way++)
		MUST(write(second.to[way], &token, sizeof(token)));
	errno = pthread_create(&thread, NULL, side_run, &second);
	if (errno)
		err(1, "pthread_create");
	side_run(&first);
	pthread_join(thread, NULL);
	return 0;
}
