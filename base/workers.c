// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/workers.h"

#include <assert.h>
#include <pthread.h>

#include "base/vec.h"

struct slot {
	void *job;
	bool done;
};

struct workers {
	void (*run)(void *job);
	VEC(pthread_t) threads;
	pthread_mutex_t lock;
	pthread_cond_t has_work, has_result;
	size_t taken, started, given, max_jobs;
	bool closing;
	struct slot slots[];
};

static void *work(void *argument)
{
	struct workers *workers = argument;

	pthread_mutex_lock(&workers->lock);
	while (!workers->closing) {
		if (workers->started == workers->given) {
			pthread_cond_wait(&workers->has_work, &workers->lock);
			continue;
		}
		struct slot *slot = &workers->slots[workers->started++ % workers->max_jobs];

		pthread_mutex_unlock(&workers->lock);
		workers->run(slot->job);
		pthread_mutex_lock(&workers->lock);
		slot->done = true;
		pthread_cond_signal(&workers->has_result);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

struct workers *workers_new(unsigned threads, size_t max_jobs, void (*run)(void *job))
{
	struct workers *workers = xcalloc(1, sizeof(*workers) + max_jobs * sizeof(struct slot));
	pthread_t thread;

	workers->run = run;
	workers->max_jobs = max_jobs;
	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->has_work, NULL);
	pthread_cond_init(&workers->has_result, NULL);
	while (threads-- && !pthread_create(&thread, NULL, work, workers))
		vec_push(&workers->threads, thread);
	return workers;
}

void workers_free(struct workers *workers)
{
	if (!workers)
		return;
	assert(!workers_pending(workers));
	pthread_mutex_lock(&workers->lock);
	workers->closing = true;
	pthread_cond_broadcast(&workers->has_work);
	pthread_mutex_unlock(&workers->lock);
	vec_each(&workers->threads, thread)
		pthread_join(*thread, NULL);
	vec_release(&workers->threads);
	free(workers);
}

size_t workers_pending(const struct workers *workers)
{
	return workers->given - workers->taken;
}

void workers_give(struct workers *workers, void *job)
{
	bool run_here = !workers->threads.count;

	assert(workers_pending(workers) < workers->max_jobs);
	if (run_here)
		workers->run(job);
	pthread_mutex_lock(&workers->lock);
	workers->slots[workers->given++ % workers->max_jobs] = (struct slot){ job, run_here };
	pthread_mutex_unlock(&workers->lock);
	pthread_cond_signal(&workers->has_work);
}

void *workers_take(struct workers *workers, bool wait)
{
	if (!workers_pending(workers))
		return NULL;
	struct slot *slot = &workers->slots[workers->taken % workers->max_jobs];

	pthread_mutex_lock(&workers->lock);
	while (wait && !slot->done)
		pthread_cond_wait(&workers->has_result, &workers->lock);
	void *job = slot->done ? slot->job : NULL;

	pthread_mutex_unlock(&workers->lock);
	workers->taken += job != NULL;
	return job;
}
