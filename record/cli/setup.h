// SPDX-License-Identifier: GPL-2.0-or-later
/* Gets the chosen sources into the kernel, dropping the default ones that it cannot serve. */
#pragma once

#include "record/cli/recorder.h"

bool setup_load(struct recorder *recorder, struct error *err);

/* Turns the rings on, and attaches. */
bool setup_attach(struct recorder *recorder, struct error *err);
