// SPDX-License-Identifier: GPL-2.0-or-later
/* What DWARF says about the user functions that are probed. */
#pragma once

#include "record/sources/arguments/c_types.h"
#include "record/sources/calls/probe.h"
#include "symbols/debug_info.h"

/* It holds the DWARF of one file at a time. All zeros to start with. */
struct file_types {
	const struct probed_file *file;
	struct elf_file separate;
	struct debug_info info;
};

void file_types_release(struct file_types *types);

/* False if nothing describes them. They last until @types is asked about another file. */
bool user_parameters_find(struct file_types *types, const struct probe *probe,
			  struct parameters *out);

/* Gives each user function that returns an integer its width and sign, in its exits too. */
void user_results_find(struct probes *probes, struct recording *recording);
