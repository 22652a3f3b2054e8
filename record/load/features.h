// SPDX-License-Identifier: GPL-2.0-or-later
/* What krec needs of a kernel, for the message when an old one refuses the programs. */
#pragma once

#include "base/error.h"

struct btf;

/* Fails, with their names, if the kernel lacks features that the programs use. */
bool features_check(const struct btf *kernel, struct error *err);
