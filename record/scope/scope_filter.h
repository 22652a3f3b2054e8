// SPDX-License-Identifier: GPL-2.0-or-later
/* `--filter`: bpf/lib/filter.h tests what it can as a span starts, and record/judge/ the rest. */
#pragma once

#include "filters/kernel.h"
#include "record/load/loader.h"

/* The ids of system calls lie below this. */
#define FILTER_SYSCALL_IDS 4096

struct scope_filter {
	struct strings arguments;
	struct filter *filter; /* NULL without the option */
	struct kernel_filter kernel;
};

/* For the set @sources, and the kinds that @schema declares. It needs no privilege. */
bool scope_filter_compile(struct scope_filter *filter, const struct schema *schema, u32 sources,
			  struct error *err);

/* Whether the kernel lets spans through that may not match. */
bool scope_filter_is_partial(const struct scope_filter *filter);

/* The built-in kinds of @sources, with those that @schema declares. */
struct kinds recorded_kinds(const struct schema *schema, u32 sources);
void scope_filter_release(struct scope_filter *filter);

/* Before and after the programs are loaded. */
void scope_filter_configure(const struct scope_filter *filter, struct loader *loader);
bool scope_filter_install(const struct scope_filter *filter, struct loader *loader,
			  struct error *err);

/*
 * For the source of system calls, once the programs are loaded: the call that it will pass to
 * filter_syscall_enter() as @id is named @name in reports. A call without one matches no name.
 */
bool scope_filter_name_syscall(const struct scope_filter *filter, struct loader *loader, u32 id,
			       const char *name, struct error *err);
