// SPDX-License-Identifier: GPL-2.0-or-later
/* The globs of --comm, for the kernel. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "bpf/wire/wire.h"

/* @matcher starts as all zeros. */
bool name_globs_compile(const struct strings *globs, struct name_matcher *matcher,
			struct error *err);
