// SPDX-License-Identifier: GPL-2.0-or-later
/* The machine code of a user's program or library, by address. */
#pragma once

#include <elfutils/libdw.h>

#include "base/error.h"
#include "record/sources/calls/uprobes/instruction.h"
#include "symbols/frame_entries.h"
#include "symbols/symtab.h"

#define CODE_WINDOW_BYTES 4096

struct code {
	char *path;
	int fd;
	struct elf_file file;
	struct symtab symbols;
	struct frame_entries frames;
	Dwarf_CFI *cfi;
	struct decoder decoder;
	bool is_go;

	u64 window_address, window_bytes;
	u8 window[CODE_WINDOW_BYTES];
};

/* A function, or a part that the compiler split off from one. */
struct extent {
	u64 start, end;
	bool has_handlers; /* some of its code is reached only by an exception or a recovered panic
			    */
	bool is_stub; /* of the procedure linkage table */
};

/* Failures are ERR_USAGE. */
struct code *code_open(const char *path, struct error *err);
void code_close(struct code *code);
/* Whether this machine can run it. */
bool code_is_native(const struct code *code);

/* False for an address in no executable segment. */
bool code_offset(const struct code *code, u64 address, u64 *offset);
/* False unless a symbol or .eh_frame says what covers @address. */
bool code_extent(const struct code *code, u64 address, struct extent *out);
/* False unless there is an instruction at @address that ends by @end. */
bool code_decode(struct code *code, u64 address, u64 end, struct instruction *out);
/* Whether .eh_frame says that the function has something on the stack there, and so cannot leave.
 */
bool code_has_frame(const struct code *code, u64 address);
