// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/plt.h"

#include "base/cursor.h"

#define STUB_MAX_BYTES 16
#define RELOCATIONS_MAX 65536
#define BATCH_RELOCATIONS 512

/* A stub jumps through a slot: `jmp *slot(%rip)`, perhaps after endbr64 and a bnd prefix. */
static bool stub_slot(const struct elf_file *file, const GElf_Shdr *section, u64 address, u64 *slot)
{
	u64 stub_bytes = section->sh_entsize == 8 ? 8 : STUB_MAX_BYTES;
	u64 start = (address - section->sh_addr) / stub_bytes * stub_bytes;
	u8 code[STUB_MAX_BYTES] = { 0 };
	struct cursor at = cursor_over(code, stub_bytes);

	if (!elf_file_read(file, section->sh_offset + start, code, stub_bytes))
		return false;
	cursor_take(&at, memcmp(at.at, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4);
	cursor_take(&at, *at.at == 0xf2);
	if (cursor_fixed(&at, 2) != 0x25ff)
		return false;
	*slot = (u64)(s32)cursor_fixed(&at, 4);
	*slot += section->sh_addr + start + (u64)(at.at - code);
	return !at.failed;
}

/* The index of the symbol whose address goes into @slot, or 0. Those of stubs come last. */
static u64 slot_symbol(const struct elf_file *file, const GElf_Shdr *relocations, u64 slot)
{
	Elf64_Rela batch[BATCH_RELOCATIONS];
	u64 total = relocations->sh_size / sizeof(*batch);

	for (u64 at = total - MIN(total, RELOCATIONS_MAX); at < total; at += BATCH_RELOCATIONS) {
		size_t count = MIN(total - at, BATCH_RELOCATIONS);

		if (!elf_file_read(file, relocations->sh_offset + at * sizeof(*batch), batch,
				   count * sizeof(*batch)))
			break;
		for (size_t i = 0; i < count; i++) {
			if (batch[i].r_offset == slot)
				return ELF64_R_SYM(batch[i].r_info);
		}
	}
	return 0;
}

static char *slot_name(const struct elf_file *file, const char *section, u64 slot)
{
	GElf_Shdr relocations, symbols, strings;
	Elf64_Sym symbol;
	u64 index = elf_file_section(file, section, &relocations)
			    ? slot_symbol(file, &relocations, slot)
			    : 0;

	if (!index || !gelf_getshdr(elf_getscn(file->elf, relocations.sh_link), &symbols) ||
	    !gelf_getshdr(elf_getscn(file->elf, symbols.sh_link), &strings) ||
	    index >= symbols.sh_size / sizeof(symbol) ||
	    !elf_file_read(file, symbols.sh_offset + index * sizeof(symbol), &symbol,
			   sizeof(symbol)))
		return NULL;

	AUTO_FREE char *name = elf_file_string(file, &strings, symbol.st_name);

	return name && *name ? xasprintf("%s@plt", name) : NULL;
}

static bool find_section(const struct elf_file *file, u64 address, GElf_Shdr *section)
{
	vec_each(&file->stubs, stubs) {
		if (address - stubs->sh_addr < stubs->sh_size) {
			*section = *stubs;
			return true;
		}
	}
	return false;
}

bool plt_covers(const struct elf_file *file, u64 address)
{
	GElf_Shdr section;

	return find_section(file, address, &section);
}

char *plt_name(const struct elf_file *file, u64 address)
{
	GElf_Shdr section;
	u64 slot;

	if (file->header.e_machine != EM_X86_64 || gelf_getclass(file->elf) != ELFCLASS64 ||
	    !find_section(file, address, &section) || !stub_slot(file, &section, address, &slot))
		return NULL;
	return slot_name(file, ".rela.plt", slot) ?: slot_name(file, ".rela.dyn", slot);
}
