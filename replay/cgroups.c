// SPDX-License-Identifier: GPL-2.0-or-later
/* The limits and pressure figures of cgroups, which become part of what is known of the capture. */
#include "replay/modules.h"

#define CGROUPS_MAX 4096

static void on_cgroup(void *self, struct task *task UNUSED, const struct event *event)
{
	struct capture *capture = stage_replay(self)->capture;
	const struct event_cgroup *stated = EVENT_AS(cgroup, event);
	size_t at = 0;

	while (at < capture->cgroups.count && capture->cgroups.items[at].cgroup != stated->cgroup)
		at++;
	if (at == CGROUPS_MAX)
		return;
	vec_extend(&capture->cgroups, at + 1);

	struct event_cgroup *known = &capture->cgroups.items[at];

	if (event->time_ns < known->head.time_ns)
		return;
	name_assign(&known->cgroup, stated->cgroup);
	name_assign(&known->io_max, stated->io_max);
	*known = *stated;
}

const struct replay_module cgroups_module = {
	.always = true,
	.resumes = true,
	.on = { [EVENT_cgroup] = on_cgroup },
};
