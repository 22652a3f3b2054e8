// SPDX-License-Identifier: GPL-2.0-or-later
/* Linux's error numbers, which x86 and arm share. */
#pragma once

#include <stdint.h>

/* The kernel reserves the last 4,095 values of a register for errors. */
#define ERRNO_MAX 4095

/* "ENOENT", with the kernel's internal ones (ERESTARTSYS) too. NULL if @number has no name. */
const char *errno_name(int64_t number);
