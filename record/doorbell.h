// SPDX-License-Identifier: GPL-2.0-or-later
/* A BPF ring buffer that only wakes its reader: what its records hold means nothing. */
#pragma once

#include <bpf/libbpf.h>

#include "base/compiler.h"

static inline int doorbell_ignore(void *context UNUSED, void *data UNUSED, size_t size UNUSED)
{
	return 0;
}

/* NULL if that fails. */
static inline struct ring_buffer *doorbell_open(int map_fd)
{
	return ring_buffer__new(map_fd, doorbell_ignore, NULL, NULL);
}
