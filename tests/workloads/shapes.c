// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stacks of known shapes, without frame pointers. Times are CPU time, so load does not change them.
 *
 *   shapes chain MS           main, outer, middle, leaf; a quarter of the time is middle's own
 *   shapes thread MS          the same, on a second thread, after the first has ended
 *   shapes signal MS          the same, in a signal handler
 *   shapes recurse MS DEPTH   leaf, beneath DEPTH calls of recurse
 *   shapes branch MS          leaf, beneath 65,536 different orders of left and right
 *   shapes clock MS           clock_gettime() in a loop
 *   shapes jit MS             generated code, which /tmp/perf-PID.map names; prints the file's name
 *   shapes nap MS COUNT       sleeps COUNT times in first_nap, and as often in second_nap
 *   shapes doze MS            many short waits, then one of MS from the same place
 *   shapes spawn MS PROG...   chain, in a child that then runs PROG
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The barrier after each call keeps it from becoming a jump. */
#define FRAME __attribute__((noinline, used)) static
#define STAY() __asm__ volatile("" ::: "memory")
#define ROUNDS 200000

static long duration_ms;
static char **arguments;

static long used_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_THE_DURATION for (long end_ms = used_ms() + duration_ms; used_ms() < end_ms;)

__attribute__((always_inline)) static inline void burn(long rounds)
{
	for (uint64_t value = 1; rounds--;) {
		value = value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

FRAME void leaf(long rounds)
{
	burn(rounds);
}

/* Rounds of uneven length cannot fall into step with a sampling timer. */
FRAME void middle(void)
{
	static long rounds;

	rounds = (rounds * 421 + 54773) % ROUNDS;
	leaf(3 * rounds);
	burn(rounds);
}

FRAME void outer(void)
{
	FOR_THE_DURATION
	middle();
}

FRAME void *second_thread(void *unused)
{
	outer();
	return unused;
}

static void run_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, second_thread, NULL);
	pthread_exit(NULL);
}

FRAME void handler(int number)
{
	outer();
	__asm__ volatile("" ::"r"(number));
}

FRAME void run_signal(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	STAY();
}

// NOLINTBEGIN(misc-no-recursion): these are here to recurse
FRAME void recurse(long depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		outer();
	STAY();
}

FRAME void right(unsigned turns);

FRAME void left(unsigned turns)
{
	if (turns == 1)
		leaf(ROUNDS / 50);
	else
		(turns & 1 ? right : left)(turns >> 1);
	__asm__ volatile("nop");
}

FRAME void right(unsigned turns)
{
	if (turns == 1)
		leaf(ROUNDS / 50);
	else
		(turns & 1 ? right : left)(turns >> 1);
	STAY();
}
// NOLINTEND(misc-no-recursion)

static void run_recurse(void)
{
	recurse(strtol(arguments[0], NULL, 10));
}

static void run_branch(void)
{
	unsigned turns = 0;

	FOR_THE_DURATION
	for (int i = 0; i < 64; i++)
		left(0x10000 | (turns++ & 0xffff));
}

FRAME void run_clock(void)
{
	struct timespec now;

	FOR_THE_DURATION
	for (int i = 0; i < 10000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* A function that counts its argument down, with a frame pointer. */
#ifdef __aarch64__
static const uint32_t countdown[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
				      0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#else
static const uint8_t countdown[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
				     0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
#endif

FRAME void run_jit(void)
{
	char *code = mmap(NULL, sizeof(countdown), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	if (code == MAP_FAILED || !map)
		exit(1);
	memcpy(code, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + sizeof(countdown));
	fprintf(map, "%lx %zx JS:*count down app.js:1\n", (unsigned long)code, sizeof(countdown));
	fclose(map);
	puts(path);
	FOR_THE_DURATION((void (*)(long))(void *)code)(ROUNDS);
}

FRAME void nap(long us)
{
	usleep((useconds_t)us);
	STAY();
}

FRAME void first_nap(long us)
{
	nap(us);
	__asm__ volatile("nop");
}

FRAME void second_nap(long us)
{
	nap(us);
	STAY();
}

static void run_nap(void)
{
	for (long count = strtol(arguments[0], NULL, 10); count--;) {
		first_nap(duration_ms * 1000);
		second_nap(duration_ms * 1000);
	}
}

static void run_doze(void)
{
	prctl(PR_SET_TIMERSLACK, 1);
	for (int i = 0; i < 2000; i++)
		first_nap(20);
	second_nap(duration_ms * 1000);
}

static void run_spawn(void)
{
	if (!fork()) {
		outer();
		execvp(arguments[0], arguments);
		_exit(127);
	}
	wait(NULL);
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*run)(void);
		int arguments;
	} shapes[] = {
		{ "chain", outer },	  { "thread", run_thread },
		{ "signal", run_signal }, { "recurse", run_recurse, 1 },
		{ "branch", run_branch }, { "clock", run_clock },
		{ "jit", run_jit },	  { "nap", run_nap, 1 },
		{ "doze", run_doze },	  { "spawn", run_spawn, 1 },
	};

	for (size_t i = 0; i < sizeof(shapes) / sizeof(shapes[0]); i++) {
		if (count < 3 + shapes[i].arguments || strcmp(words[1], shapes[i].name) != 0)
			continue;
		duration_ms = strtol(words[2], NULL, 10);
		arguments = words + 3;
		shapes[i].run();
		return 0;
	}
	fputs("usage: see the top of shapes.c\n", stderr);
	return 2;
}
