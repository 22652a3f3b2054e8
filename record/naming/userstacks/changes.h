// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes to the address spaces of processes, as the kernel reports them through perf events. */
#pragma once

#include "record/naming/userstacks/files.h"

/* Executable memory. */
struct mapping {
	u64 start, end, offset;
	struct mapped_file *file; /* a reference, for MAPPING_FILE and MAPPING_MOVED */
	enum mapping_kind kind;
	bool is_asked_for; /* by the namer, which is then told of it unasked */
};

enum change_type {
	CHANGE_MAP,
	CHANGE_EXEC,
	CHANGE_FORK,
	CHANGE_EXIT, /* of the first thread: others may live on */
	CHANGE_LOSS, /* anything may have happened from here until `mapping.end`, a time */
};

struct change {
	u64 time_ns, sequence;
	enum change_type type;
	u32 pid, parent_pid;
	struct mapping mapping;
};

struct changes {
	VEC_MEMBERS(struct change);
};

/* Fills in the kind and file of @mapping from what the kernel calls it. */
static inline void mapping_identify(struct mapping *mapping, struct files *files,
				    const struct file_identity *identity, const char *name,
				    u64 time_ns)
{
	if (identity->inode && name[0] == '/') {
		mapping->kind = MAPPING_FILE;
		mapping->file = files_get(files, identity, name, time_ns);
	} else if (!strncmp(name, "[uprobes", strlen("[uprobes"))) {
		mapping->kind = MAPPING_PROBES;
	} else {
		mapping->kind = strcmp(name, "[vdso]") ? MAPPING_ANONYMOUS : MAPPING_VDSO;
	}
}
