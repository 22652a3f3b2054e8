// SPDX-License-Identifier: GPL-2.0-or-later
/* The symbols of the kernel and its modules, as they were when read. Nothing changes them after. */
#pragma once

#include <pthread.h>

#include "base/buffer.h"
#include "model/event.h"

struct kernel_module {
	const char *name;
	u64 base, size_bytes;
};

struct kernel_symbol {
	u64 address;
	const char *name;
	const char *module; /* or NULL */
	bool is_code, is_global;
};

struct kallsyms {
	VEC(struct kernel_symbol) symbols; /* by address; of aliases, the best name is the last */
	VEC(struct kernel_module) modules;
	u64 text_start, text_end; /* zero where the kernel hides its addresses */
	char *symbol_text, *module_text;
	u64 modules_hash;
};

/* Empty where the files cannot be read. BPF programs and trampolines are left out. */
struct kallsyms *kallsyms_load(void);
void kallsyms_free(struct kallsyms *kallsyms);

/* Whether modules have come or gone since it was loaded. */
bool kallsyms_is_stale(const struct kallsyms *kallsyms);

/* The last symbol at or before @address, if it is known to extend that far. */
const struct kernel_symbol *kallsyms_at(const struct kallsyms *kallsyms, u64 address);

/* Where the next symbol starts, or 0. */
u64 kallsyms_end(const struct kallsyms *kallsyms, const struct kernel_symbol *symbol);

/* By a linear search. 0 if there is no such symbol. */
u64 kallsyms_address(const struct kallsyms *kallsyms, const char *name);

const struct kernel_module *kallsyms_module(const struct kallsyms *kallsyms, const char *name);

/* The build id of a module, or of the kernel for NULL. The caller frees it. NULL if unknown. */
char *kernel_build_id(const char *module);

/* Symbols that several threads may want, read by the first that does. All zeros to start with. */
struct kallsyms_once {
	pthread_mutex_t lock;
	struct kallsyms *loaded;
};

const struct kallsyms *kallsyms_once_get(struct kallsyms_once *once);
