// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/units.h"

/* libelf reads notes and section names whole, and a sparse file can claim any size for free. */
#define METADATA_MAX_BYTES (8 * MIB)
#define STRING_STEP_BYTES 256
#define STRING_MAX_BYTES 65536

bool elf_file_read(const struct elf_file *file, u64 offset, void *into, size_t size_bytes)
{
	if (offset > file->size_bytes || size_bytes > file->size_bytes - offset)
		return false;
	return pread(file->fd, into, size_bytes, (off_t)offset) == (ssize_t)size_bytes;
}

char *elf_file_string(const struct elf_file *file, const GElf_Shdr *strings, u64 offset)
{
	AUTO_BUFFER struct buffer string = { 0 };
	char piece[STRING_STEP_BYTES];

	while (offset < strings->sh_size && string.count < STRING_MAX_BYTES) {
		size_t length = MIN(sizeof(piece), strings->sh_size - offset);

		if (!elf_file_read(file, strings->sh_offset + offset, piece, length))
			break;
		if (!string.count && memchr(piece, 0, length))
			return xstrdup(piece);
		buffer_add(&string, piece, length);
		if (memchr(piece, 0, length))
			return xstrdup(buffer_string(&string));
		offset += length;
	}
	return NULL;
}

/* Programs never need over 65,279 sections, and libelf would allocate for each. */
static bool counts_are_modest(const struct elf_file *file)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} raw;

	if (!elf_file_read(file, 0, &raw, sizeof(raw)))
		return false;
	if (raw.wide.e_ident[EI_CLASS] == ELFCLASS32)
		return raw.narrow.e_shnum || !raw.narrow.e_shoff;
	return raw.wide.e_shnum || !raw.wide.e_shoff;
}

static bool metadata_is_modest(const struct elf_file *file)
{
	size_t names = 0;
	u64 total_bytes = 0;
	GElf_Shdr section;
	GElf_Phdr segment;

	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at));) {
		if (gelf_getshdr(at, &section) &&
		    (section.sh_type == SHT_NOTE || elf_ndxscn(at) == names))
			total_bytes += MIN(section.sh_size, METADATA_MAX_BYTES);
	}
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE)
			total_bytes += MIN(segment.p_filesz, METADATA_MAX_BYTES);
	}
	return total_bytes < METADATA_MAX_BYTES;
}

/*
 * objcopy rewrites the offsets of the segments that it empties. Linkers put each segment at the
 * first free offset that agrees with its address, so they can be worked out again.
 */
static u64 offset_as_linked(const GElf_Phdr *segment, u64 first_free)
{
	if (segment->p_align < 2)
		return first_free;
	return first_free + (segment->p_vaddr - first_free) % segment->p_align;
}

static void read_segments(struct elf_file *file)
{
	GElf_Shdr text;
	GElf_Phdr segment;
	u64 first_free = 0;

	file->debug_only = !elf_file_section(file, ".text", &text) && text.sh_type == SHT_NOBITS;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (file->debug_only && segment.p_filesz < segment.p_memsz) {
			segment.p_offset = offset_as_linked(&segment, first_free);
			segment.p_filesz = segment.p_memsz;
		}
		first_free = segment.p_offset + segment.p_filesz;
		if (segment.p_flags & PF_X)
			vec_push(&file->code,
				 (struct elf_segment){ segment.p_offset, segment.p_vaddr,
						       segment.p_filesz });
	}
}

static void read_build_id(struct elf_file *file)
{
	const void *id;
	ssize_t length = dwelf_elf_gnu_build_id(file->elf, &id);

	for (ssize_t i = 0; length <= BUILD_ID_MAX_BYTES && i < length; i++)
		snprintf(file->build_id + 2 * i, 3, "%02x", ((const u8 *)id)[i]);
}

static void read_stubs(struct elf_file *file)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr section;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (elf_file_section(file, names[i], &section))
			vec_push(&file->stubs, section);
}

bool elf_file_init(struct elf_file *file, int fd)
{
	struct stat status;

	*file = (struct elf_file){ .fd = fd };
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	file->size_bytes = (u64)status.st_size;
	if (!counts_are_modest(file))
		return false;
	elf_version(EV_CURRENT);
	file->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header) || file->header.e_phnum == PN_XNUM ||
	    !metadata_is_modest(file)) {
		elf_file_release(file);
		return false;
	}
	read_segments(file);
	read_stubs(file);
	read_build_id(file);
	return true;
}

void elf_file_release(struct elf_file *file)
{
	elf_end(file->elf);
	vec_release(&file->code);
	vec_release(&file->stubs);
	*file = (struct elf_file){ .fd = -1 };
}

bool elf_file_address(const struct elf_file *file, u64 offset, u64 *address)
{
	vec_each(&file->code, segment) {
		if (offset >= segment->offset && offset - segment->offset < segment->size_bytes) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	}
	return false;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;
	GElf_Shdr candidate;

	*header = (GElf_Shdr){ 0 };
	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at));) {
		const char *its_name = gelf_getshdr(at, &candidate)
					       ? elf_strptr(file->elf, names, candidate.sh_name)
					       : NULL;

		if (its_name && !strcmp(its_name, name)) {
			*header = candidate;
			return candidate.sh_type == SHT_NOBITS ? NULL : at;
		}
	}
	return NULL;
}

bool elf_file_data_address(const struct elf_file *file, u64 offset, u64 *address)
{
	GElf_Phdr segment;

	if (file->code.count != 1)
		return false;
	*address = offset - file->code.items->offset + file->code.items->address;
	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    *address - segment.p_vaddr < segment.p_memsz)
			return true;
	return false;
}

bool elf_file_read_at(const struct elf_file *file, u64 address, void *into, size_t size_bytes)
{
	GElf_Phdr segment;

	for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return elf_file_read(file, segment.p_offset + (address - segment.p_vaddr),
					     into, size_bytes);
	return false;
}
