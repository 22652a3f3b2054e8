// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `calls`: its options, and its steps. */
#include <sys/eventfd.h>

#include "base/units.h"
#include "record/sources/calls/bursts.h"
#include "record/sources/calls/growth.h"
#include "record/sources/calls/roots.h"
#include "record/sources/calls/tree.h"
#include "record/sources/calls/uprobes/attach.h"
#include "record/sources/calls/wide.h"

#define SKIPPED_PERIOD_NS NS_PER_S

static bool depth_parse(const char *value, void *into, struct error *err)
{
	u64 depth;

	if (!count_parse(value, &depth, err))
		return false;
	*(u64 *)into = MIN(depth, DEPTH_UNLIMITED) + 1;
	return true;
}

static bool backend_parse(const char *value, void *into, struct error *err)
{
	for (unsigned backend = 0; backend < BACKEND_UPROBE; backend++)
		if (!strcmp(value, backend_name(backend)))
			return (*(u64 *)into = backend + 1);
	return fail(err, ERR_USAGE, "'%s' is not a back end; choose fentry, multi or kprobe",
		    value);
}

static const struct option_spec calls_options[] = {
	{ "function", 'f', "FUNC",
	  "measure every call of FUNC, with the functions beneath it; repeatable; a glob, sys:openat or ./PATH:FUNC",
	  INTO(struct calls, options.functions) },
	{ "depth", 0, "N", "levels beneath FUNC; 0 is FUNC alone",
	  INTO_AS(depth_parse, struct calls, options.depth) },
	{ "every", 0, "N", "measure one call of FUNC in N",
	  INTO_AS(option_positive, struct calls, options.every) },
	{ "from", 0, "CAPTURE", "probe from the start what an earlier capture saw beneath FUNC",
	  INTO(struct calls, options.earlier_captures) },
	{ "max-functions", 0, "N", "probe this many functions beneath the roots",
	  INTO_AS(option_positive, struct calls, options.max_functions) },
	{ "no-wide", 0, NULL,
	  "never probe every function for a moment to find those beneath FUNC, as that slows every process",
	  INTO(struct calls, options.no_wide) },
	{ "backend", 0, "fentry|multi|kprobe",
	  "attach probes in this way, and not in the one that is measured to be cheapest",
	  INTO_AS(backend_parse, struct calls, options.backend) },
	{ 0 },
};

static bool calls_implied(const void *self)
{
	return ((const struct calls *)self)->options.functions.count > 0;
}

static void catalog_open(struct calls *calls)
{
	struct recording *recording = calls->recording;
	AUTO_FREE char *harmless = pattern_expand(trial_function_name());

	catalog_init(&calls->catalog, recording_kallsyms(recording),
		     recording->loader.kernel_types);
	backends_init(&calls->backends, &recording->loader,
		      signatures_find(&calls->catalog.signatures, harmless, NULL).type_id,
		      recording->verbose);
	calls->probes.fentry_possible = !calls->backends.refusals[BACKEND_FENTRY];
	if (backends_probe_kernel(&calls->backends))
		catalog_read_traceable(&calls->catalog);
}

static bool calls_list(void *self, struct recording *recording, const char *pattern, FILE *out,
		       struct error *err)
{
	struct calls *calls = self;

	calls->recording = recording;
	if (!loader_init(&recording->loader, recording->verbose, err))
		return false;
	catalog_open(calls);
	return roots_list(calls, pattern, out, err);
}

static bool kernel_probes_check(const struct calls *calls, struct error *err)
{
	const char *const *refusals = calls->backends.refusals;

	if (!backends_probe_kernel(&calls->backends))
		return fail(
			err, ERR_UNSUPPORTED,
			"this kernel refuses function probes (fentry: %s; kprobes: %s); without -f, "
			"`kanalyze stacktimes` still estimates a tree from samples",
			refusals[BACKEND_FENTRY], refusals[BACKEND_KPROBE]);
	return calls->catalog.kallsyms->text_start ||
	       fail(err, ERR_UNSUPPORTED,
		    "the kernel hides its addresses; -f takes root or CAP_SYSLOG, and sysctl kernel.kptr_restrict=1 or 0");
}

static bool named_prepare(struct calls *calls, struct error *err)
{
	bool kernel = false;

	vec_each(&calls->options.functions, argument)
		kernel |= !names_user_function(*argument);
	if (kernel)
		catalog_open(calls);
	else
		backends_init(&calls->backends, &calls->recording->loader, 0,
			      calls->recording->verbose);
	return (!kernel || kernel_probes_check(calls, err)) && roots_resolve(calls, err) &&
	       call_arguments_plan(calls, err);
}

/* The kernel's functions are looked up only when the first burst is due. */
static bool bursts_prepare(struct calls *calls, struct error *err)
{
	struct recording *recording = calls->recording;

	if (calls->options.earlier_captures.count || calls->options.backend || calls->options.every)
		return fail(err, ERR_USAGE, "--from, --backend and --every need -f FUNC");
	backends_init(&calls->backends, &recording->loader, 0, recording->verbose);
	if (calls->backends.refusals[BACKEND_MULTI] && calls->backends.refusals[BACKEND_KPROBE])
		return fail(err, ERR_UNSUPPORTED,
			    "this kernel lacks kprobe.multi and kprobes, one of which bursts need");
	if (!sources_find(&recording->sources, SOURCE_cpu)->on)
		return fail(
			err, ERR_UNSUPPORTED,
			"without -f, the functions are chosen from samples; add the source cpu");
	recording_cover(
		recording, SOURCE_calls,
		"nothing was measured: the recording was too short for a burst within 1%% overhead; -f FUNC measures a function throughout");
	return true;
}

static bool calls_prepare(void *self, struct recording *recording, struct error *err)
{
	struct calls *calls = self;

	calls->recording = recording;
	calls->probes.catalog = &calls->catalog;
	if (calls_implied(calls) ? !named_prepare(calls, err) : !bursts_prepare(calls, err))
		return false;
	sources_find(&recording->sources, SOURCE_calls)->one_in =
		calls->options.every > 1 ? calls->options.every : 0;
	calibration_observe(&calls->calibration, recording);
	callers_observe(&calls->callers, &calls->probes, recording, calls_implied(calls));
	if (sites_have_goroutines(&calls->sites))
		goroutines_observe(&calls->goroutines, recording);
	if (calls->catalog.kallsyms || !calls_implied(calls))
		paths_init(&calls->paths, recording);
	calls->wake_fd = eventfd(0, EFD_CLOEXEC);
	return calls->wake_fd >= 0 || fail_errno(err, "cannot make an eventfd");
}

static u64 return_trampoline(const struct kallsyms *kallsyms UNUSED, const char *name UNUSED)
{
#ifdef __x86_64__
	return kallsyms ? kallsyms_address(kallsyms, name) : 0;
#else
	return 0; /* the return address is not on the stack */
#endif
}

static bool calls_configure(void *self, struct recording *recording, struct error *err)
{
	struct calls *calls = self;
	struct calls_settings settings = {
		.max_depth = calls_max_depth(calls),
		.one_in = (u32)MIN(calls->options.every, UINT32_MAX),
		.return_trampolines = { return_trampoline(calls->catalog.kallsyms,
							  "arch_rethook_trampoline"),
					return_trampoline(calls->catalog.kallsyms,
							  "return_to_handler") },
		.has_goroutines = sites_have_goroutines(&calls->sites),
		.takes_stacks = calls->roots.count && recording->takes_stacks,
		.takes_arguments = calls->arguments.roots.count > 0,
		.may_start_wide = calls->roots.count && wide_is_wanted(calls) &&
				  !calls->backends.refusals[BACKEND_MULTI],
	};

	uprobes_configure(&calls->sites, &calls->backends);
	call_arguments_configure(calls);
	loader_set(&recording->loader, "calls_settings", &settings, sizeof(settings));
	return loader_enable_group(&recording->loader, "interrupts", err);
}

static bool calls_attach(void *self, struct recording *recording UNUSED, struct error *err)
{
	struct calls *calls = self;

	if (calls->roots.count && (!call_arguments_install(calls, err) ||
				   !tree_attach(calls, err) || !call_arguments_attach(calls, err)))
		return false;
	if (!calls->roots.count)
		bursts_load(calls);
	calls->skipped = backends_skipped(&calls->backends);
	calls->skipped_read_ns = clock_now_ns();
	return true;
}

static void *prober_run(void *argument)
{
	struct calls *calls = argument;

	if (calls->roots.count)
		growth_run(calls);
	else
		bursts_run(calls);
	return NULL;
}

static void prober_start(struct calls *calls)
{
	if (!calls->prober_started)
		calls->prober_started = !pthread_create(&calls->prober, NULL, prober_run, calls);
}

static void calls_start(void *self, struct recording *recording UNUSED)
{
	struct calls *calls = self;

	if (calls->roots.count)
		calls_arm(calls, GENERATION(1, calls->wide_count ? STAGE_WIDE : STAGE_NARROW));
	if (calls->wide_count)
		prober_start(calls);
}

static void calls_tick(void *self, struct recording *recording UNUSED)
{
	struct calls *calls = self;

	prober_start(calls);
	if (calls->roots.count && clock_now_ns() > calls->skipped_read_ns + SKIPPED_PERIOD_NS)
		calls_count_skipped(calls);
}

static void calls_stop(void *self, struct recording *recording UNUSED)
{
	struct calls *calls = self;

	calls->stopping = true;
	eventfd_write(calls->wake_fd, 1);
	if (calls->roots.count)
		calls_count_skipped(calls);
}

static char *calls_suggest(const void *self, const char *capture)
{
	const struct calls *calls = self;
	struct buffer text = { 0 };

	buffer_printf(&text, "stacktimes %s", capture);
	if (calls->roots.count && !pattern_is_glob(calls->options.functions.items[0])) {
		buffer_add_string(&text, " -f ");
		buffer_add_shell_word(&text, calls->options.functions.items[0]);
	}
	return buffer_string(&text);
}

static void detach_all(struct calls *calls, struct console *console)
{
	const struct attachments *left = &calls->backends.attachments;
	struct detach_progress progress = { console, clock_now_ns(), left->count };

	while (backends_detach_one(&calls->backends))
		detach_progress_show(&progress, left->count);
}

static void calls_release(void *self, struct recording *recording)
{
	struct calls *calls = self;

	if (calls->prober_started)
		pthread_join(calls->prober, NULL);
	if (calls->recording) {
		calls_arm(calls, 0);
		detach_all(calls, &recording->console);
	}
	if (calls->wake_fd > 0)
		close(calls->wake_fd);
	backends_release(&calls->backends);
	call_arguments_release(&calls->arguments);
	calibration_release(&calls->calibration);
	paths_release(&calls->paths);
	callers_release(&calls->callers);
	probes_release(&calls->probes);
	sites_release(&calls->sites);
	goroutines_release(&calls->goroutines);
	catalog_release(&calls->catalog);
	vec_release(&calls->roots);
	vec_release(&calls->guessed);
	vec_release(&calls->unexplored);
	vec_release(&calls->options.functions);
	vec_release(&calls->options.earlier_captures);
}

const struct source calls_source = {
	.id = SOURCE_calls,
	.by_default = true,
	.often_impossible = true,
	.options = calls_options,
	.state_bytes = sizeof(struct calls),
	.list = calls_list,
	.implied = calls_implied,
	.prepare = calls_prepare,
	.configure = calls_configure,
	.attach = calls_attach,
	.start = calls_start,
	.tick = calls_tick,
	.stop = calls_stop,
	.suggest = calls_suggest,
	.release = calls_release,
};
