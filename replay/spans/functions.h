// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions that were probed, merged by name over clones and captures. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "format/names.h"

struct call_counts {
	u64 entries, missed_exits;
	/* Selected calls with a known cost, and those that clearly took less than that. */
	u64 corrected, overcorrected;
	/* Their corrected time, and the interrupts in it that only met them for the probes' sake.
	 */
	u64 corrected_ns, surplus_ns;
};

struct function {
	u32 index; /* in `functions.all` */
	struct text *name; /* demangled */
	struct text *object; /* NULL for the kernel itself */
	struct text *alias, *note;
	u64 flags; /* enum function_flag */
	bool selected; /* by -f, or for want of any */
	bool ever_live;
	bool on_a_path; /* it was seen between two probed calls */
	/* Of the last pass that replayed calls. */
	u64 live_ns;
	struct call_counts counts;
};

struct functions {
	const struct strings *patterns; /* -f */
	VEC(struct function *) all;
	struct map by_name;
	struct map paths; /* see replay/kinds/calls/call.h */
	struct map live_sets; /* see replay/kinds/calls/probes.h */
	bool counts_are_old; /* a new pass has begun */
};

struct function *functions_intern(struct functions *functions, struct text *name,
				  struct text *object);

/* Records another name by which -f can select @function. */
void function_add_alias(const struct functions *functions, struct function *function,
			struct text *alias);

/* Whether @pattern, a -f argument, names @name in @object, which may be NULL. */
bool function_pattern_matches(const char *pattern, const struct text *name,
			      const struct text *object);
bool function_matches(const struct function *function, const char *pattern);

/* Forgets what an earlier pass has added up. */
void functions_recount(struct functions *functions);

void functions_release(struct functions *functions);
