// SPDX-License-Identifier: GPL-2.0-or-later
/* `top -k exec --tree`. */
#pragma once

#include "analyze/query/command.h"

bool processes_print(struct analysis *analysis, struct document *doc, struct error *err);
