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

/* These refuse the id at once. */
static void policy_ask(int ignored UNUSED)
{
	syscall(SYS_sched_getscheduler, -1);
}

static void parameters_ask(int ignored UNUSED)
{
	syscall(SYS_sched_getparam, -1, NULL);
}

static void personality_ask(int ignored UNUSED)
{
	syscall(SYS_personality, UINT32_MAX);
}

static const struct candidate {
	const char *pattern;
	void (*call)(int argument);
} candidates[] = {
	{ "sys:sched_get_priority_max", priority_max_ask },
	{ "sys:sched_get_priority_min", priority_min_ask },
	{ "sys:sched_getscheduler", policy_ask },
	{ "sys:sched_getparam", parameters_ask },
	{ "sys:personality", personality_ask },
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
static u64 calls_time(void (*call)(int argument))
{
	u64 rounds[ROUNDS];

	for (size_t round = 0; round < ROUNDS; round++) {
		u64 start_ns = clock_now_ns();

		for (int i = 0; i < CALLS_IN_ROUND; i++)
			call(SCHED_OTHER);
		rounds[round] = clock_now_ns() - start_ns;
	}
	qsort(rounds, ROUNDS, sizeof(*rounds), number_compare);
	return rounds[ROUNDS / 2] * FRACTION / CALLS_IN_ROUND;
}

static s64 trial_time(const struct trial *trial)
{
	return (s64)calls_time(trial->call) - (trial->twin ? (s64)calls_time(trial->twin) : 0);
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

static const struct kernel_symbol *candidate_symbol(const struct probes *probes, size_t index)
{
	AUTO_FREE char *name = pattern_expand(candidates[index].pattern);
	const struct kallsyms *kallsyms = probes->catalog->kallsyms;

	return kallsyms_at(kallsyms, kallsyms_address(kallsyms, name));
}

bool trials_are_crowded(const struct probes *probes)
{
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		const struct kernel_symbol *symbol = candidate_symbol(probes, i);
		const struct probe *probe = symbol ? probes_find(probes, symbol) : NULL;

		if (probe && probe->flags & FUNCTION_ROOT)
			return true;
	}
	return false;
}

/* The first that has no probe yet, or NULL. */
static struct probe *candidate_take(struct probes *probes, void (**call)(int argument))
{
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		const struct kernel_symbol *symbol = candidate_symbol(probes, i);
		struct probe *probe =
			symbol && !probes_find(probes, symbol) ? probes_add(probes, symbol) : NULL;

		if (!probe)
			continue;
		probe->is_trial = true;
		*call = candidates[i].call;
		return probe;
	}
	return NULL;
}

static void kernel_trial_choose(struct trial *trial, struct probes *probes, unsigned which)
{
	if (which == TRIAL_TWINNED) {
		if (candidate_take(probes, &trial->twin))
			trial->probe = candidate_take(probes, &trial->call);
	} else if (!trials_are_crowded(probes)) {
		trial->probe = candidate_take(probes, &trial->call);
	} else if (candidate_symbol(probes, 0)) {
		trial->probe = probes_add_spare(probes, candidate_symbol(probes, 0));
		trial->call = candidates[0].call;
	}
}

struct probe *trial_prepare(struct calibration *calibration, struct probes *probes, unsigned which)
{
	struct trial *trial = &calibration->trials[which];

	if (!trial->probe && which != BACKEND_UPROBE)
		kernel_trial_choose(trial, probes, which);
	if (!trial->probe || trial->probe->failure || trial->probe->live)
		return NULL;
	trial->probe->is_trial = true;
	if (!trial->bare_ns) {
		trial->bare_ns = trial_time(trial);
		trial->twin_bare_ns = trial->twin ? calls_time(trial->twin) : 0;
		trial->own_ns = (trial->twin ? calls_time(trial->call) : (u64)trial->bare_ns) /
				FRACTION / OWN_SHARE_OF_SYSCALL;
	}
	return trial->probe;
}

static bool trial_switch(struct recording *recording, u64 state)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &state, .ctx_size_in = sizeof(state));

	return !bpf_prog_test_run_opts(loader_fd(&recording->loader, "krec_calls_trial"), &run) &&
	       !run.retval;
}

static u64 added_ns(const struct trial *trial)
{
	return (u64)(MAX(trial_time(trial) - trial->bare_ns, 0) + FRACTION / 2) / FRACTION;
}

void trial_run(struct calibration *calibration, struct recording *recording, unsigned which)
{
	enum call_backend backend = which == TRIAL_TWINNED ? BACKEND_MULTI : which;
	struct trial *trial = &calibration->trials[which];

	if (!trial->probe || !(trial->probe->live || trial->probe->is_wide) || trial->done)
		return;
	/* This gives the thread a state, without which its probes take a longer way. */
	trial_switch(recording, TRIAL_OFF);
	trial->idle_ns = added_ns(trial);
	if (!trial_switch(recording, TRIAL_SILENT))
		return;
	u64 silent_ns = backend == BACKEND_UPROBE ? 0 : added_ns(trial);

	trial_switch(recording, TRIAL_RECORDED);
	/* The stack's offset is random for each system call, and each is a new path the first time.
	 */
	if (backend != BACKEND_UPROBE)
		trial_time(trial);
	trial->cost_ns = added_ns(trial);
	trial->done = trial_switch(recording, TRIAL_OFF);
	u64 tail_ns =
		trial->tail_cost_ns ? trial->cost_ns - MIN(trial->tail_cost_ns, trial->cost_ns) : 0;

	/* The kernel takes a little longer over functions whose address is used, as most are. */
	if (trial->caller_cost_ns)
		trial->cost_ns = (2 * trial->cost_ns + trial->caller_cost_ns + 1) / 3;
	vec_each(&recording->rings.readers, reader)
		reader->ring->calls.costs[backend] = (struct probe_costs){
			(u32)trial->idle_ns, (u32)silent_ns,
			(u32)(silent_ns ? (trial->cost_ns - MIN(silent_ns, trial->cost_ns)) / 2 : 0)
		};
	/* The observer below turns this into its final form. */
	recording_note(recording,
		       NOTE(calibration, .backend = backend, .outside_ns = trial->cost_ns,
			    .idle_ns = trial->idle_ns, .inside_ns = trial->own_ns,
			    .noise_ns = trial->probe->id, .tail_ns = tail_ns));
}

u64 trial_run_lookup(const struct calibration *calibration)
{
	const struct trial *near = &calibration->trials[TRIAL_TWINNED];
	const struct trial *far = &calibration->trials[TRIAL_FAR];
	const s64 steps = (s64)far->probe->lookup_steps - near->probe->lookup_steps;
	const s64 bare = far->bare_ns - (near->bare_ns + (s64)near->twin_bare_ns);
	const s64 added = (s64)calls_time(far->call) - (s64)calls_time(near->call) - bare;

	return steps > 0 && added > 0 ? (u64)(added * PS_PER_NS / FRACTION / steps) : 0;
}

struct probe *trial_tail_caller(struct probes *probes)
{
	const struct kallsyms *kallsyms = probes->catalog->kallsyms;
	const struct kernel_symbol *symbol =
		kallsyms_at(kallsyms, kallsyms_address(kallsyms, "x64_sys_call"));
	struct probe *probe = symbol && !catalog_refusal(probes->catalog, symbol) &&
					      !probe_is_taken(probes_find(probes, symbol))
				      ? probes_add_spare(probes, symbol)
				      : NULL;

	if (probe)
		probe->is_trial = true;
	return probe;
}

void trial_run_tail(struct calibration *calibration, struct recording *recording,
		    enum call_backend backend)
{
	const struct trial *trial = &calibration->trials[TRIAL_TWINNED];

	if (!trial_switch(recording, TRIAL_RECORDED))
		return;
	trial_time(trial);
	calibration->trials[backend].tail_cost_ns = added_ns(trial);
	calibration->trials[backend].caller_cost_ns =
		(MAX(calls_time(trial->twin), trial->twin_bare_ns) - trial->twin_bare_ns) /
		FRACTION;
	trial_switch(recording, TRIAL_OFF);
}

static bool trial_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct calibration *calibration = context;

	if (event->type == EVENT_trial_enter)
		calibration->entered_ns = event->time_ns;
	else if (calibration->entered_ns)
		vec_push(&calibration->calls,
			 (struct trial_call){ EVENT_AS(trial_exit, event)->function,
					      event->time_ns -
						      TAKE_LEAVING(calibration->entered_ns, 0) });
	return false;
}

static bool result_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	struct event_calibration *result = (struct event_calibration *)event;
	struct calibration *calibration = context;
	u64 own_ns = result->inside_ns, cost_ns = result->outside_ns, function = result->noise_ns;
	AUTO_VEC struct numbers durations = { 0 };

	vec_each(&calibration->calls, call)
		if (call->function == function)
			vec_push(&durations, call->duration_ns);
	calibration->calls.count = 0;
	size_t count = durations.count;

	if (!count)
		return false;
	vec_sort(&durations, number_compare);
	u64 median_ns = durations.items[count / 2];

	result->inside_ns = median_ns - MIN(median_ns, own_ns);
	result->outside_ns = cost_ns - MIN(cost_ns, result->inside_ns);
	/* Even where every trial is the same, another function's probe differs by a few per cent.
	 */
	result->noise_ns =
		MAX(durations.items[count * 9 / 10] - durations.items[count / 10], cost_ns / 50);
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
	vec_release(&calibration->calls);
}
