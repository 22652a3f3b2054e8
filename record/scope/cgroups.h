// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds cgroups in the mounted hierarchies, of v2 and v1. */
#pragma once

#include "base/error.h"
#include "model/event.h"

struct cgroup {
	u64 id;
	u32 hierarchy; /* as in /proc/PID/cgroup: 0 is v2 */
};

bool cgroups_have_v1(void);
/* @name is a path in a hierarchy, where v2 comes first, or the cgroup's folder. */
bool cgroup_find(const char *name, struct cgroup *found, struct error *err);

/* That of a running systemd unit. Without a type, @name is a service. */
bool cgroup_of_unit(const char *name, struct cgroup *found, struct error *err);

/* Where cgroup v2 is mounted, or for a @controller its hierarchy of v1; or NULL. The caller frees
 * it. */
char *cgroup_mount(const char *controller);
