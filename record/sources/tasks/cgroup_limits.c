// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/tasks/cgroup_limits.h"

#include <pthread.h>

#include "base/file.h"
#include "base/units.h"
#include <unistd.h>

#define CGROUPS_MAX 1024
#define PERIOD_NS (10 * NS_PER_S)

/* Cgroup v1 has no word for "no limit", only a huge number. */
#define LIMIT_MAX (1ULL << 60)

static const char *const resources[] = { "cpu", "memory", "io" };

struct watched_cgroup {
	char *path;
	u64 first_ns, last_ns; /* when it was read, or 0 */
	u64 first_pressures_ns[ARRAY_SIZE(resources)];
	u64 first_refaults;
};

struct cgroup_limits {
	char *v2, *v1_cpu, *v1_memory; /* mounts, or NULL */
	struct map known; /* by path; only the pipeline thread uses it */
	pthread_mutex_t lock; /* for `count` */
	size_t count;
	struct watched_cgroup cgroups[CGROUPS_MAX];
};

static bool path_equals(const void *cgroup, const void *path)
{
	return !strcmp(((const struct watched_cgroup *)cgroup)->path, path);
}

/* Returns whether it was new. */
static bool path_add(struct cgroup_limits *limits, const char *path)
{
	const u64 hash = hash_bytes(path, strlen(path));

	if (limits->count == CGROUPS_MAX || map_find(&limits->known, hash, path_equals, path))
		return false;
	limits->cgroups[limits->count].path = xstrdup(path);
	map_add(&limits->known, hash, &limits->cgroups[limits->count]);
	pthread_mutex_lock(&limits->lock);
	limits->count++;
	pthread_mutex_unlock(&limits->lock);
	return true;
}

/* The limits of the cgroups above a thread's hold for it too. */
static bool task_observe(void *context, struct pipeline *pipeline UNUSED, struct event *event)
{
	const struct text *cgroup = EVENT_AS(task, event)->cgroup;
	AUTO_FREE char *path = cgroup && *cgroup->bytes == '/' ? xstrdup(cgroup->bytes) : NULL;

	while (path && *path && path_add(context, path))
		*strrchr(path, '/') = 0;
	return true;
}

struct cgroup_limits *cgroup_limits_attach(struct recording *recording)
{
	struct cgroup_limits *limits = xcalloc(1, sizeof(*limits));

	limits->v2 = cgroup_mount(NULL);
	limits->v1_cpu = cgroup_mount("cpu");
	limits->v1_memory = cgroup_mount("memory");
	pthread_mutex_init(&limits->lock, NULL);
	recording_observe(recording, (struct observer){ EVENT_task, task_observe, limits });
	return limits;
}

/* The root has no limits. In a cgroup namespace, the folder of that name is another cgroup's. */
static char *setting_read(const char *mount, const char *path, const char *file)
{
	return mount && path[1] ? file_read_string("%s%s/%s", mount, path, file) : NULL;
}

/* 0 for "max" and for -1. */
static u64 limit_parse(const char *text)
{
	const u64 limit = text ? strtoull(text, NULL, 10) : 0;

	return limit < LIMIT_MAX ? limit : 0;
}

static u64 limit_read(const char *mount, const char *path, const char *file)
{
	AUTO_FREE char *text = setting_read(mount, path, file);

	return limit_parse(text);
}

/* Returns whether the kernel keeps these figures. */
static bool pressures_read(const struct cgroup_limits *limits, const char *path,
			   u64 pressures_ns[ARRAY_SIZE(resources)])
{
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		AUTO_FREE char *file = xasprintf("%s.pressure", resources[i]);
		AUTO_FREE char *text =
			path[1] ? setting_read(limits->v2, path, file)
				: file_read_string("/proc/pressure/%s", resources[i]);
		const char *total = text ? strstr(text, "total=") : NULL;

		if (!total)
			return false;
		pressures_ns[i] = strtoull(total + strlen("total="), NULL, 10) * NS_PER_US;
	}
	return true;
}

/* In pages. */
static u64 refaults_read(const struct cgroup_limits *limits, const char *path)
{
	AUTO_FREE char *text = setting_read(limits->v2, path, "memory.stat")
				       ?: setting_read(limits->v1_memory, path, "memory.stat");
	u64 pages = 0;

	for (const char *at = text; at && (at = strstr(at, "\nworkingset_refault")); at++)
		pages += strtoull(strchrnul(at, ' '), NULL, 10);
	return pages;
}

static void cgroup_note(const struct cgroup_limits *limits, struct watched_cgroup *cgroup,
			struct recording *recording)
{
	const char *path = cgroup->path;
	AUTO_FREE char *cpu_max = setting_read(limits->v2, path, "cpu.max");
	AUTO_FREE char *io_max = setting_read(limits->v2, path, "io.max");
	const u64 quota_us =
		limit_parse(cpu_max) ?: limit_read(limits->v1_cpu, path, "cpu.cfs_quota_us");
	const u64 period_us = cpu_max ? limit_parse(strchr(cpu_max, ' '))
				      : limit_read(limits->v1_cpu, path, "cpu.cfs_period_us");
	const u64 max_bytes =
		limit_read(limits->v2, path, "memory.max")
			?: limit_read(limits->v1_memory, path, "memory.limit_in_bytes");
	const u64 high_bytes = limit_read(limits->v2, path, "memory.high");
	const u64 refaults = max_bytes || high_bytes ? refaults_read(limits, path) : 0;
	u64 pressures_ns[ARRAY_SIZE(resources)] = { 0 };
	const bool has_pressures = pressures_read(limits, path, pressures_ns);

	cgroup->last_ns = clock_now_ns();
	if (!cgroup->first_ns) {
		cgroup->first_ns = cgroup->last_ns;
		cgroup->first_refaults = refaults;
		memcpy(cgroup->first_pressures_ns, pressures_ns, sizeof(pressures_ns));
	}
	/* One that has been removed keeps its last figures. */
	if (!has_pressures && !quota_us && !max_bytes && !high_bytes && !(io_max && *io_max))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(resources); i++)
		pressures_ns[i] -= MIN(cgroup->first_pressures_ns[i], pressures_ns[i]);
	recording_note(recording,
		       NOTE(cgroup, .cgroup = NOTE_TEXT(path), .quota_ns = quota_us * NS_PER_US,
			    .period_ns = quota_us ? period_us * NS_PER_US : 0,
			    .memory_max_bytes = max_bytes, .memory_high_bytes = high_bytes,
			    .io_max = NOTE_TEXT(io_max && *io_max ? io_max : NULL),
			    .watched_ns = has_pressures ? cgroup->last_ns - cgroup->first_ns : 0,
			    .cpu_pressure_ns = pressures_ns[0],
			    .memory_pressure_ns = pressures_ns[1],
			    .io_pressure_ns = pressures_ns[2],
			    .refault_bytes = (refaults - MIN(cgroup->first_refaults, refaults)) *
					     (u64)sysconf(_SC_PAGESIZE)));
}

void cgroup_limits_note(struct cgroup_limits *limits, struct recording *recording, bool all)
{
	/* A filter is to keep the capture small, however long it runs. */
	const u64 period_ns = recording->scope.filter.filter ? UINT64_MAX : PERIOD_NS;

	pthread_mutex_lock(&limits->lock);

	const size_t count = limits->count;

	pthread_mutex_unlock(&limits->lock);
	for (struct watched_cgroup *cgroup = limits->cgroups; cgroup < limits->cgroups + count;
	     cgroup++)
		if (all || !cgroup->last_ns || clock_now_ns() - cgroup->last_ns >= period_ns)
			cgroup_note(limits, cgroup, recording);
}

void cgroup_limits_free(struct cgroup_limits *limits)
{
	if (!limits)
		return;
	for (size_t i = 0; i < limits->count; i++)
		free(limits->cgroups[i].path);
	map_release(&limits->known);
	pthread_mutex_destroy(&limits->lock);
	free(limits->v2);
	free(limits->v1_cpu);
	free(limits->v1_memory);
	free(limits);
}
