// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/classic.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "base/file.h"

/* A container seldom has tracefs. This mount has no place in any tree, and ends when closed. */
static int tracefs_mount(void)
{
	AUTO_CLOSE int context = fsopen("tracefs", FSOPEN_CLOEXEC);

	return context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0)
		       ? -1
		       : fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static int id_open(const char *name)
{
	AUTO_FREE char *inside = xasprintf("events/%s/id", name);
	AUTO_FREE char *usual = xasprintf("/sys/kernel/tracing/%s", inside);
	int fd = open(usual, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int root = fd < 0 ? tracefs_mount() : -1;

	return root < 0 ? fd : openat(root, inside, O_RDONLY | O_CLOEXEC);
}

int classic_event_open(const char *name)
{
	AUTO_CLOSE int fd = id_open(name);
	AUTO_BUFFER struct buffer id = { 0 };

	if (fd < 0 || !fd_read_all(fd, &id))
		return -1;
	/* Its programs run on every CPU, even though the event itself never counts. */
	struct perf_event_attr event = { .type = PERF_TYPE_TRACEPOINT,
					 .size = sizeof(event),
					 .config = strtoull(buffer_string(&id), NULL, 10),
					 .disabled = 1 };

	return (int)syscall(SYS_perf_event_open, &event, -1, sched_getcpu(), -1,
			    PERF_FLAG_FD_CLOEXEC);
}
