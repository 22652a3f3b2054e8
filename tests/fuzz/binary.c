// SPDX-License-Identifier: GPL-2.0-or-later
/* An ELF file: everything that krec reads of it, and a walk by each rule that it gives. */
#include "symbols/debug_links.h"
#include "symbols/frame_entries.h"
#include "symbols/image.h"
#include "symbols/runtimes/runtime.h"
#include "symbols/usdt_notes.h"
#include "tests/fuzz/fuzz.h"

#define PLACES 96

/* The file is offered as its own debug file, once. */
static int debug_file_offer(void *context, const struct elf_file *file)
{
	bool *was_offered = context;

	debug_link_name(file);
	return TAKE_LEAVING(*was_offered, true) ? -1 : dup(file->fd);
}

static void place_read(struct image *image, u64 offset, const u8 *data, size_t size_bytes)
{
	struct code *code = image_code_at(image, offset);
	struct unwind_state state = { .memory = data,
				      .memory_bytes = size_bytes,
				      .is_32_bit = offset & 1 };

	require(code->count);
	unwind_step(code->rule, &state);
	code_free(code);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size_bytes)
{
	AUTO_CLOSE int fd = memory_file(data, size_bytes);
	struct image image;
	bool was_offered = size_bytes & 1;
	u64 exports[2], offset;

	if (!image_load(&image, fd, debug_file_offer, &was_offered))
		return 0;
	for (size_t i = 0; i < MIN(image.file.code.count, 2); i++)
		for (u64 step = 0; step < PLACES; step++)
			place_read(
				&image,
				image.file.code.items[i].offset +
					step * (image.file.code.items[i].size_bytes / PLACES + 1),
				data, size_bytes);
	free(image_variable_at(&image, size_bytes));
	symtab_find_exports(&image.file, (const char *const[]){ "main", "counter" }, 2, exports);
	symtab_find_address(&image.file, "leaf", &offset);
	symtab_follow_jumps(&image.symbols);
	free(frame_entries_read(&image.file).items);

	struct usdt_notes notes = usdt_notes_read(&image.file);

	vec_each(&notes, note)
		usdt_file_offset(&image.file, note->address, &offset);
	free(notes.items);
	image_release(&image);
	return 0;
}
