// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/image.h"

#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "record/naming/userstacks/procfs.h"
#include "symbols/debug_files.h"
#include "symbols/plt.h"

struct image *image_new(const struct opened_file *handle)
{
	struct image *image = xcalloc(1, sizeof(*image));

	image->handle = *handle;
	image->fd = -1;
	return image;
}

/* Every 64-bit process has the same vDSO as the recorder. */
static int vdso_open(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (!header || fd < 0 ||
	    !fd_write_all(fd, header, header->e_shoff + (u64)header->e_shnum * header->e_shentsize))
		return -1;
	return TAKE_FD(fd);
}

static bool is_unchanged(const struct image *image)
{
	struct file_version now;

	return !image->handle.version.size_bytes ||
	       (file_version_of(image->fd, &now) &&
		!memcmp(&now, &image->handle.version, sizeof(now)));
}

static int mapped_file_open(struct opened_file *handle)
{
	AUTO_CLOSE int pinned = TAKE_FD(handle->fd);
	AUTO_CLOSE int fd = procfs_reopen(pinned);
	long generation = 0;

	/* A file that was deleted before it was pinned may have left its inode number to another.
	 */
	if (fd >= 0 && handle->generation && !handle->remote &&
	    !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (u32)generation != (u32)handle->generation)
		return -1;
	return TAKE_FD(fd);
}

static void load_symbols(struct image *image)
{
	GElf_Shdr header;

	if (!elf_file_section(&image->file, ".symtab", &header) &&
	    debug_file_open_in(&image->debug_file, SYSTEM_DEBUG_DIRECTORY, image->file.build_id)) {
		symtab_load(&image->symbols, &image->debug_file);
		if (image->symbols.entries.count)
			return;
		symtab_release(&image->symbols);
		debug_file_close(&image->debug_file);
	}
	symtab_load(&image->symbols, &image->file);
}

void image_load(void *job)
{
	struct image *image = job;
	bool is_vdso = image->handle.fd < 0;

	image->fd = is_vdso ? vdso_open() : mapped_file_open(&image->handle);
	image->readable = image->fd >= 0 && is_unchanged(image);
	image->is_elf = image->readable && elf_file_init(&image->file, image->fd);
	if (!image->is_elf)
		return;
	load_symbols(image);
	if (is_vdso && image->symbols.file == &image->file)
		symtab_follow_jumps(&image->symbols);
	unwind_table_load(&image->unwind, &image->file);
}

void image_look_up(void *job)
{
	struct image *image = job;
	bool file_read = true;
	u64 address;

	if (!image->is_elf)
		return;
	if (image->offset & OFFSET_OF_VARIABLE) {
		if (elf_file_data_address(&image->file, image->offset & ~OFFSET_OF_VARIABLE,
					  &address))
			image->name = symtab_variable(&image->symbols, address);
	} else if (elf_file_address(&image->file, image->offset, &address)) {
		u64 reads = image->symbols.known->reads;

		image->name = symtab_name(&image->symbols, address);
		file_read = image->symbols.known->reads != reads;
		if (!image->name) {
			image->name = plt_name(&image->file, address);
			file_read |= image->name != NULL;
		}
		image->rule = unwind_rule_at(&image->unwind, address);
	}
	image->changed = image->changed || (file_read && !is_unchanged(image));
	if (image->changed)
		free(TAKE(image->name));
}

bool image_look_up_at_once(struct image *image)
{
	bool would_wait = image->handle.remote;

	if (would_wait)
		return false;
	image->file.would_wait = image->debug_file.would_wait = &would_wait;
	image_look_up(image);
	image->file.would_wait = image->debug_file.would_wait = NULL;
	if (would_wait) {
		free(TAKE(image->name));
		free(TAKE(image->rule));
	}
	return !would_wait;
}

void image_free(void *job)
{
	struct image *image = job;

	free(image->name);
	free(image->rule);
	unwind_table_release(&image->unwind);
	symtab_release(&image->symbols);
	debug_file_close(&image->debug_file);
	elf_file_release(&image->file);
	guard_close(&image->fd);
	guard_close(&image->handle.fd);
	free(image);
}

size_t image_memory_bytes(const struct image *image)
{
	return image->unwind.memory_bytes +
	       image->symbols.entries.count * sizeof(*image->symbols.entries.items);
}
