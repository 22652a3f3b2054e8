// SPDX-License-Identifier: GPL-2.0-or-later
/* The symbols that a stripped binary packs away in .gnu_debugdata, or names in .gnu_debuglink. */
#pragma once

#include "symbols/elf_file.h"

/* A descriptor of the ELF file that is packed in @file, or -1. */
int debug_data_unpack(const struct elf_file *file);

/* The name of the debug file, which lives as long as @file; or NULL. */
const char *debug_link_name(const struct elf_file *file);

/* Whether @candidate is of the same build: by their build ids, or else by the link's checksum. */
bool debug_file_belongs(const struct elf_file *file, const struct elf_file *candidate);
