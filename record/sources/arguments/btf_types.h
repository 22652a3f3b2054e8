// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's types. */
#pragma once

#include "record/sources/arguments/c_types.h"

struct c_type btf_c_type(const struct btf *btf, u32 id);

/* The type that a tracepoint's format spells so: "unsigned int", "const pid_t". Else C_OTHER. */
struct c_type btf_c_type_named(const struct btf *btf, const char *spelling);

/* Those of the function @id, for a program whose context is fentry's or has the registers. */
struct parameters btf_parameters(const struct btf *btf, u32 id, bool by_fentry);
