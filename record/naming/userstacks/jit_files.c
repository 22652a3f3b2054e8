// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/jit_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/units.h"
#include "record/procfs.h"
#include "symbols/perf_map.h"

#define CLOCK_SLACK_NS (20 * NS_PER_MS) /* file times and start times count in ticks */

/* All that touches the process's files, so that a helper that hangs can keep it. */
struct source {
	u32 pid, inner_pid;
	u64 uid;
	u64 started_ns; /* by the wall clock */
	int directory; /* its /tmp */
	char *dump_path; /* to open, or NULL for the map */
	int opened;
};

struct jit_files {
	struct source *source; /* NULL after a hang */
	u32 inner_pid;
};

static u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NS_PER_S + (u64)now.tv_nsec;
}

static u64 start_by_wall_clock(u32 pid)
{
	AUTO_FREE char *stat = file_read_string("/proc/%u/stat", procfs_number(pid));
	const char *at = procfs_stat_field(stat, STAT_START_TIME);

	if (!*at)
		return UINT64_MAX;
	return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
	       strtoull(at, NULL, 10) * (NS_PER_S / (u64)sysconf(_SC_CLK_TCK));
}

/* A process that is already gone may have shared our /tmp: the file's age will tell. */
static void source_locate(void *job)
{
	struct source *source = job;
	u64 inner_pid = source->pid;

	procfs_status(source->pid, "NSpid", NULL, &inner_pid);
	procfs_status(source->pid, "Uid", NULL, &source->uid);
	source->inner_pid = (u32)inner_pid;
	if (!source->started_ns)
		source->started_ns = start_by_wall_clock(source->pid);

	AUTO_CLOSE int root = procfs_open(source->pid, "root", O_PATH);

	if (root >= 0 || inner_pid == source->pid)
		source->directory = procfs_open_in_root(root < 0 ? 0 : source->pid, "/tmp",
							O_PATH | O_DIRECTORY);
}

static void source_free(void *job)
{
	struct source *source = job;

	guard_close(&source->directory);
	guard_close(&source->opened);
	free(source->dump_path);
	free(source);
}

/* Anyone can write to /tmp, and an earlier process with the same id may have. */
static bool is_its_own(const struct source *source, const struct stat *status)
{
	u64 modified_ns = (u64)status->st_mtim.tv_sec * NS_PER_S + (u64)status->st_mtim.tv_nsec;

	return S_ISREG(status->st_mode) && (!status->st_uid || status->st_uid == source->uid) &&
	       status->st_nlink == 1 && modified_ns + CLOCK_SLACK_NS >= source->started_ns;
}

/* A process that is already gone may have shared our root. */
static int dump_find(const struct source *source)
{
	const int handle = procfs_open_in_root(source->pid, source->dump_path, O_PATH | O_NOFOLLOW);

	return handle >= 0 ? handle
			   : procfs_open_in_root(0, source->dump_path, O_PATH | O_NOFOLLOW);
}

static void source_open(void *job)
{
	struct source *source = job;
	AUTO_FREE char *name = xasprintf(PERF_MAP_FORMAT, source->inner_pid);
	AUTO_CLOSE int handle = source->dump_path ? dump_find(source)
						  : openat(source->directory, name,
							   O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (handle >= 0 && !fstat(handle, &status) && is_its_own(source, &status))
		source->opened = procfs_reopen(handle);
}

struct jit_files *jit_files_new(u32 pid, u64 started_ns, struct timed_jobs *timed_jobs)
{
	struct jit_files *jit = xcalloc(1, sizeof(*jit));

	jit->source = xmemdup(
		&(struct source){ .pid = pid, .uid = getuid(), .directory = -1, .opened = -1 },
		sizeof(*jit->source));
	if (started_ns)
		jit->source->started_ns = clock_ns(CLOCK_REALTIME) - (clock_now_ns() - started_ns);
	if (!timed_job_run(timed_jobs, source_locate, source_free, jit->source))
		jit->source = NULL;
	jit->inner_pid = jit->source ? jit->source->inner_pid : pid;
	return jit;
}

void jit_files_free(struct jit_files *jit)
{
	if (jit && jit->source)
		source_free(jit->source);
	free(jit);
}

u32 jit_files_pid(const struct jit_files *jit)
{
	return jit->inner_pid;
}

static int file_open(struct jit_files *jit, const char *dump_path, struct timed_jobs *timed_jobs)
{
	if (!jit->source)
		return -1;
	free(jit->source->dump_path);
	jit->source->dump_path = dump_path ? xstrdup(dump_path) : NULL;
	if (!timed_job_run(timed_jobs, source_open, source_free, jit->source))
		jit->source = NULL;
	return jit->source ? TAKE_FD(jit->source->opened) : -1;
}

int jit_files_open_map(struct jit_files *jit, struct timed_jobs *timed_jobs)
{
	return file_open(jit, NULL, timed_jobs);
}

int jit_files_open_dump(struct jit_files *jit, const struct space *space,
			struct timed_jobs *timed_jobs)
{
	AUTO_FREE char *pattern = xasprintf("*/jit-%u.dump", jit->inner_pid);

	for (size_t i = 0; space && i < space->count; i++)
		if (space->items[i].file && !fnmatch(pattern, space->items[i].file->path, 0))
			return file_open(jit, space->items[i].file->path, timed_jobs);
	return -1;
}
