// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/recording.h"

#include "base/units.h"
#include "record/sources/tasks/cgroup_limits.h"
#include "record/sources/tasks/roster.h"
#include <inttypes.h>

static const char *const iterators[] = { "krec_tasks_census", "krec_tasks_programs",
					 "krec_tasks_titles" };

struct tasks_source {
	bool without_args;
	struct roster roster;
	struct cgroup_limits *limits;
	u64 escapes; /* when they were last noted */
};

static const struct option_spec tasks_options[] = {
	{ "no-args", 0, NULL, "leave out programs' arguments, which may hold secrets",
	  INTO(struct tasks_source, without_args) },
	{ 0 },
};

/* COMMAND comes into the scope at its exec, so with -c alone nothing that runs already is in it. */
static bool needs_census(const struct scope *scope)
{
	return !scope->command || scope->pids.count || scope->tids.count || scope->names.count;
}

static bool tasks_configure(void *self, struct recording *recording, struct error *err UNUSED)
{
	const struct tasks_source *source = self;

	loader_set(&recording->loader, "without_args", &source->without_args, sizeof(bool));
	loader_set(&recording->loader, "page_bytes", &(u32){ (u32)getpagesize() }, sizeof(u32));
	recording->without_args = source->without_args;
	for (size_t i = 0; i < ARRAY_SIZE(iterators); i++)
		bpf_program__set_autoload(loader_program(&recording->loader, iterators[i]),
					  needs_census(&recording->scope));
	return true;
}

static bool tasks_attach(void *self, struct recording *recording, struct error *err)
{
	struct tasks_source *source = self;

	roster_attach(&source->roster, recording);
	source->limits = cgroup_limits_attach(recording);
	for (size_t i = 0; i < ARRAY_SIZE(iterators) && needs_census(&recording->scope); i++)
		if (!loader_iterate(&recording->loader, iterators[i], err))
			return false;
	return true;
}

static void escapes_note(struct tasks_source *source, struct recording *recording)
{
	u64 count = recording->scope.left_out_descendants;

	vec_each(&recording->rings.readers, reader)
		count += __atomic_load_n(&reader->ring->cpu.escapes, __ATOMIC_RELAXED);
	if (count == source->escapes)
		return;
	if (!TAKE_LEAVING(source->escapes, count))
		console_say(
			&recording->console,
			"-p does not record the children of these processes, and they have some; add --children");
	recording_fact(recording, "children_left_out", "%" PRIu64, count);
}

static void tasks_tick(void *self, struct recording *recording)
{
	escapes_note(self, recording);
	cgroup_limits_note(((struct tasks_source *)self)->limits, recording, false);
}

static void tasks_stop(void *self, struct recording *recording)
{
	escapes_note(self, recording);
	cgroup_limits_note(((struct tasks_source *)self)->limits, recording, true);
}

static void tasks_sum_up(const void *self, struct recording *recording)
{
	roster_sum_up(&((const struct tasks_source *)self)->roster, recording);
}

static void tasks_release(void *self, struct recording *recording UNUSED)
{
	struct tasks_source *source = self;

	roster_release(&source->roster);
	cgroup_limits_free(source->limits);
}

const struct source tasks_source = {
	.id = SOURCE_tasks,
	.options = tasks_options,
	.state_bytes = sizeof(struct tasks_source),
	.configure = tasks_configure,
	.attach = tasks_attach,
	.start = tasks_tick,
	.tick = tasks_tick,
	.stop = tasks_stop,
	.sum_up = tasks_sum_up,
	.release = tasks_release,
};
