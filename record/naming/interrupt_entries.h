// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The few return addresses in the kernel's entries for interrupts. What lies beyond one in a stack
 * is whatever the interrupt stopped, which is new nearly every time on a busy CPU.
 */
#pragma once

#include <stdatomic.h>

#include "bpf/wire/wire.h"

#define INTERRUPT_ENTRIES_MAX 16

/* All zeros to start with. One thread adds, and any may search. */
struct interrupt_entries {
	_Atomic u64 addresses[INTERRUPT_ENTRIES_MAX]; /* up to the first 0 */
};

/* Where @address is, or else would be added. INTERRUPT_ENTRIES_MAX if there is no room. */
static inline u32 interrupt_entries_slot(const struct interrupt_entries *entries, u64 address)
{
	u32 slot = 0;

	while (slot < INTERRUPT_ENTRIES_MAX && entries->addresses[slot] &&
	       entries->addresses[slot] != address)
		slot++;
	return slot;
}

/* An @address of 0 changes nothing. */
static inline void interrupt_entries_add(struct interrupt_entries *entries, u64 address)
{
	const u32 slot = interrupt_entries_slot(entries, address);

	if (slot < INTERRUPT_ENTRIES_MAX)
		entries->addresses[slot] = address;
}

/* How many of the first addresses of @stack end with a known entry: at least 2, or else 0. */
static inline u32 interrupt_entries_depth(const struct interrupt_entries *entries,
					  const struct wire_stack *stack)
{
	for (u32 i = 1; i < stack->kernel_count; i++) {
		const u32 slot = interrupt_entries_slot(entries, stack->addresses[i]);

		if (slot < INTERRUPT_ENTRIES_MAX && entries->addresses[slot] == stack->addresses[i])
			return i + 1;
	}
	return 0;
}
