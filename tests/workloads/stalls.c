// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stalls with a planted cause. Each prints "victim TID NS": how long that thread measured itself
 * to be held up.
 *
 * stalls mutex         a holder sleeps with hot_mutex, beside a harmless mutex and parked threads
 * stalls mmap          a hog populates large mappings while the victim maps a page
 * stalls fsync FILE    the victim appends and syncs
 * stalls inode FILE    a hog writes much while the victim writes a byte
 * stalls spin          a rival and the victim spin on one CPU
 * stalls deadlock      two threads each wait for the other's mutex, until the program exits
 *
 * STALLS_ROUNDS says how often, if not 10 times.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "tests/workloads/workload.h"

#define PARKED_THREADS 8
#define HOG_BYTES ((size_t)32 << 20)
#define OWN_FRAME __attribute__((noinline))

static pthread_mutex_t hot_mutex = PTHREAD_MUTEX_INITIALIZER,
		       calm_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t park_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t park = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t together;
static atomic_int timing, hogging, finished;
static int file, rounds = 10;

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

struct role {
	const char *name;
	void (*play)(void);
};

static void *role_play(void *argument)
{
	const struct role *role = argument;

	prctl(PR_SET_NAME, role->name);
	role->play();
	return NULL;
}

static pthread_t role_start(const struct role *role)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, role_play, (void *)role);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

static void report(uint64_t stalled_ns)
{
	printf("victim %d %ju\n", gettid(), (uintmax_t)stalled_ns);
	fflush(stdout);
	finished = 1;
}

/* Time that passed while the thread was not on a CPU. */
static uint64_t off_cpu_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) - clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static OWN_FRAME void parked(void)
{
	pthread_mutex_lock(&park_mutex);
	while (!finished)
		pthread_cond_wait(&park, &park_mutex);
	pthread_mutex_unlock(&park_mutex);
}

static OWN_FRAME void holder(void)
{
	for (int i = 0; i < rounds; i++) {
		pthread_mutex_lock(&hot_mutex);
		pthread_barrier_wait(&together);
		sleep_ms(200);
		pthread_mutex_unlock(&hot_mutex);
		pthread_barrier_wait(&together);
	}
}

static OWN_FRAME uint64_t contend(void)
{
	uint64_t waited_ns = 0;

	for (int i = 0; i < rounds; i++) {
		pthread_barrier_wait(&together);
		uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

		pthread_mutex_lock(&hot_mutex);
		waited_ns += clock_ns(CLOCK_MONOTONIC) - start_ns;
		pthread_mutex_unlock(&hot_mutex);
		pthread_mutex_lock(&calm_mutex);
		usleep(1000);
		pthread_mutex_unlock(&calm_mutex);
		pthread_barrier_wait(&together);
	}
	return waited_ns;
}

static void fellow(void)
{
	contend();
}

static void mutex_victim(void)
{
	report(contend());
}

/* A hog rests while the victim starts and ends, when a wait would go unmeasured. */
static bool hog_goes_on(void)
{
	hogging = 0;
	do
		sleep_ms(1);
	while (!timing && !finished);
	hogging = 1;
	hogging = !finished;
	return hogging;
}

static void mmap_hog(void)
{
	while (hog_goes_on())
		munmap(mmap(NULL, HOG_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
		       HOG_BYTES);
}

static void inode_hog(void)
{
	static char zeros[HOG_BYTES];

	while (hog_goes_on())
		MUST(pwrite(file, zeros, sizeof(zeros), 0));
}

static void timed_rounds(void (*step)(void))
{
	uint64_t stalled_ns = 0;

	for (int i = 0; i < 2 * rounds; i++) {
		usleep(3000);
		uint64_t start_ns = off_cpu_ns();

		timing = 1;
		step();
		stalled_ns += off_cpu_ns() - start_ns;
	}
	for (finished = 1; hogging;)
		usleep(1000);
	report((int64_t)stalled_ns > 0 ? stalled_ns : 0);
}

static void mmap_step(void)
{
	munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
}

static void write_step(void)
{
	MUST(write(file, "x", 1));
}

static void fsync_step(void)
{
	write_step();
	MUST(fsync(file));
}

static void mmap_victim(void)
{
	timed_rounds(mmap_step);
}

static void inode_victim(void)
{
	timed_rounds(write_step);
}

static void fsync_victim(void)
{
	timed_rounds(fsync_step);
}

static OWN_FRAME void spin_rival(void)
{
	while (!finished)
		continue;
}

static OWN_FRAME void spin_victim(void)
{
	uint64_t start_ns = off_cpu_ns();

	for (uint64_t end_ms = monotonic_ms() + 1500; monotonic_ms() < end_ms;)
		continue;
	report(off_cpu_ns() - start_ns);
}

static void both_take(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&together);
	pthread_mutex_lock(second);
}

static void deadlock_rival(void)
{
	both_take(&calm_mutex, &hot_mutex);
}

static void deadlock_victim(void)
{
	report(0);
	both_take(&hot_mutex, &calm_mutex);
}

static void one_cpu_keep(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET((size_t)sched_getcpu(), &cpus);
	MUST(sched_setaffinity(0, sizeof(cpus), &cpus));
}

int main(int argc, char **argv)
{
	static const struct role sleeper = { "parked", parked };
	static const struct {
		const char *name;
		struct role roles[3]; /* the victim last */
	} plays[] = {
		{ "mutex",
		  { { "holder", holder }, { "fellow", fellow }, { "victim", mutex_victim } } },
		{ "mmap", { { "hog", mmap_hog }, { "victim", mmap_victim } } },
		{ "inode", { { "hog", inode_hog }, { "victim", inode_victim } } },
		{ "fsync", { { "victim", fsync_victim } } },
		{ "spin", { { "rival", spin_rival }, { "victim", spin_victim } } },
		{ "deadlock", { { "rival", deadlock_rival }, { "victim", deadlock_victim } } },
	};
	size_t play = 0, count = 0;
	pthread_t threads[3];

	while (argc >= 2 && play < sizeof(plays) / sizeof(*plays) &&
	       strcmp(argv[1], plays[play].name) != 0)
		play++;
	if (argc < 2 || play == sizeof(plays) / sizeof(*plays))
		errx(2, "usage: stalls mutex | mmap | inode FILE | fsync FILE | spin | deadlock");
	const char *wanted_rounds = getenv("STALLS_ROUNDS");

	if (wanted_rounds)
		rounds = (int)strtol(wanted_rounds, NULL, 10);
	if (argc > 2)
		file = (int)MUST(open(argv[2], O_WRONLY | O_CREAT, 0600));
	if (!strcmp(argv[1], "spin"))
		one_cpu_keep();
	pthread_barrier_init(&together, NULL, play ? 2 : 3);
	for (int i = 0; !play && i < PARKED_THREADS; i++)
		role_start(&sleeper);
	for (; count < 3 && plays[play].roles[count].name; count++)
		threads[count] = role_start(&plays[play].roles[count]);
	if (!strcmp(argv[1], "deadlock"))
		sleep_ms(60000);
	while (count--)
		pthread_join(threads[count], NULL);
	return 0;
}
