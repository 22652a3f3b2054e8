// SPDX-License-Identifier: GPL-2.0-or-later
/* An ELF file that nobody vouches for. It is read, never mapped, so it may shrink at any time. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "base/vec.h"
#include "model/event.h"

#define BUILD_ID_MAX_BYTES 64

struct elf_segment {
	u64 offset, address, size_bytes;
};

struct elf_file {
	Elf *elf;
	int fd;
	u64 size_bytes;
	GElf_Ehdr header;
	char build_id[2 * BUILD_ID_MAX_BYTES + 1]; /* in hexadecimal; may be empty */
	/* A separate debug file, which has no code. Its segments are those that its binary has. */
	bool debug_only;
	VEC(struct elf_segment) code; /* the executable segments */
	VEC(GElf_Shdr) stubs; /* the sections of the procedure linkage table */
};

/* @fd stays the caller's, and must stay open. A failure leaves nothing to release. */
bool elf_file_init(struct elf_file *file, int fd);
void elf_file_release(struct elf_file *file);

/* The address that the linker gave to the code at @offset in the file. */
bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address);

/* The same for an @offset that runs on past the code, if that lands in a writable segment. */
bool elf_file_data_address(const struct elf_file *file, u64 offset, u64 *address);

/* Reads what is loaded at @address, before any relocation. */
bool elf_file_read_at(const struct elf_file *file, u64 address, void *into, size_t size_bytes);

/* The first section called @name that has contents, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* The string at @offset in the section @strings, for the caller to free, or NULL. */
char *elf_file_string(const struct elf_file *file, const GElf_Shdr *strings, u64 offset);

/* Reads exactly @size_bytes. */
bool elf_file_read(const struct elf_file *file, u64 offset, void *into, size_t size_bytes);
