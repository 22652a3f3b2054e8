// SPDX-License-Identifier: GPL-2.0-or-later
/* The stubs through which a program calls into libraries. No symbol covers them. */
#pragma once

#include "symbols/elf_file.h"

bool plt_covers(const struct elf_file *file, u64 address);

/* "read@plt", for the caller to free, if @address is in such a stub of an x86-64 file; or NULL. */
char *plt_name(const struct elf_file *file, u64 address);
