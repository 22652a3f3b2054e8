// SPDX-License-Identifier: GPL-2.0-or-later
/* A process and its descendants, held by descriptors so that no reused id is ever signalled. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct relative {
	pid_t pid;
	int fd;
};

/* All zeros is an empty one. */
struct family {
	VEC_MEMBERS(struct relative);
};

void family_add(struct family *family, pid_t pid);

/* Adds the descendants of its living members. It finds none where /proc is another namespace's. */
void family_gather(struct family *family);

void family_signal(const struct family *family, int signal);
bool family_is_alive(const struct family *family);
void family_release(struct family *family);
