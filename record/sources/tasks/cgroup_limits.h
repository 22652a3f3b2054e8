// SPDX-License-Identifier: GPL-2.0-or-later
/* Notes the limits and the pressure figures of the cgroups in which threads in scope are seen. */
#pragma once

#include "record/sources/recording.h"

struct cgroup_limits;

struct cgroup_limits *cgroup_limits_attach(struct recording *recording);

/* On the main thread: notes those that are new or due, or @all of them. */
void cgroup_limits_note(struct cgroup_limits *limits, struct recording *recording, bool all);

/* @limits may be NULL. */
void cgroup_limits_free(struct cgroup_limits *limits);
