// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which block request a thread waited for. No event says so, but a completion wakes its waiters
 * at once and on its own CPU. Where the events do not show such a link, there is no answer.
 */
#pragma once

#include "replay/module.h"

struct wait {
	u64 start_ns;
	enum thread_state state;
	bool iowait;
};

/* For the module of requests: the span @id, which was made at @made_ns, completes with @done. */
void awaited_complete(struct replay *replay, const struct event *done, u64 id, u32 submitter,
		      u64 made_ns);

/* The id of the request that ends @task's @wait with @wakeup, or 0. Call it for every wait. */
u64 awaited_by_wait(struct replay *replay, struct task *task, const struct wait *wait,
		    const struct event_wakeup *wakeup);

/* The request behind the longest of @task's latest waits since @start_ns, or 0. */
u64 awaited_since(const struct replay *replay, const struct task *task, u64 start_ns);
