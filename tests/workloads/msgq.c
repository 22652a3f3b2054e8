// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * msgq N                  exactly N rounds of msgsnd and msgrcv, none of which blocks
 * msgq --for MS           rounds for that long, or until SIGTERM; prints how many
 * msgq --sleepers N MS    N threads each call msgrcv once; when all are asleep there, prints
 *                         "asleep", and wakes them MS later
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/msg.h>

#include "tests/workloads/workload.h"

#define THREAD_STACK_BYTES ((size_t)256 * 1024)

struct message {
	long type;
	char text[64];
};

struct sleeper {
	pthread_t thread;
	int queue;
	_Atomic pid_t tid;
};

static volatile sig_atomic_t stopping;

static void stop(int signal_number)
{
	stopping = signal_number;
}

/* A queue outlives its process unless it is removed. */
static void queue_remove(int status, void *queue)
{
	(void)status;
	msgctl((int)(intptr_t)queue, IPC_RMID, NULL);
}

static __attribute__((noinline)) void message_send(int queue)
{
	struct message message = { .type = 1 };

	MUST(msgsnd(queue, &message, sizeof(message.text), 0));
}

static __attribute__((noinline)) void message_receive(int queue)
{
	struct message message;

	MUST(msgrcv(queue, &message, sizeof(message.text), 0, 0));
}

static uint64_t rounds_run(int queue, uint64_t count)
{
	uint64_t done = 0;

	for (; done < count && !stopping; done++) {
		message_send(queue);
		message_receive(queue);
	}
	return done;
}

static void rounds_run_for(int queue, uint64_t duration_ms)
{
	uint64_t done = 0;

	for (uint64_t end_ms = monotonic_ms() + duration_ms; !stopping && monotonic_ms() < end_ms;)
		done += rounds_run(queue, 100);
	printf("%ju\n", (uintmax_t)done);
}

static void *sleeper_run(void *argument)
{
	struct sleeper *sleeper = argument;

	sleeper->tid = gettid();
	message_receive(sleeper->queue);
	return NULL;
}

/* Once a sleeper has given its id, msgrcv is the only place where it can be in state S. */
static bool sleeper_is_asleep(const struct sleeper *sleeper)
{
	char path[64], line[128] = "";

	if (!sleeper->tid)
		return false;
	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", sleeper->tid);

	FILE *file = fopen(path, "r");

	if (!file || !fgets(line, sizeof(line), file))
		err(1, "%s", path);
	fclose(file);
	return strstr(line, ") S ");
}

static void sleepers_run(int queue, uint64_t count, uint64_t duration_ms)
{
	struct sleeper *sleepers = calloc(count + 1, sizeof(*sleepers));
	pthread_attr_t attributes;

	if (!sleepers)
		err(1, "calloc");
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
	for (uint64_t i = 0; i < count; i++) {
		sleepers[i].queue = queue;
		errno = pthread_create(&sleepers[i].thread, &attributes, sleeper_run, &sleepers[i]);
		if (errno)
			err(1, "pthread_create");
	}
	for (uint64_t i = 0; i < count; i++)
		while (!sleeper_is_asleep(&sleepers[i]))
			sleep_ms(1);
	puts("asleep");
	fflush(stdout);
	sleep_ms(duration_ms);
	for (uint64_t i = 0; i < count; i++)
		message_send(queue);
	for (uint64_t i = 0; i < count; i++)
		pthread_join(sleepers[i].thread, NULL);
	free(sleepers);
}

int main(int argc, char **argv)
{
	int queue = (int)MUST(msgget(IPC_PRIVATE, 0600));

	on_exit(queue_remove, (void *)(intptr_t)queue);
	signal(SIGTERM, stop);
	signal(SIGINT, stop);
	if (argc == 2)
		rounds_run(queue, number_argument(argv[1]));
	else if (argc == 3 && !strcmp(argv[1], "--for"))
		rounds_run_for(queue, number_argument(argv[2]));
	else if (argc == 4 && !strcmp(argv[1], "--sleepers"))
		sleepers_run(queue, number_argument(argv[2]), number_argument(argv[3]));
	else
		errx(2, "usage: msgq N | --for MS | --sleepers N MS");
	return 0;
}
