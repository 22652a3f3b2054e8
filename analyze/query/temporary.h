// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "base/error.h"

/* A private file without a name, under TMPDIR or /var/tmp, or -1. */
int temporary_file_open(struct error *err);

/* The same with a name, which the caller unlinks. The caller frees *@path, even after -1. */
int temporary_file_create(char **path, struct error *err);
