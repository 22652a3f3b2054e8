// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's enums, as its BTF has them. */
#pragma once

#include <bpf/btf.h>

/* The name of @value in the enum @type, or NULL. It lives as long as @types. */
const char *kernel_enum_name(const struct btf *types, const char *type, long long value);
/* The value of the enumerator @name, whose enum may have no name; or -1. */
long long kernel_enum_value(const struct btf *types, const char *name);
