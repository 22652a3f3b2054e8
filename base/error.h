// SPDX-License-Identifier: GPL-2.0-or-later
/* Failures travel up as values. Only a program's top level prints them or exits. */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"

enum error_kind {
	ERR_NONE,
	ERR_FAILED,
	ERR_USAGE, /* the command line is wrong */
	ERR_DAMAGED, /* a file's contents are wrong */
	ERR_UNSUPPORTED, /* this kernel or this reader lacks a feature */
};

struct error {
	enum error_kind kind;
	char text[2048]; /* what failed, where, and what to try; no final newline */
};

void error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* Appends ": " and the description of errno, which it preserves. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

void error_append(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prepend(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Macros, so that compilers and analyzers see that `return fail(...)` returns false. */
#define fail(err, kind, ...) (error_set(err, kind, __VA_ARGS__), false)
#define fail_errno(err, ...) (error_set_errno(err, __VA_ARGS__), false)
