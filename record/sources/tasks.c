// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/recorder.h"

struct tasks_source {
	bool without_args;
};

static const struct option_spec tasks_options[] = {
	{ "no-args", 0, NULL, "leave out programs' arguments, which may hold secrets",
	  INTO(struct tasks_source, without_args) },
	{ 0 },
};

static bool tasks_configure(void *self, struct recorder *recorder, struct error *err UNUSED)
{
	const struct tasks_source *source = self;

	loader_set(&recorder->loader, "without_args", &source->without_args, sizeof(bool));
	recorder->options.without_args = source->without_args;
	return true;
}

static bool tasks_attach(void *self UNUSED, struct recorder *recorder, struct error *err)
{
	return loader_iterate(&recorder->loader, "krec_tasks_census", err) &&
	       loader_iterate(&recorder->loader, "krec_tasks_programs", err);
}

static const struct source tasks_source = {
	.id = SOURCE_tasks,
	.options = tasks_options,
	.state_bytes = sizeof(struct tasks_source),
	.configure = tasks_configure,
	.attach = tasks_attach,
};
REGISTER(source, tasks_source);
