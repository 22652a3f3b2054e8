// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/recording.h"

static const char *const iterators[] = { "krec_tasks_census", "krec_tasks_programs" };

struct tasks_source {
	bool without_args;
};

static const struct option_spec tasks_options[] = {
	{ "no-args", 0, NULL, "leave out programs' arguments, which may hold secrets",
	  INTO(struct tasks_source, without_args) },
	{ 0 },
};

/* COMMAND comes into the scope at its exec, so with -c alone nothing that runs already is in it. */
static bool needs_census(const struct scope *scope)
{
	return !scope->command || scope->pids.count || scope->tids.count;
}

static bool tasks_configure(void *self, struct recording *recording, struct error *err UNUSED)
{
	const struct tasks_source *source = self;

	loader_set(&recording->loader, "without_args", &source->without_args, sizeof(bool));
	recording->without_args = source->without_args;
	for (size_t i = 0; i < ARRAY_SIZE(iterators); i++)
		bpf_program__set_autoload(loader_program(&recording->loader, iterators[i]),
					  needs_census(&recording->scope));
	return true;
}

static bool tasks_attach(void *self UNUSED, struct recording *recording, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(iterators) && needs_census(&recording->scope); i++)
		if (!loader_iterate(&recording->loader, iterators[i], err))
			return false;
	return true;
}

const struct source tasks_source = {
	.id = SOURCE_tasks,
	.options = tasks_options,
	.state_bytes = sizeof(struct tasks_source),
	.configure = tasks_configure,
	.attach = tasks_attach,
};
