// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/scheduling.h"

#define STATE_DEAD (THREAD_UNSEEN + 1)
#define MOST_BREAKS_PERCENT 5

/* In the field common_flags. */
#define FLAG_HARDIRQ 0x08
#define FLAG_SOFTIRQ 0x10
#define FLAG_NMI 0x40

/* The numbers differ between kernels, and the letters that each prints do not. */
static u32 state_parse(const char *line)
{
	static const char letters[] = {
		[THREAD_RUNNABLE] = 'R', [THREAD_SLEEPING] = 'S', [THREAD_DISK] = 'D',
		[THREAD_IDLE] = 'I',	 [THREAD_STOPPED] = 'T',  [THREAD_TRACED] = 't',
		[THREAD_PARKED] = 'P'
	};
	static const char label[] = " prev_state=";
	const char *state = strstr(line, label);

	if (!state || !*(state += strlen(label)))
		return THREAD_UNSEEN;
	if (strchr("XZx", *state))
		return STATE_DEAD;
	if (!strncmp(state, "D|N", strlen("D|N")))
		return THREAD_IDLE;

	const char *letter = memchr(letters, *state, sizeof(letters));

	return letter ? (u32)(letter - letters) : THREAD_UNSEEN;
}

static u32 state_of(struct scheduling *scheduling, struct import *import, const struct hit *hit)
{
	const u64 number = hit_number_called(hit, "prev_state");
	u32 *state = map_get(&scheduling->states, number);

	if (!state) {
		AUTO_NAME struct text *line = hit_line(hit, &import->names);

		state = xmemdup(&(u32){ state_parse(line->bytes) }, sizeof(*state));
		map_add(&scheduling->states, number, state);
	}
	return *state;
}

static struct thread *thread_named(struct threads *threads, struct import *import,
				   const struct hit *hit, const char *id_field,
				   const char *name_field)
{
	struct thread *thread = thread_get(threads, import, (u32)hit_number_called(hit, id_field));

	thread_name(thread, import, hit_string_called(hit, name_field));
	return thread;
}

static void switch_convert(struct scheduling *scheduling, struct threads *threads,
			   struct import *import, const struct hit *hit, struct thread *former,
			   struct thread *next)
{
	const u32 state = state_of(scheduling, import, hit);

	if (state == STATE_DEAD)
		thread_end(former, import);
	else if (former->tid)
		IMPORT_ADD(import, sched, switch_out, thread_key(threads, import, former),
			   .state = state, .stack = hit->stack);
	if (next->tid)
		IMPORT_ADD(import, sched, switch_in, thread_key(threads, import, next),
			   .serial = 0);
}

void scheduling_switch(struct scheduling *scheduling, struct threads *threads,
		       struct import *import, const struct hit *hit)
{
	/* perf gives the ids of its own PID namespace, and a tracepoint those of the machine. */
	if (hit->thread->tid != (u32)hit_number_called(hit, "common_pid") &&
	    hit->thread->tid != UINT32_MAX)
		scheduling->has_other_ids = true;
	if (scheduling->has_other_ids || import->cpu == CPU_NONE)
		return;
	vec_extend(&scheduling->running, (size_t)import->cpu + 1);

	struct thread *former = thread_named(threads, import, hit, "prev_pid", "prev_comm");
	struct thread *next = thread_named(threads, import, hit, "next_pid", "next_comm");
	const struct thread *expected = TAKE_LEAVING(scheduling->running.items[import->cpu], next);
	const bool is_break = expected && expected != former;

	scheduling->switches++;
	scheduling->breaks += is_break;
	if (!scheduling->is_converted)
		return;
	if (is_break && expected->tid && expected->key) {
		AUTO_NAME struct text *source =
			text_from(&import->names, source_name(SOURCE_sched));

		IMPORT_ADD(import, sched, loss, 0, .source = source, .cause = LOSS_UNMATCHED,
			   .count = 1, .total = ++scheduling->unmatched);
	}
	switch_convert(scheduling, threads, import, hit, former, next);
}

static enum context context_of(const struct hit *hit)
{
	const u64 flags = hit_number_called(hit, "common_flags");

	if (flags & FLAG_NMI)
		return CONTEXT_NMI;
	if (flags & FLAG_HARDIRQ)
		return CONTEXT_IRQ;
	return flags & FLAG_SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_TASK;
}

/* sched_waking is always in the waker's context, and sched_wakeup need not be. */
void scheduling_wake(struct scheduling *scheduling, struct threads *threads, struct import *import,
		     const struct hit *hit)
{
	const bool is_waking = !strcmp(hit->event->name, "sched_waking"),
		   is_wakeup = !strcmp(hit->event->name, "sched_wakeup");

	scheduling->has_waking |= is_waking;
	scheduling->has_wakeup |= is_wakeup;
	if (!scheduling->is_converted || (is_wakeup && scheduling->has_waking))
		return;

	struct thread *woken = thread_named(threads, import, hit, "pid", "comm");
	const u32 waker = thread_key(threads, import, hit->thread);

	IMPORT_ADD(import, sched, wakeup, thread_key(threads, import, woken), .waker = waker,
		   .context = context_of(hit), .target_cpu = hit_number_called(hit, "target_cpu"),
		   .stack = hit->stack);
}

static void survey_conclude(struct scheduling *scheduling, struct import *import)
{
	u32 switching_cpus = 0;

	if (scheduling->has_other_ids)
		return import_note(
			import,
			"Waits are not converted, because perf ran in a PID namespace, whose ids are not those of sched_switch.");
	if (scheduling->breaks * 100 > scheduling->switches * MOST_BREAKS_PERCENT)
		return import_note(
			import,
			"Waits are not converted, because the recording lacks many of the switches. Record sched_switch on the whole machine.");
	if (!scheduling->switches)
		return;
	scheduling->is_converted = true;
	import_add(import, SOURCE_sched, MAKE_EVENT(switch_in, 0, 0, 0, .serial = 0));
	import_caveat(import, SOURCE_sched,
		      "a thread is known only from its first switch on, and a wait has no lock.");
	if (!scheduling->has_waking && !scheduling->has_wakeup)
		import_caveat(
			import, SOURCE_sched,
			"The recording has no wake-ups, so it cannot tell sleeping from waiting for a CPU.");
	vec_each(&scheduling->running, thread)
		switching_cpus += *thread != NULL;
	import->is_whole_machine = switching_cpus >= import->cpu_count;
	if (!import->is_whole_machine)
		import_caveat(
			import, SOURCE_sched,
			"Only %u of %u CPUs have switches, and any time on the others counts as waiting.",
			switching_cpus, import->cpu_count);
}

void scheduling_finish(struct scheduling *scheduling, struct import *import)
{
	if (import_is_survey(import))
		survey_conclude(scheduling, import);
	vec_release(&scheduling->running);
	map_release_values(&scheduling->states);
}
