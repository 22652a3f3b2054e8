// SPDX-License-Identifier: GPL-2.0-or-later
/* The process that reads other programs' files and memory, to name and unwind their stacks. */
#pragma once

/* Serves krec until that closes the socket. */
_Noreturn void namer_main(void);
