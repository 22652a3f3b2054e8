// SPDX-License-Identifier: GPL-2.0-or-later
/* A span of kind `file`. */
#pragma once

#include "replay/keyed_spans.h"

struct file_call {
	struct keyed_span keyed; /* it has a key only if it is asynchronous */
	u64 changed_ns; /* the time of the last event that was applied */
	u64 serial;
	enum file_op op;
	u64 api; /* enum file_api */
	struct text *fs, *source_path;
	bool ended; /* or else the rest is not known */
	s64 result;
	u64 offset, request;
};

extern const struct span_class file_class;

/* NULL for one that a newer recorder added. */
const char *file_op_name(u64 op);
void file_call_release(struct keyed_span *span);
/* The key of @span if it is an asynchronous file operation, of which its thread says little; or 0.
 */
u64 span_operation(const struct span *span);
