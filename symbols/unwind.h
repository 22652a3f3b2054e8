// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds a function's caller from registers and a copy of the stack.
 *
 * libdw reads .eh_frame and works out the rule for an instruction, which is slow. Its own unwinder
 * does that anew for every frame, with a session for each process. Here a rule is a small value
 * that the caller keeps for all the processes that run the file.
 */
#pragma once

#include <elfutils/libdw.h>

#include "model/registers.h"
#include "symbols/elf_file.h"

struct unwind_state {
	u64 registers[REGISTER_COUNT];
	u64 unknown; /* a bit for each register */
	bool interrupted; /* the program counter is an instruction's own, not a return address */
	u64 memory_address;
	const u8 *memory;
	size_t memory_bytes;
};

enum unwind_result {
	UNWIND_CALLER, /* the state is now the caller's */
	UNWIND_END, /* this frame is the thread's entry point */
	UNWIND_STUCK,
};

/* What a function has done with the frame pointer, by some instruction. */
enum frame_pointer_use {
	FRAME_POINTER_OWN, /* it leads to this function's caller */
	FRAME_POINTER_UNTOUCHED, /* it is still the caller's */
	FRAME_POINTER_REUSED, /* it may hold anything */
};

struct unwind_table {
	const struct elf_file *file;
	Dwarf_CFI *cfi; /* NULL where the file has none, or is for another machine */
	size_t memory_bytes;
};

struct unwind_rule;

/* @file must outlive @table. */
void unwind_table_load(struct unwind_table *table, const struct elf_file *file);
void unwind_table_release(struct unwind_table *table);

/* The rule for the instruction at @address, or NULL. It is one block, for free(). */
struct unwind_rule *unwind_rule_at(const struct unwind_table *table, u64 address);

/* A NULL @rule stands for code that keeps a frame pointer, in these too. */
size_t unwind_rule_bytes(const struct unwind_rule *rule);
bool unwind_rule_is_entry(const struct unwind_rule *rule);
enum frame_pointer_use unwind_rule_frame_pointer(const struct unwind_rule *rule);
enum unwind_result unwind_step(const struct unwind_rule *rule, struct unwind_state *state);
