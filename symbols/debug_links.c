// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_links.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <sys/mman.h>
#include <zlib.h>

#include "base/file.h"
#include "base/units.h"

#define UNPACKED_MAX_BYTES (64 * MIB)
#define DECODER_MAX_BYTES (128 * MIB)
#define CHECKED_MAX_BYTES GIB
#define PIECE_BYTES (64 * KIB)

int debug_data_unpack(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".gnu_debugdata", &header);
	const Elf_Data *packed =
		header.sh_size <= UNPACKED_MAX_BYTES ? elf_getdata(section, NULL) : NULL;
	lzma_stream stream = LZMA_STREAM_INIT;

	if (!packed || !packed->d_buf)
		return -1;

	AUTO_CLOSE int fd = memfd_create("debugdata", MFD_CLOEXEC);
	AUTO_FREE u8 *piece = xmalloc(PIECE_BYTES);
	lzma_ret result = lzma_stream_decoder(&stream, DECODER_MAX_BYTES, 0);

	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (result == LZMA_OK && stream.total_out < UNPACKED_MAX_BYTES) {
		stream.next_out = piece;
		stream.avail_out = PIECE_BYTES;
		result = lzma_code(&stream, LZMA_FINISH);
		if (!fd_write_all(fd, piece, PIECE_BYTES - stream.avail_out))
			result = LZMA_MEM_ERROR;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END ? TAKE_FD(fd) : -1;
}

static const char *link_read(const struct elf_file *file, GElf_Word *checksum)
{
	GElf_Shdr header;

	return elf_file_section(file, ".gnu_debuglink", &header) && header.sh_size <= PIECE_BYTES
		       ? dwelf_elf_gnu_debuglink(file->elf, checksum)
		       : NULL;
}

const char *debug_link_name(const struct elf_file *file)
{
	GElf_Word checksum;

	return link_read(file, &checksum);
}

bool debug_file_belongs(const struct elf_file *file, const struct elf_file *candidate)
{
	GElf_Word wanted;
	uLong checksum = 0;

	if (*file->build_id && *candidate->build_id)
		return !strcmp(file->build_id, candidate->build_id);
	if (!link_read(file, &wanted) || candidate->size_bytes > CHECKED_MAX_BYTES)
		return false;

	AUTO_FREE u8 *piece = xmalloc(PIECE_BYTES);

	for (u64 at = 0; at < candidate->size_bytes; at += PIECE_BYTES) {
		const size_t length = MIN(PIECE_BYTES, candidate->size_bytes - at);

		if (!elf_file_read(candidate, at, piece, length))
			return false;
		checksum = crc32(checksum, piece, (uInt)length);
	}
	return checksum == wanted;
}
