// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/wide.h"

#include <inttypes.h>
#include <sys/sysinfo.h>

#include "base/units.h"
#include "record/sources/calls/lookup.h"

/* This leaves the rest of a second for attaching the narrow probes. */
#define WATCH_NS (700 * NS_PER_MS)
/* How long the calls that are open may still take to return through the wide probes. */
#define HANDOVER_NS (20 * NS_PER_MS)
/* Ids that are left for functions that only become known later. */
#define SPARE_IDS 4096
#define MEMORY_PART 8

bool wide_is_wanted(const struct calls *calls)
{
	return calls_max_depth(calls) && !calls->options.no_wide && !calls->options.max_functions;
}

struct sized_symbol {
	u64 module_bytes;
	const struct kernel_symbol *symbol;
};

static int size_order(const void *left, const void *right)
{
	const struct sized_symbol *a = left, *b = right;

	return COMPARE(a->module_bytes, b->module_bytes) ?: COMPARE(a->symbol, b->symbol);
}

/* Where ids run out, the largest modules go without: those are graphics drivers. */
static size_t functions_gather(struct calls *calls, struct probe_list *all)
{
	const struct kallsyms *kallsyms = calls->catalog.kallsyms;
	AUTO_VEC VEC(struct sized_symbol) usable = { 0 };
	AUTO_VEC struct symbol_list found = { 0 };
	size_t left_out = 0;

	catalog_match(&calls->catalog, "*", &found);
	vec_each(&found, symbol) {
		if (catalog_refusal(&calls->catalog, *symbol))
			continue;
		const struct kernel_module *module =
			(*symbol)->module ? kallsyms_module(kallsyms, (*symbol)->module) : NULL;

		vec_push(&usable,
			 (struct sized_symbol){ module ? module->size_bytes : 0, *symbol });
	}
	if (usable.count > FUNCTION_MAX_ID - SPARE_IDS - calls->probes.all.count)
		vec_sort(&usable, size_order);
	vec_each(&usable, function) {
		struct probe *probe = calls->probes.all.count < FUNCTION_MAX_ID - SPARE_IDS
					      ? probes_add(&calls->probes, function->symbol)
					      : probes_find(&calls->probes, function->symbol);

		left_out += !probe;
		if (probe && !probe->is_trial && !(probe->flags & FUNCTION_ROOT))
			vec_push(all, probe);
	}
	return left_out;
}

static bool wide_decline(struct calls *calls, const char *why)
{
	console_say(&calls->recording->console, "not starting with every function probed: %s", why);
	return false;
}

static bool memory_suffices(const struct calls *calls, size_t count)
{
	struct sysinfo machine;

	return !sysinfo(&machine) && backends_return_probe_bytes(&calls->backends, count) <=
					     (u64)machine.totalram * machine.mem_unit / MEMORY_PART;
}

static void cost_tell(struct calls *calls, size_t left_out, u64 lookup_ns)
{
	u64 memory_bytes = backends_return_probe_bytes(&calls->backends, calls->wide_count);
	struct quantity cost = duration_format(
		calls->calibration
			.trials[backends_use_rethook(&calls->backends) ? BACKEND_MULTI
								       : TRIAL_TWINNED]
			.idle_ns +
		lookup_ns);
	struct quantity count = count_format(calls->wide_count);
	struct console *console = &calls->recording->console;

	console_inform(
		console,
		"for about 1 s, all %s kernel functions have a probe, which costs every process %s for each kernel call%s%s; --no-wide turns this off",
		count.text, cost.text, memory_bytes ? ", and takes " : "",
		memory_bytes ? size_format(memory_bytes).text : "");
	if (left_out)
		console_say(console, "%s more, in the largest modules, are too many to have one",
			    count_format(left_out).text);
	recording_cover(
		calls->recording, SOURCE_calls,
		"at the start %s kernel functions had a probe, which cost every process %s for each kernel call",
		count.text, cost.text);
	recording_fact(calls->recording, "calls_search", "%s", left_out ? "scan" : "wide");
}

/* With rethook a probe costs the same however many there are, and the usual trial serves. */
static struct probe *wide_trial_prepare(struct calls *calls)
{
	struct probe *usual = trial_prepare(&calls->calibration, &calls->probes, BACKEND_MULTI);

	if (!backends_use_rethook(&calls->backends))
		return trial_prepare(&calls->calibration, &calls->probes, TRIAL_TWINNED);
	if (usual)
		backends_attach(&calls->backends, BACKEND_MULTI, &usual, 1);
	trial_run(&calls->calibration, calls->recording, BACKEND_MULTI);
	return NULL;
}

/* Orders @all, and appends @trial. Returns the mean steps of a lookup, if those can be timed. */
static u32 lookups_plan(struct calls *calls, struct probe_list *all,
			const struct probe_list *likely, struct probe *trial)
{
	struct probe *far = calls->calibration.trials[TRIAL_FAR].probe;

	lookup_favour(all, likely);
	if (!trial)
		return 0;
	if (far) {
		vec_push(all, all->items[0]);
		all->items[0] = far;
	}
	vec_push(all, trial);
	return far ? lookup_steps_count(all) : 0;
}

bool wide_attach(struct calls *calls, const struct probe_list *likely)
{
	AUTO_VEC struct probe_list all = { 0 };

	if (!calls->catalog.traceable.count)
		return wide_decline(calls, "that takes tracefs, mounted at /sys/kernel/tracing");
	if (!memory_suffices(calls, MIN(calls->catalog.traceable.count, FUNCTION_MAX_ID)))
		return wide_decline(calls,
				    "with so many CPUs, this kernel would need too much memory");
	const bool rough = lookup_is_slow(calls->recording->loader.kernel_types);
	struct probe *trial = wide_trial_prepare(calls);

	if (rough && trial)
		trial_prepare(&calls->calibration, &calls->probes, TRIAL_FAR);
	calls->probes.fentry_possible = false;
	size_t left_out = functions_gather(calls, &all);

	/* Then all are roots. */
	if (!all.count)
		return false;
	const u32 mean_steps = rough ? lookups_plan(calls, &all, likely, trial) : 0;

	if (trial && !rough)
		vec_push(&all, trial);
	console_status(&calls->recording->console, "attaching probes to %s functions",
		       count_format(all.count).text);
	if (!backends_attach_wide(&calls->backends, all.items, all.count))
		return wide_decline(calls, "the kernel refuses it");
	calls->wide_count = all.count;
	calls_arm(calls, GENERATION(0, STAGE_WIDE));
	if (trial)
		trial_run(&calls->calibration, calls->recording, TRIAL_TWINNED);
	const u64 step_ps = mean_steps ? trial_run_lookup(&calls->calibration) : 0;

	recording_note(calls->recording,
		       NOTE(probing, .wide = true, .rough = rough, .step_ps = step_ps));
	cost_tell(calls, left_out, mean_steps * step_ps / PS_PER_NS);
	return true;
}

static void seen_gather(struct calls *calls, struct probe_list *seen)
{
	vec_each(&calls->probes.all, probe)
		if ((*probe)->is_wide && !(*probe)->live && !(*probe)->is_trial &&
		    calls_fired(calls, *probe))
			vec_push(seen, *probe);
}

void wide_watch(struct calls *calls, struct probe_list *seen)
{
	u64 passed_ns = clock_now_ns() - calls->recording->start_ns;

	calls_hurry();
	if (calls_pause(calls, WATCH_NS - MIN(passed_ns, WATCH_NS)))
		seen_gather(calls, seen);
}

static void narrow_attach(struct calls *calls, const struct probe_list *narrow)
{
	struct probe *trial = trial_prepare(&calls->calibration, &calls->probes, BACKEND_MULTI);
	AUTO_VEC struct probe_list all = { 0 };

	vec_each(narrow, probe)
		vec_push(&all, *probe);
	if (trial)
		vec_push(&all, trial);
	backends_attach(&calls->backends, BACKEND_MULTI, all.items, all.count);
	vec_each(narrow, probe)
		probe_note(*probe, calls->recording);
}

void wide_narrow(struct calls *calls, const struct probe_list *narrow)
{
	struct recording *recording = calls->recording;
	AUTO_VEC struct probe_list late = { 0 };

	recording_note(recording, NOTE(probing, .wide = true, .changing = true));
	narrow_attach(calls, narrow);
	calls_arm(calls, GENERATION(1, STAGE_HANDOVER));
	calls_pause(calls, HANDOVER_NS);
	calls_arm(calls, GENERATION(1, STAGE_NARROW));
	recording_note(recording, NOTE(probing, .changing = true));
	recording_fact(recording, "calls_wide_ns", "%" PRIu64,
		       clock_now_ns() - recording->start_ns);
	/* These were first seen while the others were being attached. */
	seen_gather(calls, &late);
	vec_each(&late, probe)
		probe_note(*probe, recording);
	backends_detach_wide(&calls->backends);
	calls->calibration.trials[BACKEND_MULTI].done = false;
	if (!calls->stopping)
		trial_run(&calls->calibration, recording, BACKEND_MULTI);
	recording_note(recording, NOTE(probing, .changing = false));
}
