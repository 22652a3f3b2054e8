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

/* What a walk's return addresses depended on. Another with the same words has the same frames. */
struct unwind_trail {
	bool is_broken; /* it depended on more than this can say */
	bool reads_frame_pointer, reads_link; /* as they were at its start */
	struct numbers slots; /* the addresses of the words */
	u64 frame_pointer_slot, link_slot; /* from which those were last restored, or 0 */
};

struct unwind_state {
	u64 registers[REGISTER_COUNT];
	u64 unknown; /* a bit for each register */
	bool interrupted; /* the program counter is an instruction's own, not a return address */
	bool is_32_bit;
	struct unwind_trail *trail; /* may be NULL */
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
	Elf_Data *index; /* .eh_frame_hdr, or NULL */
	u64 index_address;
	/* The file with a .debug_frame, until that is first needed. */
	const struct elf_file *unread;
	Dwarf *dwarf;
};

struct unwind_rule;

/* The files must outlive @table. @debug_file may be all zeros. */
void unwind_table_load(struct unwind_table *table, const struct elf_file *file,
		       const struct elf_file *debug_file);
void unwind_table_release(struct unwind_table *table);

/* The rule for the instruction at @address, or NULL. It is one block, for free(). */
struct unwind_rule *unwind_rule_at(struct unwind_table *table, u64 address);

/* Where the function starts that .eh_frame describes at @address, or 0. */
u64 unwind_function_start(const struct unwind_table *table, u64 address);

/* For a thread's entry point; and for x86 code that has pushed so much since it was called, the
 * frame pointer first. */
struct unwind_rule *unwind_rule_of_entry(void);
struct unwind_rule *unwind_rule_of_frame(u64 frame_bytes, bool interrupts_caller);

/* A NULL @rule stands for code that keeps a frame pointer, in these too. */
size_t unwind_rule_bytes(const struct unwind_rule *rule);
bool unwind_rule_is_entry(const struct unwind_rule *rule);
enum frame_pointer_use unwind_rule_frame_pointer(const struct unwind_rule *rule);
enum unwind_result unwind_step(const struct unwind_rule *rule, struct unwind_state *state);

/* Fails outside the copy of the stack. */
bool unwind_read(const struct unwind_state *state, u64 address, u64 *value);
