// SPDX-License-Identifier: GPL-2.0-or-later
/* The file `format` of a tracepoint, taken apart. */
#pragma once

#include "record/sources/arguments/arguments.h"

struct trace_field {
	char *type, *name; /* the type of an array is that of its elements */
	enum argument_origin origin;
	u32 offset, size_bytes;
	u32 length; /* of an array whose declaration gives it as a number; or 0 */
	bool is_signed, is_array;
	bool is_lost; /* it is not recorded */
};

/* One value of the printed line. */
struct trace_value {
	char *before; /* the line's text up to its conversion */
	char *conversion; /* as "%-8s" or "%pS"; empty for the value of a `*` in the next one */
	char *expression; /* in C */
	bool is_rewritten; /* then that is already in libtraceevent's terms */
};

struct trace_format {
	u64 id;
	VEC(struct trace_field) fields; /* without those that every tracepoint has */
	VEC(struct trace_value) values;
	char *rest; /* of the line, after the last conversion; NULL if the line was not understood
		     */
};

/* False if @text is no format. It must be released in either case. */
bool trace_format_parse(struct trace_format *format, const char *text);
void trace_format_release(struct trace_format *format);

/* Whether @expression is the field @name, with nothing but casts; and whether it uses it at all. */
bool expression_is_field(const char *expression, const char *name);
bool expression_uses_field(const char *expression, const char *name);

/* The length of the token of C at @at: a name, a number, a literal, or one other character. */
size_t c_token_length(const char *at);
