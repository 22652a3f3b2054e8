// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/image.h"

#include "symbols/debug_files.h"
#include "symbols/debug_links.h"
#include "symbols/plt.h"

/* Takes over @candidate. */
static bool file_adopt(struct elf_file *file, int candidate)
{
	AUTO_CLOSE int fd = candidate;

	if (fd < 0 || !elf_file_init(file, fd))
		return false;
	file->fd = TAKE_FD(fd);
	return true;
}

static bool debug_symbols_load(struct image *image, debug_file_source *source, void *context)
{
	for (int fd; (fd = source(context, &image->file)) >= 0;) {
		if (file_adopt(&image->debug_file, fd) &&
		    debug_file_belongs(&image->file, &image->debug_file))
			symtab_load(&image->symbols, &image->debug_file);
		if (image->symbols.entries.count)
			return true;
		symtab_release(&image->symbols);
		debug_file_close(&image->debug_file);
	}
	return false;
}

bool image_load(struct image *image, int fd, debug_file_source *source, void *context)
{
	GElf_Shdr header;

	*image = (struct image){ 0 };
	if (!elf_file_init(&image->file, fd))
		return false;
	if (elf_file_section(&image->file, ".symtab", &header) ||
	    !debug_symbols_load(image, source, context))
		symtab_load(&image->symbols, &image->file);
	/* It has only what the exports lack. */
	if (!image->symbols.complete &&
	    file_adopt(&image->packed_file, debug_data_unpack(&image->file)))
		symtab_load(&image->packed_symbols, &image->packed_file);
	go_table_load(&image->go, &image->file);
	unwind_table_load(&image->unwind, &image->file, &image->debug_file);
	return true;
}

void image_release(struct image *image)
{
	unwind_table_release(&image->unwind);
	go_table_release(&image->go);
	symtab_release(&image->packed_symbols);
	symtab_release(&image->symbols);
	debug_file_close(&image->packed_file);
	debug_file_close(&image->debug_file);
	elf_file_release(&image->file);
}

struct code *image_code_at(struct image *image, u64 offset)
{
	struct go_code go = { .count = 1 };
	u64 address;
	const bool is_code = elf_file_address(&image->file, offset, &address);
	const bool is_go = is_code && go_table_find(&image->go, address, &go);
	struct code *code = xcalloc(1, sizeof(*code) + go.count * sizeof(*code->names));
	char **name = &code->names[go.count - 1];

	code->count = go.count;
	if (!is_code)
		return code;
	for (size_t i = 0; i + 1 < go.count; i++)
		code->names[i] = xstrdup(go.names[i]);
	code->rule = is_go ? go.rule : unwind_rule_at(&image->unwind, address);
	*name = symtab_name(&image->symbols, address) ?: symtab_name(&image->packed_symbols, address) ?: is_go ? xstrdup(go.names[go.count - 1]) : plt_name(&image->file, address);

	const u64 start = *name ? 0 : unwind_function_start(&image->unwind, address);

	code->function_offset = start && address - start <= offset ? offset - (address - start) : 0;
	return code;
}

void code_free(struct code *code)
{
	for (size_t i = 0; i < code->count; i++)
		free(code->names[i]);
	free(code->rule);
	free(code);
}

char *image_variable_at(const struct image *image, u64 offset)
{
	u64 address;

	if (!elf_file_data_address(&image->file, offset, &address))
		return NULL;
	return symtab_variable(&image->symbols, address)
		       ?: symtab_variable(&image->packed_symbols, address);
}

size_t image_memory_bytes(const struct image *image)
{
	return image->unwind.memory_bytes + image->go.size_bytes + image->packed_file.size_bytes +
	       (image->symbols.entries.count + image->packed_symbols.entries.count) *
		       sizeof(struct symtab_entry);
}
