// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A burst may start when the budget that has built up covers what it is expected to cost. Its cost
 * is this thread's own CPU time, which includes patching the kernel, plus what the probes added
 * to every call that hit them. That counts work on other CPUs as if it held the workload up, so
 * it errs on the safe side.
 */
#include "record/sources/calls/bursts.h"

#include <time.h>

#include "base/units.h"
#include "record/sources/calls/hot_paths.h"

/* The promise is 1%. The rest covers the error of the estimates. */
#define FIRST_BUDGET_PER_MILLE 8
/* Once there is something to show, bursts and the other default sources must together stay in 2%.
 */
#define BUDGET_PER_MILLE 4
#define CHECK_PERIOD_NS (500 * NS_PER_MS)
#define BURST_FUNCTIONS 64
/* Where probes are attached one by one, only so many roots are, with nothing beneath them. */
#define BURST_SINGLES 2
/* A burst ends after this many probed calls, or after this long. */
#define BURST_HITS 6000
#define BURST_MAX_NS (250 * NS_PER_MS)
#define BURST_POLL_NS NS_PER_MS
/* Writing an event to the capture, as a share of what its probe costs. */
#define RECORDER_SHARE_PERCENT 40
/* The first burst has no measurement to go by, but takes about as long as this many system calls.
 */
#define FIRST_COST_SYSCALLS 220000
#define FIRST_COST_MIN_NS (20 * NS_PER_MS)
#define FIRST_COST_MAX_NS (62 * NS_PER_MS)
/* Kprobes go on firing while they are detached, one by one. */
#define FIRST_COST_SINGLES_FACTOR 2

struct bursts {
	struct calls *calls;
	enum call_backend backend;
	struct hot_paths hot;
	u32 count;
	u64 probe_cost_ns; /* of all bursts, beside this thread's own time */
	u64 expected_ns;
};

static u64 thread_cpu_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (u64)used.tv_sec * NS_PER_S + (u64)used.tv_nsec;
}

static u64 spent_ns(const struct bursts *bursts)
{
	return thread_cpu_ns() + bursts->probe_cost_ns;
}

static u64 first_cost_ns(void)
{
	const u64 calls = 200;
	u64 start_ns = thread_cpu_ns();

	for (u64 i = 0; i < calls; i++)
		getppid();
	return MIN(
		MAX((thread_cpu_ns() - start_ns) * FIRST_COST_SYSCALLS / calls, FIRST_COST_MIN_NS),
		FIRST_COST_MAX_NS);
}

static void state_report(const struct bursts *bursts, const char *why_not)
{
	struct recording *recording = bursts->calls->recording;

	if (bursts->count)
		recording_cover(
			recording, SOURCE_calls,
			"the hottest kernel paths were measured in %u burst%s, at an estimated cost of %s",
			bursts->count, plural(bursts->count),
			duration_format(spent_ns(bursts)).text);
	else
		recording_cover(recording, SOURCE_calls,
				"nothing was measured: %s; -f FUNC measures a function throughout",
				why_not);
}

static void probes_mark(struct calls *calls, const struct probe_list *chosen, bool live)
{
	vec_each(chosen, probe) {
		if ((*probe)->failure)
			continue;
		(*probe)->live = live;
		probe_note(*probe, calls->recording);
	}
}

/* Returns the hits while it was armed. */
static u64 burst_measure(struct bursts *bursts, const struct probe_list *chosen)
{
	struct calls *calls = bursts->calls;
	u64 first_hit = calls_hits(calls), end_ns = clock_now_ns() + BURST_MAX_NS;

	probes_mark(calls, chosen, true);
	calls_arm(calls, GENERATION(++bursts->count, STAGE_NARROW));
	state_report(bursts, "");
	while (calls_pause(calls, BURST_POLL_NS) && clock_now_ns() < end_ns &&
	       calls_hits(calls) - first_hit < BURST_HITS)
		continue;
	/* Marked first, so that every call inside the marks is whole. */
	probes_mark(calls, chosen, false);
	calls_arm(calls, 0);
	return calls_hits(calls) - first_hit;
}

/* False if the kernel will not have it. */
static bool burst_run(struct bursts *bursts, const struct probe_list *chosen)
{
	struct calls *calls = bursts->calls;
	const struct trial *trial = &calls->calibration.trials[bursts->backend];
	struct probe *trial_probe =
		trial_prepare(&calls->calibration, &calls->probes, bursts->backend);
	AUTO_VEC struct probe_list all = { 0 };
	u64 first_hit = calls_hits(calls), recorded = 0;

	vec_each(chosen, probe)
		vec_push(&all, *probe);
	if (trial_probe)
		vec_push(&all, trial_probe);
	recording_note(calls->recording, NOTE(burst, .active = true));
	backends_attach(&calls->backends, bursts->backend, all.items, all.count);
	trial_run(&calls->calibration, calls->recording, bursts->backend);
	u64 hit_ns = trial->cost_ns * (100 + RECORDER_SHARE_PERCENT) / 100;
	bool attached = calls->backends.attachments.count && trial->done;

	if (attached)
		recorded = burst_measure(bursts, chosen);
	calls_count_skipped(calls);
	while (backends_detach_one(&calls->backends))
		continue;
	calls->skipped = backends_skipped(&calls->backends);
	recording_note(calls->recording, NOTE(burst, .active = false));
	bursts->probe_cost_ns +=
		recorded * hit_ns + (calls_hits(calls) - first_hit - recorded) * trial->idle_ns;
	return attached;
}

void bursts_load(struct calls *calls)
{
	calls->backends.one_role = true;
	backends_load(&calls->backends, backends_by_address(&calls->backends), ROLE_INNER);
}

void bursts_run(struct calls *calls)
{
	struct recording *recording = calls->recording;
	struct bursts bursts = { calls, backends_by_address(&calls->backends) };
	bool multi = bursts.backend == BACKEND_MULTI;

	bursts.expected_ns = first_cost_ns() * (multi ? 1 : FIRST_COST_SINGLES_FACTOR);
	calls_hurry();
	for (bool said_cold = false; calls_pause(calls, CHECK_PERIOD_NS);) {
		u64 before_ns = spent_ns(&bursts);
		u64 per_mille = bursts.count ? BUDGET_PER_MILLE : FIRST_BUDGET_PER_MILLE;
		AUTO_VEC struct probe_list chosen = { 0 };

		if (before_ns + bursts.expected_ns >
		    (clock_now_ns() - recording->start_ns) * per_mille / 1000)
			continue;
		hot_paths_choose(&bursts.hot, calls,
				 multi ? calls->options.max_functions ?: BURST_FUNCTIONS
				       : BURST_SINGLES,
				 multi, &chosen);
		if (!chosen.count) {
			if (!TAKE_LEAVING(said_cold, true))
				state_report(&bursts, "no kernel path was hot enough");
			continue;
		}
		bool attached = burst_run(&bursts, &chosen);

		bursts.expected_ns = spent_ns(&bursts) - before_ns;
		state_report(&bursts, "the kernel refused the probes");
		if (!attached)
			break;
	}
	hot_paths_release(&bursts.hot);
}
