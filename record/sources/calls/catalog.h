// SPDX-License-Identifier: GPL-2.0-or-later
/* Which kernel functions there are, and which of them can be probed. */
#pragma once

#include "record/sources/calls/kernel_text.h"
#include "record/sources/calls/signatures.h"

struct symbol_list {
	VEC_MEMBERS(const struct kernel_symbol *);
};

struct catalog {
	const struct kallsyms *kallsyms;
	struct kernel_text text;
	struct signatures signatures;
	struct map by_name; /* by the hash of the plain name; built when first needed */
	struct map traceable; /* what ftrace lists, if that was read */
	char *traceable_text;
};

void catalog_init(struct catalog *catalog, const struct kallsyms *kallsyms,
		  struct btf *kernel_types);
void catalog_release(struct catalog *catalog);

/* Reads ftrace's own list, which is exact but slow, where tracefs is mounted. */
void catalog_read_traceable(struct catalog *catalog);

/* The length of a name without a clone's suffix, such as `.isra.0`. */
static inline size_t plain_length(const char *name)
{
	return strcspn(name, ".");
}

/* Whether it is a whole function, and not data, padding or a `.cold` fragment. */
bool symbol_is_function(const struct kernel_symbol *symbol);

/* Appends the functions whose plain or full name matches @pattern, each address once. */
void catalog_match(struct catalog *catalog, const char *pattern, struct symbol_list *out);

/* Why the function cannot be probed, or NULL. */
const char *catalog_refusal(const struct catalog *catalog, const struct kernel_symbol *symbol);

/* `type_id` is set only if fentry can find this very function by it. */
struct signature catalog_signature(struct catalog *catalog, const struct kernel_symbol *symbol,
				   bool for_fentry);

/* The function that a branch to @address enters, or NULL. */
const struct kernel_symbol *catalog_entered(const struct catalog *catalog, u64 address);

/* Appends the functions that it reaches by direct @branches. */
void catalog_callees(const struct catalog *catalog, const struct kernel_symbol *symbol,
		     u32 branches, struct symbol_list *out);

/* "sys:openat" becomes this architecture's entry of that syscall. The caller frees it. */
char *pattern_expand(const char *pattern);

static inline bool pattern_is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[") != NULL;
}
