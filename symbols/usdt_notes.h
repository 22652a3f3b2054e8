// SPDX-License-Identifier: GPL-2.0-or-later
/* The static probes that a program's notes describe, as SystemTap's <sys/sdt.h> writes them. */
#pragma once

#include "symbols/elf_file.h"

/* The strings live as long as the file. */
struct usdt_note {
	const char *provider, *name, *arguments;
	u64 address, semaphore; /* as linked; the second may be 0 */
};

struct usdt_notes {
	VEC_MEMBERS(struct usdt_note);
};

/* What is malformed is left out. Free `items`. */
struct usdt_notes usdt_notes_read(const struct elf_file *file);

/* Where the file has what is loaded at @address, code or data. */
bool usdt_file_offset(const struct elf_file *file, u64 address, u64 *offset);
