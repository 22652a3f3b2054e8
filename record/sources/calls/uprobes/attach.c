// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/uprobes/attach.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define PROGRAM "krec_calls_user"
/* BPF_TRACE_UPROBE_MULTI, of Linux 6.6, is newer than the headers that we build with. */
#define ATTACH_UPROBE_MULTI 48

/* As much of union bpf_attr as such a link needs. */
struct multi_request {
	u32 program, target, attach_type, flags;
	u64 path, offsets, counter_offsets, cookies;
	u32 count, probe_flags;
};

struct site_list {
	VEC_MEMBERS(struct site *);
};

void uprobes_configure(const struct sites *sites, struct backends *backends)
{
	struct loader *loader = backends->loader;
	struct bpf_program *program = loader_program(loader, PROGRAM);

	bpf_program__set_autoload(program, sites->all.count > 0);
	if (backends->has_uprobe_multi)
		bpf_program__set_expected_attach_type(program,
						      (enum bpf_attach_type)ATTACH_UPROBE_MULTI);
	bpf_map__set_max_entries(loader_map(loader, "calls_user_sites"),
				 (u32)MAX(sites->all.count, 1));
	if (!sites_have_goroutines(sites))
		bpf_map__set_max_entries(loader_map(loader, "calls_goroutines"), 1);
}

static bool site_describe(const struct backends *backends, struct site *site)
{
	site->wire.cookie = site->entered ? probe_cookie(site->entered) : 0;
	return !bpf_map_update_elem(bpf_map__fd(loader_map(backends->loader, "calls_user_sites")),
				    &site->index, &site->wire, BPF_ANY);
}

static bool sites_attach_together(struct backends *backends, const char *path,
				  const struct site_list *sites)
{
	AUTO_VEC struct numbers offsets = { 0 }, cookies = { 0 };

	vec_each(sites, site) {
		vec_push(&offsets, (*site)->offset);
		vec_push(&cookies, (*site)->index);
	}
	struct multi_request request = { .program = (u32)loader_fd(backends->loader, PROGRAM),
					 .attach_type = ATTACH_UPROBE_MULTI,
					 .path = (uintptr_t)path,
					 .offsets = (uintptr_t)offsets.items,
					 .cookies = (uintptr_t)cookies.items,
					 .count = (u32)sites->count };

	return backends_keep_link(
		backends, (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request)));
}

static bool sites_attach(struct backends *backends, const char *path, const struct site_list *sites)
{
	vec_each(sites, site)
		if (!site_describe(backends, *site))
			return false;
	if (backends->has_uprobe_multi)
		return !sites->count || sites_attach_together(backends, path, sites);
	vec_each(sites, site) {
		struct perf_probe place = { path, (*site)->offset, .cookie = (*site)->index };

		if (!backends_keep_link(
			    backends,
			    perf_probe_link(&place, loader_fd(backends->loader, PROGRAM))))
			return false;
	}
	return true;
}

/* All of @probes are in one file. Returns false, with nothing attached, if the kernel refuses one.
 */
static bool batch_attach(struct backends *backends, struct probe *const *probes, size_t count)
{
	AUTO_VEC struct site_list sites = { 0 };
	size_t before = backends->attachments.count;

	for (size_t i = 0; i < count; i++)
		vec_each(&probes[i]->sites, site)
			if (!TAKE_LEAVING((*site)->attached, true))
				vec_push(&sites, *site);
	if (sites_attach(backends, probes[0]->file->code->path, &sites))
		return true;
	int cause = errno;

	vec_each(&sites, site)
		(*site)->attached = false;
	backends_detach_since(backends, before);
	errno = cause;
	return false;
}

// NOLINTNEXTLINE(misc-no-recursion): it halves its list
static void batch_bisect(struct backends *backends, struct probe *const *probes, size_t count)
{
	bool live = batch_attach(backends, probes, count);

	if (!live && count > 1) {
		batch_bisect(backends, probes, count / 2);
		batch_bisect(backends, probes + count / 2, count - count / 2);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		probes[i]->live = live;
		probes[i]->failure = live ? NULL : attach_failure(errno);
	}
}

/*
 * The kernel examines an instruction only when it first plants the probe in a process, and tells
 * nobody if that is later, as when COMMAND starts. With this mapping it does so as we attach.
 */
static void file_map(struct probed_file *file)
{
	void *mapping = file->mapping
				?: mmap(NULL, file->code->file.size_bytes, PROT_READ, MAP_PRIVATE,
					file->code->fd, 0);

	file->mapping = mapping == MAP_FAILED ? NULL : mapping;
}

void uprobes_attach(struct backends *backends, struct probe *const *probes, size_t count)
{
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first; end < count && probes[end]->file == probes[first]->file; end++)
			probes[end]->backend = BACKEND_UPROBE;
		file_map(probes[first]->file);
		batch_bisect(backends, probes + first, end - first);
	}
}
