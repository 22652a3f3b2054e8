// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts the namer, gives it one message at a time, and replaces it if it dies or hangs. */
#pragma once

#include <sys/uio.h>

#include "base/cursor.h"
#include "base/vec.h"
#include "record/namer/protocol.h"
#include "record/naming/userstacks/patience.h"

enum link_outcome {
	LINK_ANSWERED,
	LINK_DIED,
	LINK_HUNG,
	LINK_ABSENT, /* it cannot be started, or not again so soon */
};

/* Set the first member, and zero the rest. */
struct link {
	const struct pressure *pressure;
	pid_t pid; /* or 0 */
	bool is_raised; /* its priority */
	int socket;
	struct namer_status *status;
	struct namer_status blamed; /* after LINK_DIED or LINK_HUNG */
	void *message;
	unsigned failures;
	u64 failed_ns;
	struct numbers killed; /* and not yet reaped */
};

struct granter {
	/* Fills @grant in, and returns any descriptor or -1. The namer may ask anything. */
	int (*grant)(void *context, const struct ask *ask, struct grant *grant);
	/* Closes that descriptor, which can block too. */
	void (*take_back)(void *context, int fd);
	void *context;
};

/* @answer has the items, until the next call. */
enum link_outcome link_call(struct link *link, const struct iovec *task, size_t parts,
			    const struct granter *granter, struct cursor *answer);

/* Either may be 0. */
void link_forget(struct link *link, u32 binary, u32 process);

/* Whether one that was killed is still stuck in the kernel. */
bool link_has_stuck(struct link *link);
void link_release(struct link *link);
