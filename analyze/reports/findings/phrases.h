// SPDX-License-Identifier: GPL-2.0-or-later
/* Parts of the sentences about a cause. Each appends to @out, and takes sorted shares. */
#pragma once

#include "analyze/aggregate/diagnosis/diagnosis.h"

static inline const char *name_or(const struct text *name, const char *otherwise)
{
	return name ? name->bytes : otherwise;
}

/* "nginx (412)", and its title too if @titled and that says more. */
void thread_phrase(struct buffer *out, const struct identity *who, bool titled);

/* One thread if it has most of the amount; or else "4 threads of nginx". */
void threads_phrase(struct buffer *out, const struct shares *threads, bool titled);

/* "a (80%) or b (15%)", of the largest. A lone one has no figure. */
void names_phrase(struct buffer *out, const struct shares *names);

/* The innermost of the program's own functions that most of @stacks are in, or NULL. */
const struct text *stacks_function(const struct shares *stacks);

/* "a > b > c": the functions that most of @stacks share, from @from inwards if that is among them.
 */
void stacks_phrase(struct buffer *out, const struct shares *stacks, const struct text *from);
