// SPDX-License-Identifier: GPL-2.0-or-later
/* `--filter`: the part of the scope that bpf/lib/filter.h tests, span by span. */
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

/* Refuses what the kernel cannot decide for the set @sources. It needs no privilege. */
bool scope_filter_compile(struct scope_filter *filter, u32 sources, struct error *err);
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
