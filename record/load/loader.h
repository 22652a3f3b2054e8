// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The BPF object. Programs are named krec_GROUP_..., where a group is usually a source, and maps
 * that only one source needs are named SOURCE_.... A tp_btf program whose section starts with `?`
 * is left out where the kernel lacks its tracepoint; any other `?` program must be asked for. A
 * classic tracepoint program stands in for the tp_btf programs of its tracepoint where those can be
 * skipped; see record/load/preemption.h.
 */
#pragma once

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/error.h"
#include "base/vec.h"
#include "bpf/wire/wire.h"
#include "record/load/verifier.h"

struct loader {
	struct btf *kernel_types;
	struct bpf_object *object;
	struct verifier *verifier;
	FILE *core_types;
	void *image;
	struct context_settings context;
	bool knows_context; /* whether programs can tell interrupts from tasks */
	bool preempts; /* see record/load/preemption.h */
	VEC(struct bpf_program *) optional;
	VEC(int) links;
};

/* Fails, with the cure, where this user or this kernel cannot run BPF at all. */
bool loader_init(struct loader *loader, bool verbose, struct error *err);
void loader_release(struct loader *loader);

/* Starts afresh, with no program enabled, and only the maps of @sources. */
bool loader_open(struct loader *loader, u32 sources, struct error *err);

/* Between opening and loading. ERR_UNSUPPORTED names a tracepoint that the kernel lacks. */
bool loader_enable_group(struct loader *loader, const char *group, struct error *err);

/* Gives a `const volatile` variable of the programs its value. */
void loader_set(struct loader *loader, const char *variable, const void *value, size_t size_bytes);

bool loader_load(struct loader *loader, struct error *err);

/* Whether classic tracepoint programs are loaded, and the kernel lets us attach them. */
bool loader_offers_classic(const struct loader *loader);
/*
 * Attaches the tracepoint programs of the sources, with the @classic stand-ins or without them. One
 * named ..._first or ..._last runs in that place.
 */
bool loader_attach_tracepoints(struct loader *loader, bool classic, struct error *err);

/* Runs an iterator to its end. */
bool loader_iterate(struct loader *loader, const char *program, struct error *err);

/* These exist, or it is our bug. */
struct bpf_program *loader_program(const struct loader *loader, const char *name);
/* Negative for a program that is not loaded. */
int loader_fd(const struct loader *loader, const char *program);
struct bpf_map *loader_map(const struct loader *loader, const char *name);

bool loader_has_tracepoint(const struct loader *loader, const char *name);
/* 0 if the kernel lacks it. */
unsigned loader_tracepoint_arguments(const struct loader *loader, const char *name);
/* From Linux 6.0. */
bool loader_has_sleepable_uprobes(const struct loader *loader);
bool program_in_group(const struct bpf_program *program, const char *group);

/* How often the kernel's guard against recursion has skipped the program. */
u64 program_misses(int fd);
