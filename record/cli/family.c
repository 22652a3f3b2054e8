// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/family.h"

#include <dirent.h>
#include <poll.h>
#include <sys/syscall.h>

#include "base/file.h"

void family_add(struct family *family, pid_t pid)
{
	int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd >= 0)
		vec_push(family, (struct relative){ pid, fd });
}

static bool is_alive(const struct relative *relative)
{
	return !poll(&(struct pollfd){ .fd = relative->fd, .events = POLLIN }, 1, 0);
}

static bool has_living(const struct family *family, pid_t pid)
{
	vec_each(family, relative)
		if (relative->pid == pid && is_alive(relative))
			return true;
	return false;
}

static pid_t parent_of(pid_t pid)
{
	AUTO_FREE char *status = file_read_string("/proc/%d/status", pid);
	const char *line = status ? strstr(status, "\nPPid:") : NULL;

	return line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;
}

static void child_consider(struct family *family, pid_t pid)
{
	size_t count = family->count;

	if (pid <= 0 || has_living(family, pid) || !has_living(family, parent_of(pid)))
		return;
	family_add(family, pid);
	/* The id may have changed hands since, and a zombie needs no signal. */
	if (family->count > count &&
	    !(has_living(family, parent_of(pid)) && is_alive(&vec_last(family))))
		close(family->items[--family->count].fd);
}

void family_gather(struct family *family)
{
	/* Children mostly come after their parents, and one that forks for ever must not hold us.
	 */
	const unsigned max_rounds = 8;
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    strtol(self, NULL, 10) != getpid())
		return;
	for (size_t known = 0, round = 0; known < family->count && round < max_rounds; round++) {
		DIR *processes = opendir("/proc");

		if (!processes)
			return;
		known = family->count;
		for (struct dirent *entry; (entry = readdir(processes));)
			child_consider(family, (pid_t)strtol(entry->d_name, NULL, 10));
		closedir(processes);
	}
}

void family_signal(const struct family *family, int signal)
{
	vec_each(family, relative)
		syscall(SYS_pidfd_send_signal, relative->fd, signal, NULL, 0);
}

bool family_is_alive(const struct family *family)
{
	vec_each(family, relative)
		if (is_alive(relative))
			return true;
	return false;
}

void family_release(struct family *family)
{
	vec_each(family, relative)
		close(relative->fd);
	vec_release(family);
}
