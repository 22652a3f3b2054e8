// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/features.h"

#include <bpf/btf.h>
#include <sys/utsname.h>

#include "base/buffer.h"

/* Each came with a type, or a function, by which it can be told. */
static const struct {
	const char *name, *what;
	uint32_t kind;
} features[] = {
	{ "bpf_task_pt_regs", "the BPF helper bpf_task_pt_regs (5.15)", BTF_KIND_FUNC },
	{ "bpf_perf_link", "BPF links for perf events (5.15)", BTF_KIND_STRUCT },
	{ "bpf_loop", "the BPF helper bpf_loop (5.17)", BTF_KIND_FUNC },
	{ "bpf_copy_from_user_task", "the BPF helper bpf_copy_from_user_task (5.18)",
	  BTF_KIND_FUNC },
	{ "bpf_mem_alloc", "BPF's own allocator for maps (6.1)", BTF_KIND_STRUCT },
};

bool features_check(const struct btf *kernel, struct error *err)
{
	AUTO_BUFFER struct buffer missing = { 0 };
	struct utsname system;

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (btf__find_by_name_kind(kernel, features[i].name, features[i].kind) < 0)
			buffer_printf(&missing, "%s%s", missing.count ? ", " : "",
				      features[i].what);
	uname(&system);
	return !missing.count ||
	       fail(err, ERR_UNSUPPORTED,
		    "kernel %s is too old: it lacks %s; krec needs Linux 6.1 or later",
		    system.release, buffer_string(&missing));
}
