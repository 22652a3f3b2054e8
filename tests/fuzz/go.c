// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Go's function table. The smallest Go program is too large an input, so an input is a list of
 * changes to the one that $FUZZ_GO_PROGRAM names.
 */
#include <fcntl.h>

#include "symbols/go_table.h"
#include "tests/fuzz/fuzz.h"

#define PLACES 64

struct change {
	u32 offset; /* from the start of the table; the data that leads to it follows */
	u8 shift; /* favours the start, where the headers are */
	u8 bytes[3];
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	AUTO_CLOSE int original = open(getenv("FUZZ_GO_PROGRAM") ?: "", O_RDONLY);
	AUTO_BUFFER struct buffer bytes = { 0 };
	AUTO(elf_file_release) struct elf_file file = { 0 };
	struct go_table table;
	struct change change = { 0 };
	struct go_code code;
	GElf_Shdr header;

	require(fd_read_all(original, &bytes) && elf_file_init(&file, original) &&
		elf_file_section(&file, ".gopclntab", &header));
	for (size_t at = 0; at + sizeof(change) <= size_bytes; at += sizeof(change)) {
		memcpy(&change, data + at, sizeof(change));
		memcpy(bytes.items + header.sh_offset +
			       (change.offset >> change.shift % 32) %
				       (bytes.count - header.sh_offset - sizeof(change.bytes)),
		       change.bytes, sizeof(change.bytes));
	}

	AUTO_CLOSE int changed = memory_file(bytes.items, bytes.count);

	elf_file_release(&file);
	if (!elf_file_init(&file, changed) || !file.code.count)
		return 0;
	go_table_load(&table, &file);
	for (u64 step = 0; step < PLACES; step++) {
		const struct elf_segment *text = file.code.items;

		if (!go_table_find(&table,
				   text->address + step * (text->size_bytes / PLACES) +
					   change.offset % 4096,
				   &code))
			continue;
		for (size_t i = 0; i < code.count; i++)
			require(strlen(code.names[i]));
		free(code.rule);
	}
	go_table_release(&table);
	return 0;
}
