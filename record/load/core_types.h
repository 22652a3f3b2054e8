// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The few of the kernel's types that the programs' relocations need. libbpf searches all types once
 * for each that a program names, which among the kernel's 150,000 takes a sixth of the start-up.
 */
#pragma once

#include <bpf/btf.h>
#include <stdbool.h>

/* Writes raw BTF to @fd: what @kernel has under the names in @ours, and what is embedded in it. */
bool core_types_write(const struct btf *kernel, const struct btf *ours, int fd);
