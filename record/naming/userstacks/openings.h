// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens what the namer may read about one process. Each can block, and is a timed job. They give -1
 * on failure. */
#pragma once

#include "record/naming/userstacks/processes.h"

/* The file or the vDSO behind @mapping, and the version that it must have. */
int opening_image(struct processes *processes, const struct process *process,
		  const struct mapping *mapping, struct file_version *version);

/* A debug file at @path, as the process or else as krec sees it. It must be the process's own, or
 * anyone's to read. */
int opening_debug_file(struct processes *processes, const struct process *process,
		       const char *path);

int opening_memory(struct processes *processes, const struct process *process);
void opening_close(struct processes *processes, int fd);
