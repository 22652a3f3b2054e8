// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/setup.h"
#include <inttypes.h>

#include "base/units.h"
#include "record/cli/machine.h"
#include "record/load/features.h"
#include "record/load/preempt_count.h"
#include "record/ring/checks.h"

#define CONTEXT_UNKNOWN_NOTE \
	"krec cannot read this kernel's preempt count, so what runs in an interrupt counts as the interrupted task's own: wake-ups, calls and waits for locks"

/* False if the run cannot go on without the source. */
static bool source_failed(struct recorder *recorder, struct source_use *use, bool quietly,
			  struct error *err)
{
	const char *name = source_name(use->source->id);

	if (use->named || err->kind == ERR_USAGE) {
		if (!features_check(recorder->recording.loader.kernel_types, err))
			return false;
		if (err->kind != ERR_USAGE && use->source->id != SOURCE_tasks)
			error_prepend(err, "cannot record %s: ", name);
		return false;
	}
	if (!quietly || recorder->recording.verbose)
		console_say(&recorder->recording.console, "not recording %s: %s", name, err->text);
	recording_cover(&recorder->recording, use->source->id, "%s", err->text);
	use->on = false;
	return true;
}

/* Only these have enough events for a task to be preempted inside their programs often. */
static bool watches_syscalls(u32 sources)
{
	return sources & (SOURCE_BIT(syscalls) | SOURCE_BIT(files) | SOURCE_BIT(net));
}

static bool load_attempt(struct recorder *recorder, u32 sources, struct error *err)
{
	struct loader *loader = &recorder->recording.loader;
	struct settings settings = {
		.ring_bytes = recorder->recording.rings.ring_bytes,
		.ring_mask = recorder->recording.rings.ring_bytes - 8,
		.doorbell_bytes = recorder->recording.rings.ring_bytes / DOORBELLS_PER_RING,
		.sources = sources,
		.recorder_pid = (u32)getpid(),
		.preempts = loader->preempts,
		.walks_every_stack = recorder->options.walks_every_stack,
	};

	if (!loader_open(loader, sources, err) ||
	    !rings_configure(&recorder->recording.rings, loader, err) ||
	    !loader_enable_group(loader, "checks", err))
		return false;
	bpf_program__set_autoload(loader_program(loader, "krec_checks_tracepoint"),
				  loader->preempts && watches_syscalls(sources));
	scope_configure(&recorder->recording.scope, loader, &settings);
	scope_filter_configure(&recorder->recording.scope.filter, loader);
	loader_set(loader, "settings", &settings, sizeof(settings));
	vec_each(&recorder->recording.sources, use) {
		const struct source *source = use->source;

		if (sources >> source->id & 1 &&
		    (!loader_enable_group(loader, source_name(source->id), err) ||
		     (source->configure &&
		      !source->configure(use->self, &recorder->recording, err))))
			return false;
	}
	return loader_load(loader, err);
}

/* All sources load as one, so after a failure each is tried alone to find which is to blame. */
static bool programs_load(struct recorder *recorder, struct error *err)
{
	if (load_attempt(recorder, sources_mask(&recorder->recording.sources), err))
		return true;
	if (!features_check(recorder->recording.loader.kernel_types, err) ||
	    err->kind != ERR_UNSUPPORTED)
		return false;
	vec_each(&recorder->recording.sources, use)
		if (use->on &&
		    !load_attempt(recorder, SOURCE_BIT(tasks) | 1U << use->source->id, err) &&
		    !source_failed(recorder, use, false, err))
			return false;
	return load_attempt(recorder, sources_mask(&recorder->recording.sources), err);
}

/* The programs have the layout built in, so they are loaded again if it proves wrong. */
static bool context_check(struct recorder *recorder, struct error *err)
{
	struct loader *loader = &recorder->recording.loader;

	if (loader->knows_context && checks_context_holds(loader, &recorder->recording.rings))
		return true;
	console_say(&recorder->recording.console, "%s", CONTEXT_UNKNOWN_NOTE);
	if (!TAKE_LEAVING(loader->knows_context, false))
		return true;
	preempt_count_disown(&loader->context);
	return programs_load(recorder, err);
}

/* Options that are taken, but will not do what they seem to. */
static void surprises_tell(struct recorder *recorder)
{
	u64 asked_bytes = recorder->options.buffer_bytes,
	    ring_bytes = recorder->recording.rings.ring_bytes;

	if (asked_bytes && (asked_bytes > ring_bytes || asked_bytes <= ring_bytes / 2))
		console_say(&recorder->recording.console,
			    "--buffer: using %s, the %s that a ring can be",
			    size_format(ring_bytes).text,
			    asked_bytes > ring_bytes ? "largest" : "smallest");
	vec_each(&recorder->recording.scope.cpus, cpu)
		if (!cpu_is_online(*cpu))
			console_say(&recorder->recording.console,
				    "-C: CPU %" PRIu64
				    " is offline, and is recorded only if it comes online",
				    *cpu);
}

static bool probe_options_check(const struct recording *recording, struct error *err)
{
	const bool has_roots = sources_imply(&recording->sources, SOURCE_calls);

	if (recording->arguments.all && !has_roots)
		return fail(
			err, ERR_USAGE,
			"--args needs -f FUNC; a tracepoint or USDT probe always has its arguments");
	return !recording->takes_stacks || has_roots ||
	       sources_imply(&recording->sources, SOURCE_events) ||
	       fail(err, ERR_USAGE, "--stacks needs -f FUNC, a tracepoint or a USDT probe");
}

bool setup_load(struct recorder *recorder, struct error *err)
{
	struct loader *loader = &recorder->recording.loader;

	if (!probe_options_check(&recorder->recording, err) ||
	    !judging_compile_early(recorder, err))
		return false;
	rings_begin(&recorder->recording.rings, rings_size(recorder->options.buffer_bytes));
	if (!loader_init(loader, recorder->recording.verbose, err))
		return false;
	surprises_tell(recorder);
	vec_each(&recorder->recording.sources, use)
		if (use->on && use->source->prepare &&
		    !use->source->prepare(use->self, &recorder->recording, err) &&
		    !source_failed(recorder, use, use->source->often_impossible, err))
			return false;
	if (!requests_check(&recorder->recording.arguments, err) ||
	    !judging_settle(recorder, err) || !programs_load(recorder, err) ||
	    !rings_map(&recorder->recording.rings, err))
		return false;
	checks_align_clock(loader, &recorder->recording.rings);
	return context_check(recorder, err) &&
	       scope_install(&recorder->recording.scope, loader, err) &&
	       scope_filter_install(&recorder->recording.scope.filter, loader, err);
}

static bool tracepoints_attach(struct recorder *recorder, struct error *err)
{
	struct loader *loader = &recorder->recording.loader;
	bool skippable = loader->preempts &&
			 watches_syscalls(sources_mask(&recorder->recording.sources)) &&
			 checks_tracepoints_preemptible(loader, &recorder->recording.rings);
	bool classic = skippable && loader_offers_classic(loader);

	if (skippable && !classic) {
		console_say(
			&recorder->recording.console,
			"tracefs cannot be read, so system calls on a busy CPU may be skipped; they are counted as lost");
		rings_mark_guarded(&recorder->recording.rings, GUARDED_SYSCALLS);
	}
	return loader_attach_tracepoints(loader, classic, err);
}

bool setup_attach(struct recorder *recorder, struct error *err)
{
	struct loader *loader = &recorder->recording.loader;

	if (!strcmp(recorder->options.output, "-"))
		scope_mark_readers(&recorder->recording.scope, loader);
	if (!tracepoints_attach(recorder, err))
		return false;
	recorder->recording.drain = drain_start(&recorder->recording.rings,
						bpf_map__fd(loader_map(loader, "doorbell")), err);
	if (!recorder->recording.drain)
		return false;
	recording_flush_notes(&recorder->recording);
	if (!loader->knows_context)
		recording_fact(&recorder->recording, "context_unknown", "%s", CONTEXT_UNKNOWN_NOTE);
	for (int last = 0; last <= 1; last++)
		vec_each(&recorder->recording.sources, use)
			if (use->on && use->source->attach && use->source->attach_last == last &&
			    !use->source->attach(use->self, &recorder->recording, err) &&
			    !source_failed(recorder, use, false, err))
				return false;
	return true;
}
