// SPDX-License-Identifier: GPL-2.0-or-later
/* Which tasks, CPUs and cgroups are recorded. */
#pragma once

#include "base/options.h"
#include "bpf/wire/wire.h"
#include "record/scope/cgroups.h"
#include "record/scope/scope_filter.h"

struct scope {
	bool command, children;
	struct numbers pids, tids, cpus, excluded_pids;
	struct strings names; /* globs */
	const char *cgroup, *unit;
	struct scope_filter filter;
	/* Set by scope_resolve() */
	struct cgroup found_cgroup;
	pid_t command_pid;
	struct numbers descendants; /* of `pids`, with --children */
	u64 left_out_descendants; /* without it */
	struct name_matcher name_matcher;
};

extern const struct option_spec scope_options[];

/* Checks that all that it names exists. @command_pid is 0 without a COMMAND. */
bool scope_resolve(struct scope *scope, pid_t command_pid, struct error *err);
void scope_release(struct scope *scope);

/* Before and after the programs are loaded. */
void scope_configure(const struct scope *scope, struct loader *loader, struct settings *settings);
/*
 * Counts the processes that read our stdout as part of the recorder. A live view that saw its own
 * reads and writes would never run out of things to show.
 */
void scope_mark_readers(const struct scope *scope, struct loader *loader);
bool scope_install(const struct scope *scope, struct loader *loader, struct error *err);

bool scope_names_tasks(const struct scope *scope);
bool scope_is_narrowed(const struct scope *scope);
bool scope_has_cpu(const struct scope *scope, u64 cpu);

/* The ids of all the processes and threads that it names; none if it also has others, by name. */
struct numbers scope_ids(const struct scope *scope);

/* Whether a process of this id still runs. */
bool process_is_alive(u64 id);

/* Whether it names tasks by id, and all of them have ended. */
bool scope_is_deserted(const struct scope *scope);

/* In words. The caller frees it. */
char *scope_describe(const struct scope *scope);
