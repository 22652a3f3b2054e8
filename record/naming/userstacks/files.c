// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>

#include "base/units.h"
#include "record/procfs.h"

#define PINNED_MAX 4096
#define ZFS_MAGIC 0x2fc12fc1
#define DELETED " (deleted)"

struct search {
	struct file_identity identity;
	struct file_whereabouts where;
	u64 mapped_ns;
	struct opened_file found;
	char path[];
};

static u64 filesystem_type(int fd)
{
	struct statfs filesystem;

	return fstatfs(fd, &filesystem) ? 0 : (u32)filesystem.f_type;
}

bool file_is_remote(int fd)
{
	static const u64 local[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,	 BTRFS_SUPER_MAGIC,
				     TMPFS_MAGIC,      F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC,
				     SQUASHFS_MAGIC,   RAMFS_MAGIC,	 ZFS_MAGIC };
	u64 type = filesystem_type(fd);

	for (size_t i = 0; i < ARRAY_SIZE(local); i++) {
		if (type == local[i])
			return false;
	}
	return true;
}

bool file_version_of(int fd, struct file_version *version)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &status))
		return false;
	*version = (struct file_version){ status.stx_size, (u64)status.stx_mtime.tv_sec * NS_PER_S +
								   status.stx_mtime.tv_nsec };
	return S_ISREG(status.stx_mode);
}

static bool has_identity(int fd, const struct file_identity *identity)
{
	struct stat status;

	if (fstat(fd, &status))
		return false;
	if (status.st_dev == makedev(identity->major, identity->minor))
		return status.st_ino == identity->inode;

	/* These make up the device that stat() shows, and overlayfs an inode's upper bits too. */
	u64 type = filesystem_type(fd);

	return (type == OVERLAYFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC) &&
	       (u32)status.st_ino == (u32)identity->inode;
}

/* A time in the future shows a wrong clock, not a recent write. */
static bool written_since(const struct file_version *version, u64 monotonic_ns)
{
	struct timespec now;
	u64 age_ns = clock_now_ns() - monotonic_ns;

	clock_gettime(CLOCK_REALTIME, &now);

	u64 now_ns = (u64)now.tv_sec * NS_PER_S + (u64)now.tv_nsec;

	return version->modified_ns <= now_ns && now_ns - version->modified_ns < age_ns;
}

/* Takes @candidate, and keeps it if it is the wanted file. */
static bool search_try(struct search *search, int candidate)
{
	AUTO_CLOSE int fd = candidate;

	if (fd < 0 || !has_identity(fd, &search->identity) ||
	    !file_version_of(fd, &search->found.version) ||
	    written_since(&search->found.version, search->mapped_ns))
		return false;
	search->found.remote = file_is_remote(fd);
	search->found.fd = TAKE_FD(fd);
	return true;
}

/* Once the process is gone, its parent or the recorder may still see the same file. */
static void search_run(void *job)
{
	struct search *search = job;
	const struct file_whereabouts *where = &search->where;
	const u32 viewers[] = { where->pid, where->parent_pid, 0 };
	AUTO_FREE char *link = xasprintf("map_files/%lx-%lx", where->start, where->end);

	if (search_try(search, procfs_open(where->pid, link, O_PATH)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(viewers); i++) {
		if (search_try(search, procfs_open_in_root(viewers[i], search->path, O_PATH)))
			return;
	}
	search_try(search, procfs_open(where->pid, "exe", O_PATH));
}

static void search_discard(void *job)
{
	AUTO_FREE struct search *search = job;

	guard_close(&search->found.fd);
}

/* A descriptor for @file, or -1. The lock is held. */
static int find(struct files *files, struct mapped_file *file, const struct file_whereabouts *where)
{
	u64 device = makedev(file->identity.major, file->identity.minor);

	if (!timed_jobs_are_stuck(&files->timed_jobs))
		files->hung_devices.count = 0;
	vec_each(&files->hung_devices, hung) {
		if (*hung == device)
			return -1;
	}

	struct search *job = xmalloc(sizeof(*job) + strlen(file->path) + 1);

	*job = (struct search){ file->identity, *where, file->mapped_ns, { .fd = -1 } };
	memcpy(job->path, file->path, strlen(file->path) + 1);
	if (!timed_job_run(&files->timed_jobs, search_run, search_discard, job)) {
		vec_push(&files->hung_devices, device);
		return -1;
	}

	AUTO_FREE struct search *search = job;

	if (search->found.fd >= 0 && !file->versioned) {
		file->versioned = true;
		file->version = search->found.version;
		file->remote = search->found.remote;
	}
	return search->found.fd;
}

void files_init(struct files *files)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	*files = (struct files){ .pinned_max = MIN(limit.rlim_cur / 8, PINNED_MAX) };
	pthread_mutex_init(&files->lock, NULL);
}

void files_release(struct files *files)
{
	timed_jobs_release(&files->timed_jobs);
	vec_release(&files->hung_devices);
	map_release(&files->table);
}

static bool file_is(const void *value, const void *wanted)
{
	const struct mapped_file *a = value, *b = wanted;

	return !a->superseded && a->identity.inode == b->identity.inode &&
	       a->identity.major == b->identity.major && a->identity.minor == b->identity.minor &&
	       !strcmp(a->path, b->path);
}

static u64 file_key(const struct mapped_file *file)
{
	return hash_mix(hash_bytes(file->path, strlen(file->path)), file->identity.inode);
}

/* Whether a mapping at @time_ns, of the same inode number and path, is of the same contents. */
static bool is_current(struct mapped_file *file, u64 generation, u64 time_ns)
{
	struct file_version now;

	if (generation && file->identity.generation && generation != file->identity.generation)
		return false;
	if (file->fd < 0)
		return !generation && !file->versioned;
	if (time_ns < file->checked_ns)
		return true;
	file->checked_ns = clock_now_ns();
	return file_version_of(file->fd, &now) && !memcmp(&now, &file->version, sizeof(now));
}

struct mapped_file *files_get(struct files *files, const struct file_identity *identity,
			      const char *path, u64 time_ns)
{
	size_t length = strlen(path);

	if (length > strlen(DELETED) && !strcmp(path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);

	struct mapped_file wanted = { *identity, xstrndup(path, length), time_ns, .fd = -1 };

	pthread_mutex_lock(&files->lock);

	struct mapped_file *file = map_find(&files->table, file_key(&wanted), file_is, &wanted);

	if (file && is_current(file, identity->generation, time_ns)) {
		free(wanted.path);
	} else {
		if (file)
			file->superseded = true;
		file = xmemdup(&wanted, sizeof(wanted));
		map_add(&files->table, file_key(file), file);
	}
	file->references++;
	pthread_mutex_unlock(&files->lock);
	return file;
}

void files_hold(struct files *files, struct mapped_file *file)
{
	if (!file)
		return;
	pthread_mutex_lock(&files->lock);
	file->references++;
	pthread_mutex_unlock(&files->lock);
}

void files_drop(struct files *files, struct mapped_file *file)
{
	if (!file)
		return;
	pthread_mutex_lock(&files->lock);
	if (!--file->references)
		file->idle_since_ns = clock_now_ns();
	pthread_mutex_unlock(&files->lock);
}

static void pin(struct files *files, struct mapped_file *file, const struct file_whereabouts *where)
{
	if (file->fd >= 0 || files->pinned >= files->pinned_max)
		return;
	file->fd = find(files, file, where);
	files->pinned += file->fd >= 0;
}

void files_pin(struct files *files, struct mapped_file *file, const struct file_whereabouts *where)
{
	pthread_mutex_lock(&files->lock);
	pin(files, file, where);
	pthread_mutex_unlock(&files->lock);
}

bool files_open(struct files *files, struct mapped_file *file, const struct file_whereabouts *where,
		struct opened_file *handle)
{
	pthread_mutex_lock(&files->lock);
	pin(files, file, where);

	int fd = file->fd >= 0			      ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0)
		 : files->pinned >= files->pinned_max ? find(files, file, where)
						      : -1;

	*handle =
		(struct opened_file){ fd, file->remote, file->identity.generation, file->version };
	pthread_mutex_unlock(&files->lock);
	return fd >= 0;
}

void files_sweep(struct files *files, u64 before_ns, void (*forget)(void *, struct binary *),
		 void *context)
{
	AUTO_VEC VEC(struct mapped_file *) idle = { 0 };

	pthread_mutex_lock(&files->lock);

	bool crowded = files->pinned > files->pinned_max / 2;

	map_each(&files->table, slot) {
		struct mapped_file *file = slot->value;

		if (!file->references &&
		    (file->idle_since_ns < before_ns || file->superseded || crowded))
			vec_push(&idle, file);
	}
	vec_each(&idle, file) {
		map_remove(&files->table, file_key(*file), *file);
		files->pinned -= (*file)->fd >= 0;
	}
	pthread_mutex_unlock(&files->lock);
	vec_each(&idle, file) {
		if ((*file)->binary)
			forget(context, (*file)->binary);
		guard_close(&(*file)->fd);
		free((*file)->path);
		free(*file);
	}
}
