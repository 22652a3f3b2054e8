// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/calibration.h"

#include <bpf/bpf.h>
#include <link.h>
#include <sched.h>
#include <sys/syscall.h>

#include "base/units.h"
#include "record/sources/calls/uprobes/sites.h"
#include "record/sources/recording.h"

#define ROUNDS 15
#define CALLS_IN_ROUND 32
#define FRACTION 256
/* How many of its own instructions the function spends between the two timestamps, roughly. */
#define OWN_SHARE_OF_SYSCALL 32

/* The kernel's answers to these are a switch on their argument, and nothing probed lies on the way.
 */
static void priority_max_ask(int policy)
{
	syscall(SYS_sched_get_priority_max, policy);
}

static void priority_min_ask(int policy)
{
	syscall(SYS_sched_get_priority_min, policy);
}

static void user_ask(int ignored UNUSED)
{
	syscall(SYS_getuid);
}

static void group_ask(int ignored UNUSED)
{
	syscall(SYS_getgid);
}

static const struct candidate {
	const char *pattern;
	void (*call)(int argument);
} candidates[] = {
	{ "sys:sched_get_priority_max", priority_max_ask },
	{ "sys:sched_get_priority_min", priority_min_ask },
	{ "sys:getuid", user_ask },
	{ "sys:getgid", group_ask },
};

static __attribute__((noinline)) void user_trial(int argument)
{
	/* Most functions start by saving a register, which a uprobe can emulate without a second
	 * trap. */
#ifdef __x86_64__
	__asm__ volatile("" : : "r"(argument) : "rbx");
#else
	__asm__ volatile("" : : "r"(argument));
#endif
}

const char *trial_function_name(void)
{
	return candidates[0].pattern;
}

static int number_compare(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* The median round, so that an interrupt or a preemption does not count. */
static u64 calls_time(const struct trial *trial)
{
	u64 rounds[ROUNDS];

	for (size_t round = 0; round < ROUNDS; round++) {
		u64 start_ns = clock_now_ns();

		for (int i = 0; i < CALLS_IN_ROUND; i++)
			trial->call(SCHED_OTHER);
		rounds[round] = clock_now_ns() - start_ns;
	}
	qsort(rounds, ROUNDS, sizeof(*rounds), number_compare);
	return rounds[ROUNDS / 2] * FRACTION / CALLS_IN_ROUND;
}

static int own_address_find(struct dl_phdr_info *program, size_t size UNUSED, void *address)
{
	*(u64 *)address = (uintptr_t)user_trial - program->dlpi_addr;
	return 1; /* the first is the program itself */
}

/* Where krec was started by way of the dynamic loader, /proc/self/exe is that loader. */
static bool holds_trial(const struct code *code, u64 address)
{
	u8 start[16];
	u64 offset;

	return code_offset(code, address, &offset) &&
	       pread(code->fd, start, sizeof(start), (off_t)offset) == sizeof(start) &&
	       !memcmp(start, (const void *)user_trial, sizeof(start));
}

void trial_plan_user(struct calibration *calibration, struct probes *probes, struct sites *sites)
{
	struct trial *trial = &calibration->trials[BACKEND_UPROBE];
	struct error ignored;
	struct probed_file *file = sites_open(sites, "/proc/self/exe", &ignored);
	u64 address = 0;

	dl_iterate_phdr(own_address_find, &address);
	trial->probe = file && holds_trial(file->code, address)
			       ? probes_add_user(probes, file, "user_trial", address)
			       : NULL;
	trial->call = user_trial;
}

static void kernel_trial_choose(struct trial *trial, struct probes *probes)
{
	const struct kallsyms *kallsyms = probes->catalog->kallsyms;

	for (size_t i = 0; i < ARRAY_SIZE(candidates) && !trial->probe; i++) {
		AUTO_FREE char *name = pattern_expand(candidates[i].pattern);
		const struct kernel_symbol *symbol =
			kallsyms_at(kallsyms, kallsyms_address(kallsyms, name));

		if (!symbol || probes_find(probes, symbol))
			continue;
		trial->probe = probes_add(probes, symbol);
		trial->call = candidates[i].call;
	}
}

struct probe *trial_prepare(struct calibration *calibration, struct probes *probes,
			    enum call_backend backend)
{
	struct trial *trial = &calibration->trials[backend];

	if (trial->probe && trial->probe->is_trial)
		return NULL;
	if (backend != BACKEND_UPROBE)
		kernel_trial_choose(trial, probes);
	if (!trial->probe || trial->probe->failure)
		return NULL;
	trial->probe->is_trial = true;
	trial->bare_ns = calls_time(trial);
	return trial->probe;
}

static bool trial_switch(struct recording *recording, u64 on)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &on, .ctx_size_in = sizeof(on));

	return !bpf_prog_test_run_opts(loader_fd(&recording->loader, "krec_calls_trial"), &run) &&
	       !run.retval;
}

static u64 added_ns(const struct trial *trial)
{
	u64 probed = calls_time(trial);

	return (probed - MIN(probed, trial->bare_ns) + FRACTION / 2) / FRACTION;
}

void trial_run(struct calibration *calibration, struct recording *recording,
	       enum call_backend backend)
{
	struct trial *trial = &calibration->trials[backend];

	if (!trial->probe || !trial->probe->live || trial->done)
		return;
	trial->idle_ns = added_ns(trial);
	if (!trial_switch(recording, true))
		return;
	trial->cost_ns = added_ns(trial);
	trial->done = trial_switch(recording, false);
	/* The observer below turns this into its final form. */
	recording_note(recording,
		       NOTE(calibration, .backend = backend, .outside_ns = trial->cost_ns,
			    .idle_ns = trial->idle_ns,
			    .inside_ns = trial->bare_ns / FRACTION / OWN_SHARE_OF_SYSCALL));
}

static bool trial_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct calibration *calibration = context;

	if (event->type == EVENT_trial_enter)
		calibration->entered_ns = event->time_ns;
	else if (calibration->entered_ns)
		vec_push(&calibration->durations,
			 event->time_ns - TAKE_LEAVING(calibration->entered_ns, 0));
	return false;
}

static bool result_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct event_calibration *result = (struct event_calibration *)event;
	struct numbers *durations = &((struct calibration *)context)->durations;
	size_t count = durations->count;
	u64 own_ns = result->inside_ns, cost_ns = result->outside_ns;

	if (!count)
		return false;
	vec_sort(durations, number_compare);
	u64 median_ns = durations->items[count / 2];

	result->inside_ns = median_ns - MIN(median_ns, own_ns);
	result->outside_ns = cost_ns - MIN(cost_ns, result->inside_ns);
	/* Even where every trial is the same, another function's probe differs by a few per cent.
	 */
	result->noise_ns =
		MAX(durations->items[count * 9 / 10] - durations->items[count / 10], cost_ns / 50);
	durations->count = 0;
	return true;
}

void calibration_observe(struct calibration *calibration, struct recording *recording)
{
	recording_observe(recording,
			  (struct observer){ EVENT_trial_enter, trial_observe, calibration });
	recording_observe(recording,
			  (struct observer){ EVENT_trial_exit, trial_observe, calibration });
	recording_observe(recording,
			  (struct observer){ EVENT_calibration, result_observe, calibration });
}

void calibration_release(struct calibration *calibration)
{
	vec_release(&calibration->durations);
}
