// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/openings.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/units.h"
#include "record/naming/userstacks/binaries.h"
#include "record/procfs.h"

#define VDSO_MAX_BYTES (64 * KIB)

struct opening {
	u32 pid;
	u64 start, size_bytes;
	char *path;
	struct opened_file handle;
	int fd;
};

static void opening_free(void *job)
{
	struct opening *opening = job;

	guard_close(&opening->handle.fd);
	guard_close(&opening->fd);
	free(opening->path);
	free(opening);
}

static int opening_run(struct processes *processes, timed_job_step *run,
		       const struct opening *wanted)
{
	struct opening *opening = xmemdup(wanted, sizeof(*wanted));

	if (!timed_job_run(processes->timed_jobs, run, opening_free, opening))
		return -1;

	const int fd = TAKE_FD(opening->fd);

	opening_free(opening);
	return fd;
}

#define OPENING(...) (&(struct opening){ .handle.fd = -1, .fd = -1, __VA_ARGS__ })

/* A file that was deleted before it was pinned may have left its inode number to another. */
static void file_open(void *job)
{
	struct opening *opening = job;
	const struct opened_file *handle = &opening->handle;
	long generation = 0;

	opening->fd = procfs_reopen(handle->fd);
	if (opening->fd >= 0 && handle->generation && !handle->remote &&
	    !ioctl(opening->fd, FS_IOC_GETVERSION, &generation) &&
	    (u32)generation != (u32)handle->generation)
		guard_close(&opening->fd);
}

static int bytes_file(const void *bytes, size_t size_bytes)
{
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);

	return fd >= 0 && fd_write_all(fd, bytes, size_bytes) ? TAKE_FD(fd) : -1;
}

/* Every 64-bit process has the same vDSO as the recorder. */
static int own_vdso_open(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	return header ? bytes_file(header,
				   header->e_shoff + (u64)header->e_shnum * header->e_shentsize)
		      : -1;
}

static void other_vdso_open(void *job)
{
	struct opening *opening = job;
	AUTO_FREE void *bytes = xmalloc(opening->size_bytes);
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process
	const struct iovec there = { (void *)opening->start, opening->size_bytes };
	const ssize_t got =
		process_vm_readv((pid_t)opening->pid, &(struct iovec){ bytes, opening->size_bytes },
				 1, &there, 1, 0);

	opening->fd = got > 0 ? bytes_file(bytes, (size_t)got) : -1;
}

int opening_image(struct processes *processes, const struct process *process,
		  const struct mapping *mapping, struct file_version *version)
{
	struct opening opening = { .fd = -1 };

	if (!mapping->file && !mapping_is_32_bit(mapping))
		return own_vdso_open();
	if (!mapping->file)
		return opening_run(
			processes, other_vdso_open,
			OPENING(.pid = process->pid, .start = mapping->start,
				.size_bytes = MIN(mapping->end - mapping->start, VDSO_MAX_BYTES)));
	if (!files_open(&processes->files, mapping->file,
			&(struct file_whereabouts){ process->pid, process->parent_pid,
						    mapping->start, mapping->end },
			&opening.handle))
		return -1;
	*version = opening.handle.version;
	return opening_run(processes, file_open, &opening);
}

static void debug_file_open(void *job)
{
	struct opening *opening = job;
	const u32 viewers[] = { opening->pid, 0 };
	struct stat status;
	u64 uid = UINT64_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(viewers) && opening->fd < 0; i++) {
		AUTO_CLOSE int handle = procfs_open_in_root(viewers[i], opening->path, O_PATH);

		if (handle >= 0 && !fstat(handle, &status) && S_ISREG(status.st_mode) &&
		    (status.st_mode & S_IROTH ||
		     (procfs_status(opening->pid, "Uid", NULL, &uid) && uid == status.st_uid)))
			opening->fd = procfs_reopen(handle);
	}
}

int opening_debug_file(struct processes *processes, const struct process *process, const char *path)
{
	return opening_run(processes, debug_file_open,
			   OPENING(.pid = process->pid, .path = xstrdup(path)));
}

static void memory_open(void *job)
{
	struct opening *opening = job;

	opening->fd = procfs_open(opening->pid, "mem", O_RDONLY);
}

int opening_memory(struct processes *processes, const struct process *process)
{
	return opening_run(processes, memory_open, OPENING(.pid = process->pid));
}

static void descriptor_close(void *job)
{
	guard_close(&((struct opening *)job)->fd);
}

void opening_close(struct processes *processes, int fd)
{
	opening_run(processes, descriptor_close, &(struct opening){ .handle.fd = -1, .fd = fd });
}
