// SPDX-License-Identifier: GPL-2.0-or-later
/* Where functions start and end by .eh_frame, which even a stripped file has. */
#pragma once

#include "symbols/elf_file.h"

struct frame_entry {
	u64 address;
	u32 size_bytes;
	bool has_handlers; /* exceptions can land in it */
};

struct frame_entries {
	VEC_MEMBERS(struct frame_entry);
};

/* In order of address. */
struct frame_entries frame_entries_read(const struct elf_file *file);
/* The entry that covers @address, or NULL. */
const struct frame_entry *frame_entries_at(const struct frame_entries *entries, u64 address);
