// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>

#include "base/suggest.h"
#include "record/sources/recording.h"
#include "record/sources/syscalls/descriptors.h"
#include "record/sources/syscalls/table.h"

struct syscalls_source {
	struct strings lists;
	struct syscall_table table;
	size_t learned_count;
	struct syscall_plans plans;
	struct descriptor_tables descriptors;
};

static const struct option_spec syscalls_options[] = {
	{ "syscalls", 0, "NAMES", "record system calls, but only these: 'open*,read'",
	  INTO(struct syscalls_source, lists) },
	{ 0 },
};

static bool syscalls_implied(const void *self)
{
	return ((const struct syscalls_source *)self)->lists.count;
}

static bool pattern_select(struct syscalls_source *source, const char *pattern, struct error *err)
{
	struct suggestions near = { .wanted = pattern };
	bool matched = false;

	for (u64 id = 0; id < SYSCALL_IDS; id++)
		if (!fnmatch(pattern, source->table.rows[id].name, 0))
			source->plans.plans[id].selected = matched = true;
	if (!fnmatch(pattern, "syscall_", 0))
		source->plans.plans[SYSCALL_IDS].selected = true;
	if (matched)
		return true;
	for (u64 id = 0; id < SYSCALL_IDS; id += 2)
		if (source->table.rows[id].named)
			suggest_consider(&near, source->table.rows[id].name);
	error_set(err, ERR_USAGE, "--syscalls: no system call matches '%s'", pattern);
	if (!suggest_append(&near, err))
		error_append(err, "; give names or globs with commas, such as 'open*,read'");
	return false;
}

static bool lists_select(struct syscalls_source *source, struct recording *recording,
			 struct error *err)
{
	AUTO_BUFFER struct buffer all = { 0 };

	vec_each(&source->lists, list) {
		AUTO_LIST struct strings patterns = list_split(*list);

		if (!patterns.count)
			return fail(err, ERR_USAGE, "--syscalls: the list is empty");
		vec_each(&patterns, pattern) {
			if (!pattern_select(source, *pattern, err))
				return false;
			buffer_printf(&all, "%s%s", all.count ? "," : "", *pattern);
		}
	}
	recording_cover(recording, SOURCE_syscalls, "it kept only %s.", buffer_string(&all));
	return true;
}

static bool syscalls_prepare(void *self, struct recording *recording, struct error *err)
{
	struct syscalls_source *source = self;
	struct syscall_plan *plans = source->plans.plans;

	syscall_table_init(&source->table);
	source->learned_count = syscall_table_learn(&source->table, recording_kallsyms(recording));
	for (u64 id = 0; id < SYSCALL_IDS; id++)
		plans[id] = syscall_plan_of(&source->table.rows[id]);
	plans[SYSCALL_IDS].argument_count = SYSCALL_MAX_ARGUMENTS;
	if (source->lists.count)
		return lists_select(source, recording, err);
	for (u64 id = 0; id <= SYSCALL_IDS; id++)
		plans[id].selected = true;
	return true;
}

static bool syscalls_configure(void *self, struct recording *recording, struct error *err UNUSED)
{
	struct syscalls_source *source = self;

	for (u64 id = 0; id < SYSCALL_IDS && recording->without_args; id++)
		if (source->plans.plans[id].texts[1] == TEXT_STRINGS)
			source->plans.plans[id].texts[1] = 0;
	loader_set(&recording->loader, "syscall_plans", &source->plans, sizeof(source->plans));
	return true;
}

static bool layout_observe(void *context, struct pipeline *pipeline, struct event *event)
{
	struct event_syscall_layout *layout = (struct event_syscall_layout *)event;
	const struct syscall_row *row = &((struct syscall_table *)context)->rows[layout->call];
	struct names *names = pipeline_names(pipeline);

	layout->name = text_from(names, row->name);
	layout->abi = text_from(names, syscall_abi_name(layout->call));
	layout->arguments = text_from(names, row->arguments);
	layout->result = text_from(names, syscall_result_format(row));
	return true;
}

static bool syscalls_attach(void *self, struct recording *recording, struct error *err)
{
	struct syscalls_source *source = self;
	const struct scope_filter *filter = &recording->scope.filter;

	recording_observe(recording, (struct observer){ EVENT_syscall_layout, layout_observe,
							&source->table });
	descriptor_tables_observe(&source->descriptors, recording);
	recording_fact(recording, "syscall_layouts", "%s",
		       source->learned_count ? "kernel" : "built-in");
	for (u32 id = 0; filter->filter && id < SYSCALL_IDS; id++)
		if (!scope_filter_name_syscall(filter, &recording->loader, id,
					       source->table.rows[id].name, err))
			return false;
	return loader_iterate(&recording->loader, "krec_syscalls_census", err);
}

static char *syscalls_suggest(const void *self UNUSED, const char *capture)
{
	return xasprintf("top %s -k syscall", capture);
}

static void syscalls_release(void *self, struct recording *recording UNUSED)
{
	struct syscalls_source *source = self;

	descriptor_tables_release(&source->descriptors);
	syscall_table_release(&source->table);
	vec_release(&source->lists);
}

const struct source syscalls_source = {
	.id = SOURCE_syscalls,
	.options = syscalls_options,
	.state_bytes = sizeof(struct syscalls_source),
	.implied = syscalls_implied,
	.prepare = syscalls_prepare,
	.configure = syscalls_configure,
	.attach = syscalls_attach,
	.suggest = syscalls_suggest,
	.release = syscalls_release,
};
