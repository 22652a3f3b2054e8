// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads one value of a tracepoint's line, which is an expression in C. */
#pragma once

#include "record/sources/events/constants.h"
#include "record/sources/events/terms.h"
#include "record/sources/events/trace_format.h"

/* Its text is in @texts. A field of @format that has `is_lost` makes it unknown. */
struct term trace_expression_read(const char *expression, const struct trace_format *format,
				  struct constants *constants, struct strings *texts);
