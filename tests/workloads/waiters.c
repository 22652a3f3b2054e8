// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * waiters vfork MS     a vfork child sleeps for MS, so that its parent waits in state D
 * waiters threads      threads "one" and "two" nap until killed; prints their ids first
 * waiters exec-thread  a thread that is not the first one executes `true`
 */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

static void *nap_for_ever(void *name)
{
	prctl(PR_SET_NAME, name);
	printf("%s %d\n", (const char *)name, gettid());
	fflush(stdout);
	for (;;)
		sleep_ms(10);
	return NULL;
}

static void *exec_true(void *unused)
{
	(void)unused;
	execlp("true", "true", NULL);
	err(1, "true");
}

static void thread_start(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, argument);
	if (errno)
		err(1, "pthread_create");
}

static int child_sleep(void *duration_ms)
{
	sleep_ms(*(uint64_t *)duration_ms);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "vfork")) {
		static char stack[65536] __attribute__((aligned(16)));
		uint64_t duration_ms = number_argument(argv[2]);

		MUST(waitpid((pid_t)MUST(clone(child_sleep, stack + sizeof(stack),
					       CLONE_VFORK | SIGCHLD, &duration_ms)),
			     NULL, 0));
		return 0;
	}
	if (argc == 2 && !strcmp(argv[1], "threads")) {
		thread_start(nap_for_ever, "one");
		thread_start(nap_for_ever, "two");
	} else if (argc == 2 && !strcmp(argv[1], "exec-thread")) {
		thread_start(exec_true, NULL);
	} else {
		errx(2, "usage: waiters vfork MS | threads | exec-thread");
	}
	pause();
	return 0;
}
