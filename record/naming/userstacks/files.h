// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The files that processes have mapped. A file is pinned, by an O_PATH descriptor, as soon as its
 * mapping is known, since it may be deleted and its container gone before a stack needs it. Any
 * thread may use the table.
 */
#pragma once

#include <sys/stat.h>

#include "base/map.h"
#include "model/event.h"
#include "record/namer/protocol.h"
#include "record/naming/userstacks/timed_job.h"

/* How the kernel describes the file behind a mapping. */
struct file_identity {
	u32 major, minor;
	u64 inode;
	u64 generation; /* tells apart the files that reuse an inode number; 0 if unknown */
};

/* Where a mapped file can be looked for. */
struct file_whereabouts {
	u32 pid, parent_pid;
	u64 start, end;
};

struct mapped_file {
	/* These never change. */
	struct file_identity identity;
	char *path;
	u64 mapped_ns; /* when it was first known to be mapped */
	/* These belong to the table. */
	u64 references, idle_since_ns;
	int fd;
	bool versioned, remote, superseded;
	struct file_version version;
	u64 checked_ns; /* when it last had that version */
	/* This belongs to the thread that owns the pool of names. */
	struct binary *binary;
};

struct files {
	pthread_mutex_t lock;
	struct map table;
	struct timed_jobs timed_jobs;
	struct numbers hung_devices;
	size_t pinned, pinned_max;
};

/* A descriptor of its own for a mapped file, and what to check it against. */
struct opened_file {
	int fd; /* O_PATH */
	bool remote; /* reading it depends on a server, which may never answer */
	u64 generation;
	struct file_version version;
};

void files_init(struct files *files);

/* Every file must have been swept. */
void files_release(struct files *files);

/* A new reference to the file that was mapped at @time_ns. */
struct mapped_file *files_get(struct files *files, const struct file_identity *identity,
			      const char *path, u64 time_ns);

/* Both take NULL. */
void files_hold(struct files *files, struct mapped_file *file);
void files_drop(struct files *files, struct mapped_file *file);

/* Pins @file, if it can be found and there are descriptors to spare. */
void files_pin(struct files *files, struct mapped_file *file, const struct file_whereabouts *where);

/* Fails if the very file that was mapped cannot be found. The caller closes the descriptor. */
bool files_open(struct files *files, struct mapped_file *file, const struct file_whereabouts *where,
		struct opened_file *handle);

/* Frees the files that nothing has mapped since @before_ns, after @forget(context, its binary). */
void files_sweep(struct files *files, u64 before_ns, void (*forget)(void *, struct binary *),
		 void *context);

/* Never asks a server. Fails for what is not a regular file. */
bool file_version_of(int fd, struct file_version *version);

/* May block, as the answer may come from a server. */
bool file_is_remote(int fd);
