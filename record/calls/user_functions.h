// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions that `PATH:FUNC` names. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "model/event.h"

struct user_function {
	char *name;
	u64 offset; /* in the file */
};

struct user_functions {
	char *path; /* absolute */
	VEC(struct user_function) functions;
};

/* FUNC may be a glob, and a C++ or Rust name may be given demangled. Fails if there is none. */
bool user_functions_find(const char *argument, struct user_functions *out, struct error *err);
void user_functions_release(struct user_functions *found);
