// SPDX-License-Identifier: GPL-2.0-or-later
/* A function that is probed, or is about to be. */
#pragma once

#include "record/sources/calls/catalog.h"

struct probed_file;
struct recording;
struct site;

struct probe {
	u16 id;
	u16 whole; /* for NAME.part.N, the id of NAME, or 0 */
	u32 flags; /* enum function_flag */
	char *name;
	const struct kernel_symbol *symbol; /* NULL for a user function */
	struct probed_file *file; /* of a user function */
	u64 address; /* in that file */
	VEC(struct site *) sites; /* its exits, and then its entry */
	char *alias;
	struct signature signature;
	u32 level; /* beneath the nearest root, by the shortest known way */
	u32 lookup_steps; /* see lookup.h */

	enum call_backend backend;
	bool live, is_trial;
	bool is_wide; /* it has, or had, one of the wide probes */
	const char *failure; /* why it could not be attached */
};

struct probe_list {
	VEC_MEMBERS(struct probe *);
};

struct probes {
	struct probe_list all; /* an id is an index plus one */
	struct probe **by_id; /* this never moves, so the pipeline's thread may read it */
	struct map by_address;
	struct catalog *catalog;
	bool fentry_possible; /* whether signatures should be good for fentry, which costs more */
};

/* These return NULL when the ids have run out. A kernel function that has a probe gives that one.
 */
struct probe *probes_add(struct probes *probes, const struct kernel_symbol *symbol);
struct probe *probes_add_user(struct probes *probes, struct probed_file *file, const char *name,
			      u64 address);

/* A second probe for @symbol, which probes_find() does not give. */
struct probe *probes_add_spare(struct probes *probes, const struct kernel_symbol *symbol);

struct probe *probes_find(const struct probes *probes, const struct kernel_symbol *symbol);
void probes_release(struct probes *probes);

/* Whether it needs no more looking for. NULL is not. */
static inline bool probe_is_taken(const struct probe *probe)
{
	return probe &&
	       (probe->live || probe->failure || probe->is_trial || probe->flags & FUNCTION_ROOT);
}

u64 probe_cookie(const struct probe *probe);

/* The part of that which describes its result, and never changes. */
u64 probe_result_cookie(const struct probe *probe);

/* Writes its definition, and whether it is live, into the capture. */
void probe_note(const struct probe *probe, struct recording *recording);
