// SPDX-License-Identifier: GPL-2.0-or-later
/* The ways of attaching a probe. docs/probes.md compares them. */
#pragma once

#include <pthread.h>

#include "record/calls/probe.h"
#include "record/load/loader.h"

/* Something to close in order to detach, and to ask what the kernel skipped. */
struct attachment {
	enum {
		ATTACHED_LINK,
		ATTACHED_MULTI_LINK,
		ATTACHED_PROGRAM,
	} type;
	int fd;
	bool has_roots;
};

struct attachments {
	VEC_MEMBERS(struct attachment);
};

struct backends {
	struct loader *loader;
	bool verbose;
	const char *refusals[BACKEND_COUNT]; /* why this kernel lacks each, or NULL */
	u32 is_return_id; /* not 0 where multi-links can be sessions */
	int programs[BACKEND_COUNT]
		    [2]; /* shared by all probes, for entry and exit; 0 until loaded */
	struct cookie_table *cookies;
	pthread_mutex_t lock; /* lets one thread ask what was skipped while another attaches */
	struct attachments attachments;
};

const char *backend_name(enum call_backend backend);

/* Finds what the kernel offers. @fentry_target is the type of a harmless function, or 0 not to try.
 */
void backends_init(struct backends *backends, struct loader *loader, u32 fentry_target,
		   bool verbose);
void backends_release(struct backends *backends);

/* Whether any back end can probe the kernel's functions. */
static inline bool backends_probe_kernel(const struct backends *backends)
{
	return !backends->refusals[BACKEND_FENTRY] || !backends->refusals[BACKEND_MULTI] ||
	       !backends->refusals[BACKEND_KPROBE];
}

/* Marks each probe as live with @backend, or gives it a failure. Exits are attached before entries.
 */
void backends_attach(struct backends *backends, enum call_backend backend,
		     struct probe *const *probes, size_t count);

/* Closes the newest attachment. False if there is none. */
bool backends_detach_one(struct backends *backends);

/* What the kernel has skipped so far, in the attachments that are open. */
struct skipped {
	u64 for_want_of_return_probes;
	u64 nested_roots, nested_others; /* a program does not run inside itself */
};

struct skipped backends_skipped(struct backends *backends);
