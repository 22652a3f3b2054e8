// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/file.h"

#define PIDFD_OF_THREAD O_EXCL /* since "pidfd: implement PIDFD_THREAD flag" (6.9) */

/* The numbers on the line of @text that starts with @key and a colon. */
static struct numbers line_numbers(const char *text, const char *key)
{
	AUTO_FREE char *start = xasprintf("\n%s:", key);
	const char *at = text ? strstr(text, start) : NULL;
	struct numbers numbers = { 0 };
	char *end;

	for (at = at ? at + strlen(start) : ""; *at == '\t' && at[1] >= '0' && at[1] <= '9';
	     at = end)
		vec_push(&numbers, strtoull(at, &end, 10));
	return numbers;
}

/* How many namespaces the recorder's lies beneath that of /proc. */
static size_t namespace_depth(void)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	    strtol(self, NULL, 10) == getpid())
		return 0;

	AUTO_FREE char *status = file_read_string("/proc/self/status");
	AUTO_VEC struct numbers ids = line_numbers(status, "NSpid");

	return ids.count ? ids.count - 1 : 0;
}

u32 procfs_number(u32 pid)
{
	if (!namespace_depth())
		return pid;

	AUTO_CLOSE int handle = (int)syscall(SYS_pidfd_open, pid, 0);

	if (handle < 0)
		handle = (int)syscall(SYS_pidfd_open, pid, PIDFD_OF_THREAD);

	AUTO_FREE char *info = file_read_string("/proc/self/fdinfo/%d", handle);
	AUTO_VEC struct numbers ids = line_numbers(info, "Pid");

	return ids.count ? (u32)ids.items[0] : 0;
}

/* Once its first thread has exited, /proc shows a process's memory and root only under another. */
static u32 living_number(u32 pid)
{
	u32 number = procfs_number(pid), living = number;
	AUTO_FREE char *program = xasprintf("/proc/%u/exe", number);
	AUTO_FREE char *path = xasprintf("/proc/%u/task", number);
	char ignored;
	DIR *threads = readlink(program, &ignored, 1) < 0 && errno == ENOENT ? opendir(path) : NULL;

	if (!threads)
		return number;
	for (const struct dirent *entry; living == number && (entry = readdir(threads));)
		living = (u32)strtoul(entry->d_name, NULL, 10) ?: number;
	closedir(threads);
	return living;
}

int procfs_open(u32 pid, const char *name, int flags)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/%s", living_number(pid), name);

	return open(path, flags | O_CLOEXEC);
}

int procfs_open_in_root(u32 pid, const char *path, int flags)
{
	AUTO_CLOSE int root =
		pid ? procfs_open(pid, "root", O_PATH) : open("/", O_PATH | O_CLOEXEC);
	struct open_how how = { .flags = (u64)(flags | O_CLOEXEC),
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int procfs_reopen(int fd)
{
	char path[32];

	/* Without O_NONBLOCK, the holder of a lease could keep us waiting. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool procfs_status(u32 pid, const char *key, u64 *first, u64 *last)
{
	AUTO_FREE char *status = file_read_string("/proc/%u/status", procfs_number(pid));
	AUTO_VEC struct numbers numbers = line_numbers(status, key);

	if (numbers.count && first)
		*first = numbers.items[0];
	if (numbers.count && last)
		*last = vec_last(&numbers);
	return numbers.count;
}

const char *procfs_stat_field(const char *stat, unsigned number)
{
	const char *at = stat ? strrchr(stat, ')') : NULL;

	for (unsigned field = 2; at && field < number; field++)
		at = strchr(at + 1, ' ');
	return at ? at + 1 : "";
}

/* The recorder's id for the task that @directory lists as @name, or 0. */
static u64 own_id(const char *directory, const char *name, size_t depth)
{
	if (!depth)
		return strtoull(name, NULL, 10);

	AUTO_FREE char *status = file_read_string("%s/%s/status", directory, name);
	AUTO_VEC struct numbers ids = line_numbers(status, "NSpid");

	return depth < ids.count ? ids.items[depth] : 0;
}

void procfs_list(u32 pid, struct numbers *ids)
{
	AUTO_FREE char *path =
		pid ? xasprintf("/proc/%u/task", procfs_number(pid)) : xstrdup("/proc");
	size_t depth = namespace_depth();
	DIR *directory = opendir(path);

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		bool is_task = entry->d_name[0] >= '1' && entry->d_name[0] <= '9';
		u64 id = is_task ? own_id(path, entry->d_name, depth) : 0;

		if (id)
			vec_push(ids, id);
	}
	closedir(directory);
}
