// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stddef.h>

/* The compiled programs of bpf/, as an ELF object. */
const void *bpf_image(size_t *size_bytes);
