// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loads copies of the templates in bpf/sources/calls.bpf.c. libbpf has relocated their instructions
 * once; a copy then costs one system call, and may have a type that libbpf does not know.
 */
#pragma once

#include "record/load/loader.h"

/* BPF_TRACE_KPROBE_SESSION, of Linux 6.10, is newer than the headers that we build with. */
#define ATTACH_KPROBE_SESSION 56

/* What the templates need to know of this kernel. */
struct template_traits {
	u32 cast_id, word_type_id; /* for bpf_rdonly_cast(), which reads memory cheaply; or 0 */
	u32 return_offset_bytes; /* see PLACEHOLDER_RETURN_OFFSET */
};

struct template_traits template_traits_find(const struct btf *kernel_types);

struct template_use {
	const char *template;
	const char *name; /* starts with krec_ */
	u64 value; /* in place of PLACEHOLDER_VALUE */
	enum bpf_prog_type program_type;
	u32 attach_type;
	u32 target_id; /* for fentry and fexit: the function's type */
	int target_module_fd;
	u32 is_return_id; /* for a session: the type of bpf_session_is_return() */
	const struct template_traits *traits;
	bool verbose;
};

/* A descriptor, or -1 with errno set. */
int template_load(const struct loader *loader, const struct template_use *use);
