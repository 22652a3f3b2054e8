// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tables that the linker assembles, so that a command or a source is one self-contained file.
 * Entries come in link order: sort them where order shows.
 */
#pragma once

#define REGISTER(table, entry) \
	static const __typeof__(entry) *const registered_##entry \
		__attribute__((used, section("registry_" #table))) = &(entry)

/* Once in each file that walks @table. The symbols are weak because a table may be empty. */
#define REGISTRY_DECLARE(table, type) \
	extern const type *const __start_registry_##table[] __attribute__((weak)); \
	extern const type *const __stop_registry_##table[] __attribute__((weak))

/* @slot points to a pointer to each entry in turn. */
#define registry_each(table, slot) \
	for (__typeof__(&__start_registry_##table[0]) slot = __start_registry_##table; \
	     slot != __stop_registry_##table; slot++)
