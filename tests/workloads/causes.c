// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * causes NAME [FILE]: a small server with one planted cause of slowness, or `healthy`.
 *
 * Three clients each send a request every 2 ms through a pipe to a worker of their own, for 2 s.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))
#define WORKERS 3
#define REQUESTS 800
#define RARELY 200

static const char *cause, *path;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER,
		       index_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t *shared_lock;
static pthread_rwlock_t config_lock = PTHREAD_RWLOCK_INITIALIZER;
static sem_t connections;
static int log_pipe[2];
static volatile unsigned long sink;

struct channel {
	int requests[2], replies[2];
};

static bool is(const char *name)
{
	return !strcmp(cause, name);
}

static void must(bool succeeded)
{
	if (!succeeded)
		abort();
}

static inline __attribute__((always_inline)) void compute(long us)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (int i = 0; i < 20000; i++)
			sink += 1;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < us);
}

/* The last statement of each keeps its frame on the stack. */
NAMED static void rebuild_index(void)
{
	compute(120000);
}

NAMED static void reload_settings(void)
{
	usleep(120000);
	sink += 1;
}

NAMED static void run_hook(void)
{
	pid_t child = fork();

	if (!child) {
		execlp("sleep", "sleep", "0.12", NULL);
		_exit(1);
	}
	waitpid(child, NULL, 0);
	sink += 1;
}

NAMED static void look_up(pthread_mutex_t *lock)
{
	pthread_mutex_lock(lock);
	sink += 1;
	pthread_mutex_unlock(lock);
}

NAMED static void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
	pthread_mutex_lock(first);
	usleep(100000);
	look_up(second);
	pthread_mutex_unlock(first);
}

NAMED static void borrow_connection(void)
{
	sem_wait(&connections);
	usleep(8000);
	sem_post(&connections);
	sink += 1;
}

NAMED static void append_record(void)
{
	int fd = open(path, O_RDWR | O_CREAT, 0600);

	must(fd >= 0 && !flock(fd, LOCK_EX));
	close(fd);
	sink += 1;
}

NAMED static void handle(int worker, int number)
{
	static const char line[4096];
	const bool is_rare = number % RARELY == RARELY / 2;

	compute(20);
	if (is("mutex") || is("spinner") || is("healthy"))
		look_up(&table_lock);
	else if (is("shared"))
		look_up(shared_lock);
	else if (is("rwlock"))
		must(!pthread_rwlock_rdlock(&config_lock) && !pthread_rwlock_unlock(&config_lock));
	else if (is("flock"))
		append_record();
	else if (is("pool") && number < REQUESTS / 10)
		borrow_connection();
	else if (is("consumer") && number < REQUESTS / 10)
		must(write(log_pipe[1], line, sizeof(line)) > 0);
	else if (is("function") && is_rare && !worker)
		rebuild_index();
	else if (is("sleep") && is_rare && !worker)
		reload_settings();
	else if (is("child") && is_rare && !worker)
		run_hook();
	else if (is("deadlock") && is_rare && worker < 2)
		take_both(worker ? &table_lock : &index_lock, worker ? &index_lock : &table_lock);
	sink += 1;
}

static struct channel channels[WORKERS];

static void *serve(void *context)
{
	const struct channel *channel = context;
	char byte;

	prctl(PR_SET_NAME, "server");
	for (int number = 0; read(channel->requests[0], &byte, 1) == 1; number++) {
		handle((int)(channel - channels), number);
		must(write(channel->replies[1], &byte, 1) == 1);
	}
	return NULL;
}

static void *ask(void *context)
{
	const struct channel *channel = context;
	char byte = 0;

	prctl(PR_SET_NAME, "client");
	for (int number = 0; number < REQUESTS; number++) {
		must(write(channel->requests[1], &byte, 1) == 1 &&
		     read(channel->replies[0], &byte, 1) == 1);
		usleep(2000);
	}
	close(channel->requests[1]);
	return NULL;
}

NAMED static void hold(void)
{
	pthread_mutex_t *lock = is("shared") ? shared_lock : &table_lock;
	int fd = is("flock") ? open(path, O_RDWR | O_CREAT, 0600) : -1;

	must(is("flock")    ? !flock(fd, LOCK_EX)
	     : is("rwlock") ? !pthread_rwlock_wrlock(&config_lock)
			    : !pthread_mutex_lock(lock));
	if (is("spinner"))
		rebuild_index();
	else
		reload_settings();
	must(is("flock")    ? !close(fd)
	     : is("rwlock") ? !pthread_rwlock_unlock(&config_lock)
			    : !pthread_mutex_unlock(lock));
}

static void *meddle(void *context)
{
	char line[4096];

	prctl(PR_SET_NAME, "culprit");
	while (is("consumer") && read(log_pipe[0], line, sizeof(line)) > 0)
		usleep(8000);
	for (int round = 0; round < 3 && (is("mutex") || is("spinner") || is("shared") ||
					  is("rwlock") || is("flock"));
	     round++) {
		usleep(400000);
		hold();
	}
	return context;
}

int main(int argc, char **argv)
{
	pthread_t threads[2 * WORKERS], culprit;
	pthread_mutexattr_t sharing;

	must(argc > 1);
	cause = argv[1];
	path = argv[2];
	shared_lock = mmap(NULL, sizeof(*shared_lock), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_init(&sharing);
	pthread_mutexattr_setpshared(&sharing, PTHREAD_PROCESS_SHARED);
	must(!pthread_mutex_init(shared_lock, &sharing) && !sem_init(&connections, 0, 1) &&
	     !pipe(log_pipe));
	if ((is("shared") || is("flock")) && !fork())
		return meddle(NULL) != NULL;
	if (!is("shared") && !is("flock"))
		pthread_create(&culprit, NULL, meddle, NULL);
	for (size_t i = 0; i < WORKERS; i++) {
		must(!pipe(channels[i].requests) && !pipe(channels[i].replies));
		pthread_create(&threads[2 * i], NULL, serve, &channels[i]);
		pthread_create(&threads[2 * i + 1], NULL, ask, &channels[i]);
	}
	for (size_t i = 0; i < sizeof(threads) / sizeof(*threads); i++)
		pthread_join(threads[i], NULL);
	return 0;
}
