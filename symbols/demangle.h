// SPDX-License-Identifier: GPL-2.0-or-later
/* C++ and Rust symbols as their authors wrote them. */
#pragma once

#define DEMANGLED_MAX_BYTES 65536

/*
 * The readable form of @symbol, which the caller frees. NULL means "show it as it is": it is not
 * mangled, or is malformed, or would take unreasonable time or space. C++ keeps its parameters,
 * and Rust loses its hashes. A rare name costs a fork(), so remember the answers.
 */
char *demangle(const char *symbol);
