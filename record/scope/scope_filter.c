// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/scope/scope_filter.h"

#include <bpf/bpf.h>

#define TASK_FIELDS \
	(FIELD_BIT(pid) | FIELD_BIT(tid) | FIELD_BIT(comm) | FIELD_BIT(cpu) | FIELD_BIT(cgroup) | \
	 FIELD_BIT(syscall))

/* What each kind's source tells bpf/lib/filter.h. Add a row only with the call that makes it true.
 */
static const struct kernel_knowledge knowledge[KIND_COUNT] = {
	[KIND_cpu] = { TASK_FIELDS },
	[KIND_oncpu] = { TASK_FIELDS, FIELD_comm },
	[KIND_offcpu] = { TASK_FIELDS | FIELD_BIT(state) },
	[KIND_runq] = { TASK_FIELDS, FIELD_comm },
	[KIND_io] = { TASK_FIELDS | FIELD_BIT(device) | FIELD_BIT(partition) | FIELD_BIT(op) |
			      FIELD_BIT(sector) | FIELD_BIT(bytes),
		      FIELD_op },
	[KIND_call] = { TASK_FIELDS },
	[KIND_exec] = { TASK_FIELDS },
	[KIND_syscall] = { TASK_FIELDS, FIELD_syscall },
	[KIND_irq] = { TASK_FIELDS },
	[KIND_softirq] = { TASK_FIELDS },
	[KIND_work] = { TASK_FIELDS },
	[KIND_tcp] = { TASK_FIELDS },
	[KIND_response] = { TASK_FIELDS },
	[KIND_file] = { TASK_FIELDS | FIELD_BIT(op), FIELD_op },
	[KIND_lock] = { TASK_FIELDS },
	[KIND_swapin] = { TASK_FIELDS, FIELD_comm },
	[KIND_fault] = { TASK_FIELDS },
	[KIND_reclaim] = { TASK_FIELDS },
	[KIND_oom] = { TASK_FIELDS, FIELD_comm },
};

struct kinds recorded_kinds(const struct schema *schema, u32 sources)
{
	struct kinds kinds = kinds_without(sources_kinds(sources), PROPERTY_DERIVED);

	kinds.schema = schema;
	for (size_t id = KIND_COUNT; id < schema_kind_count(schema); id++)
		kinds_add(&kinds, schema_kind(schema, id));
	return kinds;
}

static struct kinds kinds_filtered(const struct schema *schema, u32 sources)
{
	struct kinds kinds = recorded_kinds(schema, sources);

	/* Counters are kept for the oncpu spans that the filter keeps. */
	if (sources & SOURCE_BIT(counters))
		kinds_add(&kinds, KIND_OF(oncpu));
	return kinds;
}

static bool usefulness_check(const struct scope_filter *filter, struct kinds kinds,
			     struct error *err)
{
	if (filter_fields(filter->filter).has[FIELD_syscall] &&
	    !kinds_have(&kinds, KIND_OF(syscall)))
		return fail(
			err, ERR_USAGE,
			"spans have a syscall only if system calls are recorded; add -e +syscalls");
	return filter_can_match(filter->filter, kinds) ||
	       fail(err, ERR_USAGE,
		    "no span of the chosen sources can match; add the source with -e +NAME");
}

bool scope_filter_compile(struct scope_filter *filter, const struct schema *schema, u32 sources,
			  struct error *err)
{
	struct kinds kinds = kinds_filtered(schema, sources);

	if (!filter->arguments.count)
		return true;
	filter->filter = filter_new(&filter->arguments, kinds, err);
	if (filter->filter &&
	    kernel_filter_init(&filter->kernel, filter->filter, kinds, knowledge, err) &&
	    usefulness_check(filter, kinds, err))
		return true;
	error_prepend(err, "--filter: ");
	return false;
}

bool scope_filter_is_partial(const struct scope_filter *filter)
{
	return memchr(filter->kernel.lets_more, true, sizeof(filter->kernel.lets_more));
}

void scope_filter_release(struct scope_filter *filter)
{
	kernel_filter_release(&filter->kernel);
	filter_free(TAKE(filter->filter));
	vec_release(&filter->arguments);
}

void scope_filter_configure(const struct scope_filter *filter, struct loader *loader)
{
	const struct kernel_filter *kernel = &filter->kernel;

	if (!filter->filter)
		return;
	loader_set(loader, "filter_plan", &kernel->plan, sizeof(kernel->plan));
	bpf_map__set_max_entries(loader_map(loader, "filter_steps"), kernel->steps.count);
	bpf_map__set_max_entries(loader_map(loader, "filter_states"), kernel->states.count ?: 1);
	bpf_map__set_max_entries(loader_map(loader, "filter_syscalls"), FILTER_SYSCALL_IDS);
}

static bool element_set(struct loader *loader, const char *map, u32 index, const void *value,
			struct error *err)
{
	return !bpf_map_update_elem(bpf_map__fd(loader_map(loader, map)), &index, value, BPF_ANY) ||
	       fail_errno(err, "cannot give the filter to the kernel");
}

bool scope_filter_install(const struct scope_filter *filter, struct loader *loader,
			  struct error *err)
{
	const struct kernel_filter *kernel = &filter->kernel;

	for (u32 i = 0; i < kernel->steps.count; i++)
		if (!element_set(loader, "filter_steps", i, &kernel->steps.items[i], err))
			return false;
	for (u32 i = 0; i < kernel->states.count; i++)
		if (!element_set(loader, "filter_states", i, &kernel->states.items[i], err))
			return false;
	return true;
}

bool scope_filter_name_syscall(const struct scope_filter *filter, struct loader *loader, u32 id,
			       const char *name, struct error *err)
{
	u64 matches = kernel_filter_matches(&filter->kernel, FIELD_syscall, name);

	return !matches || element_set(loader, "filter_syscalls", id, &matches, err);
}
