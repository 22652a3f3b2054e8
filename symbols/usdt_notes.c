// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/usdt_notes.h"

#include <string.h>

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3

/* The probe, the section .stapsdt.base as it was linked, and the semaphore. */
#define ADDRESSES 3

static bool note_parse(const char *at, size_t size_bytes, size_t word_bytes, u64 base,
		       struct usdt_note *out)
{
	const char *const end = at + size_bytes;
	const char **const strings[] = { &out->provider, &out->name, &out->arguments };
	u64 addresses[ADDRESSES] = { 0 };

	if (size_bytes < ADDRESSES * word_bytes)
		return false;
	for (size_t i = 0; i < ADDRESSES; i++, at += word_bytes)
		memcpy(&addresses[i], at, word_bytes);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		*strings[i] = at;
		if (!(at = memchr(at, 0, (size_t)(end - at))))
			return false;
		at++;
	}
	/* prelink moves a file, and leaves its notes alone. */
	const u64 moved = base && addresses[1] ? base - addresses[1] : 0;

	out->address = addresses[0] + moved;
	out->semaphore = addresses[2] ? addresses[2] + moved : 0;
	return true;
}

struct usdt_notes usdt_notes_read(const struct elf_file *file)
{
	struct usdt_notes notes = { 0 };
	GElf_Shdr header;
	const u64 base = elf_file_section(file, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Scn *section = elf_file_section(file, ".note.stapsdt", &header);
	Elf_Data *data =
		section && header.sh_size <= file->size_bytes ? elf_getdata(section, NULL) : NULL;
	const size_t word_bytes =
		file->header.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(u64) : sizeof(u32);
	size_t owner, description;
	struct usdt_note note;
	GElf_Nhdr head;

	for (size_t at = 0; data && (at = gelf_getnote(data, at, &head, &owner, &description));)
		if (head.n_type == NOTE_TYPE && head.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp((char *)data->d_buf + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) &&
		    note_parse((char *)data->d_buf + description, head.n_descsz, word_bytes, base,
			       &note))
			vec_push(&notes, note);
	return notes;
}

bool usdt_file_offset(const struct elf_file *file, u64 address, u64 *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		*offset = address - segment.p_vaddr + segment.p_offset;
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return true;
	}
	return false;
}
