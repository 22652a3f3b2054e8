// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/setup.h"

/* False if the run cannot go on without the source. */
static bool source_failed(struct recorder *recorder, struct source_use *use, struct error *err)
{
	const char *name = source_name(use->source->id);

	if (use->named || err->kind == ERR_USAGE) {
		if (err->kind != ERR_USAGE && use->source->id != SOURCE_tasks)
			error_prepend(err, "cannot record %s: ", name);
		return false;
	}
	console_say(&recorder->console, "not recording %s: %s", name, err->text);
	recorder_cover(recorder, use->source->id, "%s", err->text);
	use->on = false;
	return true;
}

static bool load_attempt(struct recorder *recorder, u32 sources, struct error *err)
{
	struct loader *loader = &recorder->loader;
	struct settings settings = {
		.ring_bytes = recorder->rings.ring_bytes,
		.ring_mask = recorder->rings.ring_bytes - 8,
		.doorbell_bytes = recorder->rings.ring_bytes / 8,
		.sources = sources,
	};

	if (!loader_open(loader, sources, err) || !rings_configure(&recorder->rings, loader, err))
		return false;
	scope_configure(&recorder->scope, loader, &settings);
	scope_filter_configure(&recorder->scope.filter, loader);
	loader_set(loader, "settings", &settings, sizeof(settings));
	vec_each(&recorder->sources, use) {
		const struct source *source = use->source;

		if (sources >> source->id & 1 &&
		    (!loader_enable_group(loader, source_name(source->id), err) ||
		     (source->configure && !source->configure(use->self, recorder, err))))
			return false;
	}
	return loader_load(loader, err);
}

/* All sources load as one, so after a failure each is tried alone to find which is to blame. */
static bool programs_load(struct recorder *recorder, struct error *err)
{
	if (load_attempt(recorder, sources_mask(&recorder->sources), err))
		return true;
	if (err->kind != ERR_UNSUPPORTED)
		return false;
	vec_each(&recorder->sources, use)
		if (use->on &&
		    !load_attempt(recorder, SOURCE_BIT(tasks) | 1U << use->source->id, err) &&
		    !source_failed(recorder, use, err))
			return false;
	return load_attempt(recorder, sources_mask(&recorder->sources), err);
}

bool setup_load(struct recorder *recorder, struct error *err)
{
	struct loader *loader = &recorder->loader;

	if (!scope_filter_compile(&recorder->scope.filter, sources_mask(&recorder->sources), err))
		return false;
	rings_begin(&recorder->rings, rings_size(recorder->options.buffer_bytes));
	if (!loader_init(loader, recorder->options.verbose, err))
		return false;
	vec_each(&recorder->sources, use)
		if (use->on && use->source->prepare &&
		    !use->source->prepare(use->self, recorder, err) &&
		    !source_failed(recorder, use, err))
			return false;
	return programs_load(recorder, err) && scope_install(&recorder->scope, loader, err) &&
	       scope_filter_install(&recorder->scope.filter, loader, err) &&
	       rings_map(&recorder->rings, err);
}

bool setup_attach(struct recorder *recorder, struct error *err)
{
	struct loader *loader = &recorder->loader;

	if (!strcmp(recorder->options.output, "-"))
		scope_mark_readers(&recorder->scope, loader);
	if (!loader_attach_tracepoints(loader, err))
		return false;
	recorder->drain =
		drain_start(&recorder->rings, bpf_map__fd(loader_map(loader, "doorbell")), err);
	if (!recorder->drain)
		return false;
	for (int last = 0; last <= 1; last++)
		vec_each(&recorder->sources, use)
			if (use->on && use->source->attach && use->source->attach_last == last &&
			    !use->source->attach(use->self, recorder, err) &&
			    !source_failed(recorder, use, err))
				return false;
	return true;
}
