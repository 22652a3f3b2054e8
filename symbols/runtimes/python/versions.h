// SPDX-License-Identifier: GPL-2.0-or-later
/* What differs between the versions of CPython, on 64-bit machines. */
#pragma once

#include "symbols/runtimes/runtime.h"

struct python_version {
	struct python_layout layout;
	u16 code_instructions; /* their offset in a code object */
	u16 ascii_bytes, unicode_bytes; /* the sizes of the heads of strings */
	/* From 3.13, where the table at the start of _PyRuntime tells the offsets that vary. */
	u16 told_threads, told_thread_frame, told_thread_id;
};

/* Fails for a version or a kind of build that is not known. */
bool python_version_find(const struct memory *memory, u64 runtime, unsigned minor,
			 struct python_version *version);
