// SPDX-License-Identifier: GPL-2.0-or-later
/* Parts of the sentences about a cause. Each appends to @out, and takes sorted shares. */
#pragma once

#include "analyze/aggregate/diagnosis/diagnosis.h"

/* Without the types that a C++ or Rust name has in it. */
void function_phrase(struct buffer *out, const struct text *name);

/* "nginx (412)", and its title too if @titled and that says more. */
void thread_phrase(struct buffer *out, const struct identity *who, bool titled);

/* Whether one of @shares has most of the amount. */
bool shares_have_chief(const struct shares *shares);

/* That one; or else "4 threads (nginx)". */
void threads_phrase(struct buffer *out, const struct shares *threads, bool titled);

/* "a (80%) or b (15%)", of the largest. A lone one has no figure. */
void names_phrase(struct buffer *out, const struct shares *names);

/* "a > b > c": the functions that most of @stacks share, the outermost first.
 */
void stacks_phrase(struct buffer *out, const struct shares *stacks);
