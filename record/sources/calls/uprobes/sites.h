// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The instructions that get a uprobe. Functions can share one, and one can be both an entry and an
 * exit, so each has a single probe and a set of roles.
 */
#pragma once

#include "record/sources/calls/probe.h"
#include "record/sources/calls/uprobes/code.h"

struct site {
	u32 index; /* in `all`, and its probe's cookie */
	u64 offset; /* in the file */
	struct user_site wire;
	const struct probe *entered; /* the function that starts here, or NULL */
	bool attached;
};

/* A file with probed functions. */
struct probed_file {
	struct code *code;
	struct map sites; /* by address */
	void *mapping; /* see uprobes_attach() */
};

struct sites {
	VEC(struct probed_file *) files;
	VEC(struct site *) all;
};

/* Opens a file once, by whatever path. NULL if this machine cannot run it. */
struct probed_file *sites_open(struct sites *sites, const char *path, struct error *err);

/* Gives each of @probes that is a user function its sites, or a failure. */
void sites_plan(struct sites *sites, const struct probe_list *probes);

/* Why that would fail for the function at @start, or NULL. */
const char *sites_refusal(struct code *code, u64 start);

bool sites_have_goroutines(const struct sites *sites);
void sites_release(struct sites *sites);
