// SPDX-License-Identifier: GPL-2.0-or-later
/* The ways of attaching a probe. docs/probes.md compares them. */
#pragma once

#include <pthread.h>

#include "record/load/loader.h"
#include "record/load/perf_probe.h"
#include "record/sources/calls/probe.h"
#include "record/sources/calls/templates.h"

/* Each has programs of its own. Those of roots count their misses apart. */
enum probe_role {
	ROLE_ROOT,
	ROLE_INNER,
	ROLE_WIDE,
	ROLE_COUNT,
};

/* Something to close in order to detach, and to ask what the kernel skipped. */
struct attachment {
	enum {
		ATTACHED_LINK,
		ATTACHED_MULTI_LINK,
		ATTACHED_KPROBE_LINK, /* of an entry */
		ATTACHED_PROGRAM, /* of an entry */
	} type;
	int fd;
	enum probe_role role;
};

struct attachments {
	VEC_MEMBERS(struct attachment);
};

/* The entries that the kernel has skipped. */
struct skipped {
	u64 for_want_of_return_probes;
	u64 nested_roots, nested_others; /* a program does not run inside itself */
};

struct backends {
	struct loader *loader;
	bool verbose;
	const char *refusals[BACKEND_COUNT]; /* why this kernel lacks each, or NULL */
	u32 is_return_id; /* not 0 where multi-links can be sessions */
	bool has_uprobe_multi;
	bool one_role; /* roots use the programs of inner functions */
	size_t multi_link_addresses; /* at least this many in each link; see multi_attach() */
	struct template_traits traits;
	u64 loading_ns; /* spent on the programs of fentry */
	int programs[BACKEND_COUNT][ROLE_COUNT][2]; /* by whether it is for exits; 0 until loaded */
	struct calls_shared *shared;
	struct skipped retired; /* by the attachments that have been closed */
	pthread_mutex_t lock; /* lets one thread ask what was skipped while another attaches */
	struct attachments attachments;
};

const char *backend_name(enum call_backend backend);

/* Why fentry fails on the function of type @target, or NULL. On arm64 before 6.4, only attaching
 * does. */
const char *fentry_refusal(u32 target, bool attaches);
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

/* The better of the two back ends that attach by address. */
static inline enum call_backend backends_by_address(const struct backends *backends)
{
	return backends->refusals[BACKEND_MULTI] ? BACKEND_KPROBE : BACKEND_MULTI;
}

/* Whether the return probes of multi-links are like those of kprobes, as until Linux 6.14. */
bool backends_use_rethook(const struct backends *backends);

/* From now on, multi-links have enough return probes for thousands of sleeping calls. */
void backends_provide_for_sleepers(struct backends *backends);

/* Marks each probe as live with @backend, or gives it a failure. Exits are attached before entries.
 */
void backends_attach(struct backends *backends, enum call_backend backend,
		     struct probe *const *probes, size_t count);

/* Loads the programs for multi-links or kprobes, ahead of the first that needs them. */
void backends_load(struct backends *backends, enum call_backend backend, enum probe_role role);

/* The same with the wide probes, which leaves `live` alone. False if none could be attached. */
bool backends_attach_wide(struct backends *backends, struct probe *const *probes, size_t count);
void backends_detach_wide(struct backends *backends);

/* The memory that the kernel sets aside for the return probes of @count functions in a multi-link.
 */
u64 backends_return_probe_bytes(const struct backends *backends, size_t count);

/* What the recorder and the probes share, once they are loaded; NULL if it cannot be mapped. */
struct calls_shared *backends_shared(struct backends *backends);

/* Closes the newest attachment. False if there is none. */
bool backends_detach_one(struct backends *backends);
/* Closes all but the first @count. */
void backends_detach_since(struct backends *backends, size_t count);

/* Takes a link to close later. False, with errno as it was, if it is -1. */
bool backends_keep_link(struct backends *backends, int link);
/* The failure of a probe, for the errno @cause. */
const char *attach_failure(int cause);

struct skipped backends_skipped(struct backends *backends);
