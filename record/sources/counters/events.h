// SPDX-License-Identifier: GPL-2.0-or-later
/* The events that --counters can name, and a set of them on each CPU. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "bpf/wire/counters.h"

struct counter_type {
	const char *name; /* perf's */
	u32 type;
	u64 config;
};

struct open_counter {
	u32 index, cpu;
	int fd;
};

struct counter_set {
	const struct counter_type *types[COUNTERS_MAX];
	u32 count;
	VEC(struct open_counter) open;
};

const struct counter_type *counter_type_find(const char *name, struct error *err);

/* All of them, each after a blank. The caller frees it. */
char *counter_type_names(void);

/* Explains the errno with which it could not be opened, and returns false. */
bool counter_open_failed(const struct counter_type *type, struct error *err);

/* Adds the names of @list. Failures are ERR_USAGE. */
bool counter_set_add(struct counter_set *set, const char *list, struct error *err);

/*
 * Starts the set on @cpu, unless that is offline. With @pinned, a counter is refused where it would
 * have to share the hardware.
 */
bool counter_set_open(struct counter_set *set, u32 cpu, bool pinned, struct error *err);
void counter_set_close(struct counter_set *set, u32 cpu);
void counter_set_release(struct counter_set *set);
