// SPDX-License-Identifier: GPL-2.0-or-later
/* orphans: the first thread exits, and another, named "orphan", spins and naps until it is killed.
 */
#include <pthread.h>
#include <sys/prctl.h>

#include "tests/workloads/workload.h"

static __attribute__((noinline)) void orphan_spin(void)
{
	for (volatile int i = 0; i < 2000000; i++)
		continue;
}

static void *orphan_run(void *argument)
{
	prctl(PR_SET_NAME, "orphan");
	while (!argument) {
		orphan_spin();
		sleep_ms(2);
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, orphan_run, NULL);
	if (errno)
		err(1, "pthread_create");
	pthread_exit(NULL);
}
