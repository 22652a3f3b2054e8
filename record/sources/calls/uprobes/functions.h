// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions that `PATH:FUNC` names. */
#pragma once

#include "record/sources/calls/uprobes/code.h"

struct user_function {
	char *name;
	u64 address;
	bool is_implementation; /* one of those among which an indirect function chooses */
	const char *refusal; /* why its address is not known, or NULL */
};

struct user_functions {
	VEC_MEMBERS(struct user_function);
};

/* Returns PATH, for the caller to free, and points @pattern at FUNC. NULL if there is none. */
char *user_argument_split(const char *argument, const char **pattern, struct error *err);

/* FUNC may be a glob, and a C++ or Rust name may be given demangled. Fails if there is none. */
bool user_functions_find(struct code *code, const char *pattern, struct user_functions *out,
			 struct error *err);
void user_functions_release(struct user_functions *found);
