// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/output/syncer.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "base/vec.h"

/* A chunk is written within 1 s, which leaves the disk 2 s of the 5 s that a crash may cost. */
#define PERIOD_S 2

struct descriptors {
	VEC_MEMBERS(int);
};

struct syncer {
	pthread_t thread;
	atomic_int failure;
	pthread_mutex_t lock;
	pthread_cond_t stop_asked;
	int followed; /* or -1; only the thread closes descriptors */
	struct descriptors leaving;
	bool stopping;
};

/* Some filesystems cannot sync, or cannot sync a folder; nothing better can be done there. */
static void descriptor_sync(struct syncer *syncer, int fd)
{
	if (fd >= 0 && fdatasync(fd) && errno != EINVAL && errno != ENOTSUP && !syncer->failure)
		syncer->failure = errno;
}

static void *syncer_run(void *argument)
{
	struct syncer *syncer = argument;
	struct timespec due;

	for (bool last = false; !last;) {
		clock_gettime(CLOCK_MONOTONIC, &due);
		due.tv_sec += PERIOD_S;
		pthread_mutex_lock(&syncer->lock);
		if (!syncer->stopping)
			pthread_cond_clockwait(&syncer->stop_asked, &syncer->lock, CLOCK_MONOTONIC,
					       &due);

		AUTO_VEC struct descriptors leaving = syncer->leaving;
		int followed = syncer->followed;

		syncer->leaving = (struct descriptors){ 0 };
		last = syncer->stopping;
		pthread_mutex_unlock(&syncer->lock);
		descriptor_sync(syncer, followed);
		vec_each(&leaving, fd) {
			descriptor_sync(syncer, *fd);
			close(*fd);
		}
	}
	return NULL;
}

struct syncer *syncer_new(void)
{
	AUTO_FREE struct syncer *syncer = xcalloc(1, sizeof(*syncer));

	syncer->followed = -1;
	pthread_mutex_init(&syncer->lock, NULL);
	pthread_cond_init(&syncer->stop_asked, NULL);
	return pthread_create(&syncer->thread, NULL, syncer_run, syncer) ? NULL : TAKE(syncer);
}

void syncer_once(struct syncer *syncer, int fd)
{
	pthread_mutex_lock(&syncer->lock);
	if (fd >= 0)
		vec_push(&syncer->leaving, fd);
	pthread_mutex_unlock(&syncer->lock);
}

void syncer_follow(struct syncer *syncer, int fd)
{
	pthread_mutex_lock(&syncer->lock);
	int earlier = TAKE_LEAVING(syncer->followed, fd);

	pthread_mutex_unlock(&syncer->lock);
	syncer_once(syncer, earlier);
}

int syncer_failure(const struct syncer *syncer)
{
	return syncer->failure;
}

int syncer_finish(struct syncer *syncer)
{
	if (!syncer)
		return 0;
	syncer_follow(syncer, -1);
	pthread_mutex_lock(&syncer->lock);
	syncer->stopping = true;
	pthread_cond_signal(&syncer->stop_asked);
	pthread_mutex_unlock(&syncer->lock);
	pthread_join(syncer->thread, NULL);

	int failure = syncer->failure;

	free(syncer);
	return failure;
}
