// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/perf/programs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "analyze/import/perf/kernel.h"
#include "base/units.h"
#include "replay/spans/frames.h"
#include "symbols/debug_files.h"
#include "symbols/image.h"
#include "symbols/perf_map.h"

#define PAGE_SHIFT_AT_LEAST 12
#define FOUND_MAX_ENTRIES 1000000
#define VDSO_PATH "[vdso]"

struct user_binary {
	struct object *object;
	u64 local_inode; /* 0 unless it was recorded on this machine */
	bool is_tried;
	int fd; /* -1 unless the image is loaded */
	struct image image;
	struct map sites; /* by offset */
};

/* A child shares its parent's list, and a newer mapping hides an older one. */
struct user_mapping {
	const struct user_mapping *older;
	u64 start, size_bytes, offset;
	struct user_binary *binary; /* NULL for anonymous memory */
};

static struct user_binary *binary_get(struct programs *programs, const struct perf_file *file,
				      struct import *import, struct mapped_file mapped)
{
	const u64 path_key = hash_bytes(mapped.path, strlen(mapped.path));
	const char *id = mapped.build_id ?: map_get(&file->build_ids, path_key);
	const u64 key = hash_mix(path_key, id ? hash_bytes(id, strlen(id)) : mapped.inode);
	struct user_binary *binary = map_get(&programs->binaries, key);

	if (binary)
		return binary;

	AUTO_NAME struct text *path = text_from(&import->names, mapped.path),
			      *build_id = text_from(&import->names, id);

	binary = xcalloc(1, sizeof(*binary));
	binary->object = object_intern(&import->names,
				       strcmp(mapped.path, VDSO_PATH) ? OBJECT_USER : OBJECT_VDSO,
				       path, build_id);
	binary->local_inode = perf_file_is_local(file) ? mapped.inode : 0;
	binary->fd = -1;
	map_add(&programs->binaries, key, binary);
	return binary;
}

static void space_set(struct programs *programs, u32 pid, struct user_mapping *newest)
{
	map_remove(&programs->spaces, pid, NULL);
	if (newest)
		map_add(&programs->spaces, pid, newest);
}

void programs_map(struct programs *programs, const struct perf_file *file, struct import *import,
		  u32 pid, struct mapped_file mapped)
{
	const bool is_file =
		(mapped.path[0] == '/' && mapped.path[1] != '/') || !strcmp(mapped.path, VDSO_PATH);
	const struct user_mapping mapping = { map_get(&programs->spaces, pid), mapped.start,
					      mapped.size_bytes, mapped.offset,
					      is_file ? binary_get(programs, file, import, mapped)
						      : NULL };

	vec_push(&programs->mappings, xmemdup(&mapping, sizeof(mapping)));
	space_set(programs, pid, vec_last(&programs->mappings));
}

void programs_fork(struct programs *programs, u32 pid, u32 parent_pid)
{
	space_set(programs, pid, map_get(&programs->spaces, parent_pid));
}

void programs_exec(struct programs *programs, u32 pid)
{
	space_set(programs, pid, NULL);
}

static const struct user_mapping *mapping_at(struct programs *programs, u32 pid, u64 address)
{
	const struct user_mapping *newest = map_get(&programs->spaces, pid);
	const u64 key = hash_mix(hash_mix(0, (uintptr_t)newest), address >> PAGE_SHIFT_AT_LEAST);
	const struct user_mapping *mapping = map_get(&programs->found, key);

	if (mapping && address - mapping->start < mapping->size_bytes)
		return mapping;
	for (mapping = newest; mapping && address - mapping->start >= mapping->size_bytes;)
		mapping = mapping->older;
	if (programs->found.count > FOUND_MAX_ENTRIES)
		map_release(&programs->found);
	if (mapping && !map_get(&programs->found, key))
		map_add(&programs->found, key, (void *)mapping);
	return mapping;
}

static int regular_open(const char *path, struct stat *status)
{
	return stat(path, status) || !S_ISREG(status->st_mode)
		       ? -1
		       : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static int debug_file_next(void *context, const struct elf_file *file)
{
	AUTO_FREE char *path = xasprintf(SYSTEM_DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug",
					 file->build_id, *file->build_id ? file->build_id + 2 : "");

	return TAKE_LEAVING(*(bool *)context, true) ? -1 : regular_open(path, &(struct stat){ 0 });
}

/* perf gives a build id only to a file that a sample hit. Any other must be unchanged since. */
static bool image_try(struct user_binary *binary, const struct import *import, const char *path)
{
	const struct text *build_id = binary->object->build_id;
	struct stat status, recording;
	AUTO_CLOSE int fd = regular_open(path, &status);

	if (fd < 0 || fstat(import->files.items->fd, &recording) ||
	    (!build_id &&
	     (status.st_ino != binary->local_inode || status.st_mtime > recording.st_mtime)) ||
	    !image_load(&binary->image, fd, debug_file_next, &(bool){ false }))
		return false;

	const size_t length = strlen(binary->image.file.build_id);

	/* An old perf pads a short id with zeros. */
	if (build_id &&
	    (!length || strncmp(build_id->bytes, binary->image.file.build_id, length) != 0)) {
		image_release(&binary->image);
		return false;
	}
	binary->fd = TAKE_FD(fd);
	return true;
}

static void image_find(struct user_binary *binary, const struct import *import)
{
	const struct object *object = binary->object;
	AUTO_FREE char *cached =
		object->build_id ? perf_cache_path(object->build_id->bytes,
						   object->kind == OBJECT_VDSO ? "vdso" : "elf")
				 : NULL;

	if (!image_try(binary, import, object->path->bytes) && cached)
		image_try(binary, import, cached);
}

static struct code_site *site_new(struct import *import, struct object *object, u64 offset,
				  struct code *code)
{
	const size_t count = code ? code->count : 1;
	struct code_site *site = xcalloc(1, sizeof(*site) + count * sizeof(struct frame *));

	/* Code without a name is grouped by its function's start. */
	AUTO_FREE char *label = code && code->function_offset
					? xasprintf("%s+0x%" PRIx64, basename(object->path->bytes),
						    code->function_offset)
					: NULL;

	site->count = count;
	site->rule = code ? TAKE(code->rule) : NULL;
	for (size_t i = 0; i < count; i++) {
		AUTO_NAME struct text *symbol =
			text_from(&import->names, code ? code->names[i] ?: label : NULL);

		site->frames[i] =
			frame_intern(&import->names, object,
				     offset | (u64)(count - 1 - i) << FRAME_INLINE_SHIFT, symbol);
	}
	if (code)
		code_free(code);
	return site;
}

/* The path lets `--symbols` name it later, from the process's perf map. */
static const struct code_site *stray_site(struct programs *programs, struct import *import, u32 pid,
					  u64 address, bool is_mapped)
{
	const u64 key = hash_mix(hash_mix(0, is_mapped ? pid : 0), address);
	struct code_site *site = map_get(&programs->strays, key);

	if (site)
		return site;

	AUTO_FREE char *name = is_mapped ? xasprintf(PERF_MAP_FORMAT "/[unknown]", pid) : NULL;
	AUTO_NAME struct text *path = text_from(&import->names, name);
	AUTO_NAME struct object *object = object_intern(&import->names, OBJECT_UNKNOWN, path, NULL);

	site = site_new(import, object, address, NULL);
	map_add(&programs->strays, key, site);
	return site;
}

const struct code_site *programs_site(struct programs *programs, struct import *import, u32 pid,
				      u64 address)
{
	const struct user_mapping *mapping = mapping_at(programs, pid, address);

	if (!mapping || !mapping->binary)
		return stray_site(programs, import, pid, address, mapping);

	struct user_binary *binary = mapping->binary;
	const u64 offset = address - mapping->start + mapping->offset;
	struct code_site *site = map_get(&binary->sites, offset);

	if (site)
		return site;
	if (!TAKE_LEAVING(binary->is_tried, true))
		image_find(binary, import);
	site = site_new(import, binary->object, offset,
			binary->fd >= 0 ? image_code_at(&binary->image, offset) : NULL);
	map_add(&binary->sites, offset, site);
	return site;
}

void programs_report(const struct programs *programs, struct import *import)
{
	const struct user_binary *busiest = NULL;
	u64 count = 0;

	map_each(&programs->binaries, slot) {
		const struct user_binary *binary = slot->value;

		if (!binary->is_tried || binary->fd >= 0)
			continue;
		count++;
		if (!busiest || binary->sites.count > busiest->sites.count)
			busiest = binary;
	}
	if (busiest)
		import_note(
			import, "The code of %s file%s has no names, such as %s. %s",
			count_format(count).text, plural(count), busiest->object->path->bytes,
			busiest->object->build_id
				? "That build is neither at its path nor in ~/.debug, where `perf archive` puts it."
				: "It has no build id by which to find it; `perf record --buildid-all` keeps them all.");
}

static void sites_release(struct map *sites)
{
	map_each(sites, slot) {
		struct code_site *site = slot->value;

		for (size_t i = 0; i < site->count; i++)
			name_drop(site->frames[i]);
		free(site->rule);
	}
	map_release_values(sites);
}

void programs_release(struct programs *programs)
{
	map_each(&programs->binaries, slot) {
		struct user_binary *binary = slot->value;

		sites_release(&binary->sites);
		name_drop(binary->object);
		if (binary->fd >= 0)
			image_release(&binary->image);
		guard_close(&binary->fd);
	}
	map_release_values(&programs->binaries);
	sites_release(&programs->strays);
	map_release(&programs->spaces);
	map_release(&programs->found);
	vec_each(&programs->mappings, mapping)
		free(*mapping);
	vec_release(&programs->mappings);
}
