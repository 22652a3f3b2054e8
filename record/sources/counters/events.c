// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/counters/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "base/buffer.h"
#include "base/options.h"
#include "base/suggest.h"

#define CACHE(cache, result) \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct counter_type types[] = {
	/* A CPU's clock, charged to the task that runs, is that task's clock. */
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "L1-dcache-loads", CACHE(L1D, ACCESS) },
	{ "L1-dcache-load-misses", CACHE(L1D, MISS) },
	{ "L1-icache-load-misses", CACHE(L1I, MISS) },
	{ "LLC-loads", CACHE(LL, ACCESS) },
	{ "LLC-load-misses", CACHE(LL, MISS) },
	{ "dTLB-load-misses", CACHE(DTLB, MISS) },
	{ "iTLB-load-misses", CACHE(ITLB, MISS) },
};

char *counter_type_names(void)
{
	struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		buffer_printf(&names, " %s", types[i].name);
	return buffer_string(&names);
}

const struct counter_type *counter_type_find(const char *name, struct error *err)
{
	struct suggestions near = { .wanted = name };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(name, types[i].name))
			return &types[i];
		suggest_consider(&near, types[i].name);
	}
	error_set(err, ERR_USAGE, "'%s' is not a counter", name);
	if (!suggest_append(&near, err))
		for (size_t i = 0; i < ARRAY_SIZE(types); i++)
			error_append(err, "%s%s", i ? ", " : "; they are ", types[i].name);
	return NULL;
}

bool counter_set_add(struct counter_set *set, const char *list, struct error *err)
{
	AUTO_LIST struct strings names = list_split(list);

	if (!names.count)
		return fail(err, ERR_USAGE, "the list is empty");
	vec_each(&names, name) {
		const struct counter_type *type = counter_type_find(*name, err);
		u32 index = 0;

		if (!type)
			return false;
		while (index < set->count && set->types[index] != type)
			index++;
		if (index == COUNTERS_MAX)
			return fail(err, ERR_USAGE, "at most %d counters fit in one recording",
				    COUNTERS_MAX);
		set->types[index] = type;
		set->count = MAX(set->count, index + 1);
	}
	return true;
}

bool counter_open_failed(const struct counter_type *type, struct error *err)
{
	if (errno == EACCES || errno == EPERM)
		return fail(err, ERR_UNSUPPORTED,
			    "no permission to count %s; that takes root, or sysctl "
			    "kernel.perf_event_paranoid=0",
			    type->name);
	if (errno == ENOENT || errno == EOPNOTSUPP || errno == EINVAL)
		return fail(err, ERR_UNSUPPORTED,
			    "this machine cannot count %s, and most virtual machines have no "
			    "hardware counters; task-clock, page-faults and context-switches work "
			    "everywhere",
			    type->name);
	return fail_errno(err, "cannot count %s", type->name);
}

bool counter_set_open(struct counter_set *set, u32 cpu, bool pinned, struct error *err)
{
	for (u32 i = 0; i < set->count; i++) {
		struct perf_event_attr attributes = { .type = set->types[i]->type,
						      .size = sizeof(attributes),
						      .config = set->types[i]->config,
						      .pinned = pinned };
		int fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);
		u64 value;

		if (fd < 0)
			return errno == ENODEV || counter_open_failed(set->types[i], err);
		vec_push(&set->open, (struct open_counter){ i, cpu, fd });
		if (read(fd, &value, sizeof(value)) != sizeof(value))
			return fail(err, ERR_UNSUPPORTED,
				    "no hardware counter is free for %s, and this kernel cannot "
				    "tell BPF how to scale a shared one; name fewer",
				    set->types[i]->name);
	}
	return true;
}

void counter_set_close(struct counter_set *set, u32 cpu)
{
	for (size_t i = set->open.count; i--;) {
		if (set->open.items[i].cpu != cpu)
			continue;
		close(set->open.items[i].fd);
		set->open.items[i] = set->open.items[--set->open.count];
	}
}

void counter_set_release(struct counter_set *set)
{
	vec_each(&set->open, counter)
		close(counter->fd);
	vec_release(&set->open);
}
