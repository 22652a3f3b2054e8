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

int tracefs_events_open(void)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	int fd = open("/sys/kernel/tracing/events", flags);
	AUTO_CLOSE int root = fd < 0 ? tracefs_mount() : -1;

	return root < 0 ? fd : openat(root, "events", flags);
}

int classic_event_open_id(u64 id)
{
	/* Its programs run on every CPU, even though the event itself never counts. */
	struct perf_event_attr event = {
		.type = PERF_TYPE_TRACEPOINT, .size = sizeof(event), .config = id, .disabled = 1
	};

	return (int)syscall(SYS_perf_event_open, &event, -1, sched_getcpu(), -1,
			    PERF_FLAG_FD_CLOEXEC);
}

int classic_event_open(const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/id", name);
	AUTO_CLOSE int events = tracefs_events_open();
	AUTO_CLOSE int fd = events < 0 ? -1 : openat(events, path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER struct buffer id = { 0 };

	return fd < 0 || !fd_read_all(fd, &id)
		       ? -1
		       : classic_event_open_id(strtoull(buffer_string(&id), NULL, 10));
}
