// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/timed_job.h"
#include "base/units.h"

#include <signal.h>
#include <time.h>

#define STUCK_MAX 16

struct helper {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	timed_job_step *run, *discard;
	void *job; /* NULL while there is none */
	bool dismissed;
	u32 tid; /* 0 until it has run */
};

bool quiet_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *context)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	bool started = !pthread_create(thread, NULL, run, context);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (started)
		pthread_setname_np(*thread, name);
	return started;
}

static void *helper_work(void *context)
{
	struct helper *helper = context;

	pthread_mutex_lock(&helper->lock);
	helper->tid = (u32)gettid();
	while (!helper->dismissed) {
		if (!helper->job) {
			pthread_cond_wait(&helper->changed, &helper->lock);
			continue;
		}
		pthread_mutex_unlock(&helper->lock);
		helper->run(helper->job);
		pthread_mutex_lock(&helper->lock);
		if (!helper->dismissed)
			helper->job = NULL;
		pthread_mutex_unlock(&helper->lock);
		pthread_cond_signal(&helper->changed);
		pthread_mutex_lock(&helper->lock);
	}
	pthread_mutex_unlock(&helper->lock);
	if (helper->job)
		helper->discard(helper->job);
	return NULL;
}

static struct helper *helper_new(void)
{
	AUTO_FREE struct helper *helper = xcalloc(1, sizeof(*helper));

	pthread_mutex_init(&helper->lock, NULL);
	pthread_cond_init(&helper->changed, NULL);
	if (!quiet_thread_start(&helper->thread, "krec-files", helper_work, helper))
		return NULL;
	return TAKE(helper);
}

static void reap_stuck(struct timed_jobs *timed_jobs)
{
	for (size_t i = timed_jobs->stuck.count; i--;) {
		if (pthread_tryjoin_np(timed_jobs->stuck.items[i]->thread, NULL))
			continue;
		free(timed_jobs->stuck.items[i]);
		timed_jobs->stuck.items[i] = vec_last(&timed_jobs->stuck);
		timed_jobs->stuck.count--;
	}
}

bool timed_jobs_are_stuck(struct timed_jobs *timed_jobs)
{
	reap_stuck(timed_jobs);
	return timed_jobs->stuck.count;
}

bool timed_job_run(struct timed_jobs *timed_jobs, timed_job_step *run, timed_job_step *discard,
		   void *job)
{
	reap_stuck(timed_jobs);
	if (!timed_jobs->ready && timed_jobs->stuck.count < STUCK_MAX)
		timed_jobs->ready = helper_new();

	struct helper *helper = timed_jobs->ready;

	if (!helper) {
		discard(job);
		return false;
	}
	pthread_mutex_lock(&helper->lock);
	helper->run = run;
	helper->discard = discard;
	helper->job = job;
	/* Or the thread that it wakes would at once wait for the lock. */
	pthread_mutex_unlock(&helper->lock);
	pthread_cond_signal(&helper->changed);

	pthread_mutex_lock(&helper->lock);
	for (struct patience patience = { &timed_jobs->pressure }; helper->job;) {
		const u64 deadline_ns = clock_now_ns() + PATIENCE_STEP_MS * NS_PER_MS;

		pthread_cond_clockwait(&helper->changed, &helper->lock, CLOCK_MONOTONIC,
				       &(struct timespec){ (time_t)(deadline_ns / NS_PER_S),
							   (long)(deadline_ns % NS_PER_S) });
		patience.tid = helper->tid;
		if (!helper->job || !patience.tid)
			continue;
		pthread_mutex_unlock(&helper->lock);

		const bool lasts = patience_lasts(&patience);

		pthread_mutex_lock(&helper->lock);
		if (!lasts)
			break;
	}

	bool finished = !helper->job;

	helper->dismissed = !finished;
	pthread_mutex_unlock(&helper->lock);
	if (!finished)
		vec_push(&timed_jobs->stuck, TAKE(timed_jobs->ready));
	return finished;
}

void timed_jobs_release(struct timed_jobs *timed_jobs)
{
	AUTO_FREE struct helper *helper = TAKE(timed_jobs->ready);

	if (helper) {
		pthread_mutex_lock(&helper->lock);
		helper->dismissed = true;
		pthread_cond_signal(&helper->changed);
		pthread_mutex_unlock(&helper->lock);
		pthread_join(helper->thread, NULL);
	}
	/* Those that are still stuck keep their memory until the program ends. */
	reap_stuck(timed_jobs);
	vec_each(&timed_jobs->stuck, stuck)
		pthread_detach((*stuck)->thread);
	vec_release(&timed_jobs->stuck);
}
