// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/jit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "base/file.h"
#include "base/units.h"
#include "record/naming/userstacks/procfs.h"
#include "symbols/perf_map.h"

#define MAP_MAX_BYTES (16 * MIB)
#define READ_BYTES MIB
#define UNLOADED_NS (10 * NS_PER_S)
#define CLOCK_SLACK_NS (20 * NS_PER_MS) /* file times and start times count in ticks */
#define START_TIME_FIELD 22
#define TAIL_BYTES 64

/* All that touches the process's files, so that a helper that hangs can keep it. */
struct source {
	u32 pid, inner_pid;
	u64 uid;
	u64 started_ns; /* by the wall clock */
	int directory; /* its /tmp */
	ino_t inode;
	u64 offset;
	char tail[TAIL_BYTES]; /* what comes before the offset, to notice a rewrite */
	struct perf_map map;
};

struct jit {
	struct source *source; /* NULL after a hang */
	u64 next_read_ns;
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
	const char *at = stat ? strrchr(stat, ')') : NULL;

	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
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

static void source_restart(struct source *source)
{
	perf_map_release(&source->map);
	source->offset = 0;
}

static void source_free(void *job)
{
	struct source *source = job;

	guard_close(&source->directory);
	perf_map_release(&source->map);
	free(source);
}

/* Anyone can write to /tmp, and an earlier process with the same id may have. */
static bool is_its_own(const struct source *source, const struct stat *status)
{
	u64 modified_ns = (u64)status->st_mtim.tv_sec * NS_PER_S + (u64)status->st_mtim.tv_nsec;

	return S_ISREG(status->st_mode) && (!status->st_uid || status->st_uid == source->uid) &&
	       status->st_nlink == 1 && modified_ns + CLOCK_SLACK_NS >= source->started_ns;
}

static bool read_tail(const struct source *source, int fd, char *tail)
{
	size_t length = MIN(source->offset, TAIL_BYTES);

	memset(tail, 0, TAIL_BYTES);
	return pread(fd, tail, length, (off_t)(source->offset - length)) == (ssize_t)length;
}

static void source_read(struct source *source, int fd, u64 size_bytes)
{
	AUTO_FREE char *text = xmalloc(READ_BYTES);

	/* Of a file that is too long, the newest lines are the useful ones. */
	bool in_line = size_bytes > source->offset + MAP_MAX_BYTES / 2;

	if (in_line || source->map.memory_bytes > MAP_MAX_BYTES) {
		source_restart(source);
		source->offset = size_bytes - MIN(size_bytes, MAP_MAX_BYTES / 2);
		in_line = source->offset;
	}
	while (source->offset < size_bytes && source->map.memory_bytes <= MAP_MAX_BYTES) {
		ssize_t got = pread(fd, text, READ_BYTES, (off_t)source->offset);
		const char *newline = got > 0 ? memchr(text, '\n', (size_t)got) : NULL;

		if (!newline)
			break;
		source->offset += in_line ? (u64)(newline - text) + 1
					  : perf_map_add(&source->map, text, (size_t)got);
		in_line = false;
	}
	read_tail(source, fd, source->tail);
}

static void source_refresh(void *job)
{
	struct source *source = job;
	AUTO_FREE char *name = xasprintf("perf-%u.map", source->inner_pid);
	AUTO_CLOSE int handle = openat(source->directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;
	char tail[TAIL_BYTES];

	if (handle < 0 || fstat(handle, &status) || !is_its_own(source, &status))
		return;

	AUTO_CLOSE int fd = procfs_reopen(handle);

	if (fd < 0)
		return;
	if (status.st_ino != source->inode || !read_tail(source, fd, tail) ||
	    memcmp(tail, source->tail, sizeof(tail)) != 0)
		source_restart(source);
	source->inode = status.st_ino;
	if ((u64)status.st_size > source->offset)
		source_read(source, fd, (u64)status.st_size);
}

struct jit *jit_new(u32 pid, u64 started_ns, struct timed_jobs *timed_jobs)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));

	jit->source = xcalloc(1, sizeof(*jit->source));
	*jit->source = (struct source){ .pid = pid, .uid = getuid(), .directory = -1 };
	if (started_ns)
		jit->source->started_ns = clock_ns(CLOCK_REALTIME) - (clock_now_ns() - started_ns);
	if (!timed_job_run(timed_jobs, source_locate, source_free, jit->source))
		jit->source = NULL;
	return jit;
}

void jit_free(struct jit *jit)
{
	if (jit && jit->source)
		source_free(jit->source);
	free(jit);
}

const char *jit_name(struct jit *jit, u64 address, u64 time_ns, struct timed_jobs *timed_jobs)
{
	/* Code is listed before it runs, so one reading serves every stack taken before it. */
	if (jit->source && time_ns >= jit->next_read_ns) {
		jit->next_read_ns = clock_now_ns();
		if (!timed_job_run(timed_jobs, source_refresh, source_free, jit->source))
			jit->source = NULL;
	}
	return jit->source ? perf_map_name(&jit->source->map, address) : NULL;
}

size_t jit_memory_bytes(const struct jit *jit)
{
	return jit->source ? jit->source->map.memory_bytes : 0;
}

void jit_unload(struct jit *jit)
{
	if (jit->source)
		source_restart(jit->source);
	jit->next_read_ns = clock_now_ns() + UNLOADED_NS;
}
