// SPDX-License-Identifier: GPL-2.0-or-later
/* The arguments of a USDT probe, which its note gives as operands of this machine's assembler. */
#pragma once

#include "record/sources/arguments/c_types.h"
#include "symbols/usdt_notes.h"

/* One that is not understood is fetched from nowhere, and so is always unreadable. */
struct parameters usdt_parameters(const struct elf_file *file, const struct usdt_note *note);
