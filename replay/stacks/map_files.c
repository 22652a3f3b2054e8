// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/stacks/map_files.h"

#include "base/file.h"
#include "symbols/perf_map.h"
#include <fcntl.h>

struct map_file {
	struct object *object;
	struct perf_map map;
};

static void file_add(struct perf_map *map, const char *path, bool is_dump)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER struct buffer bytes = { 0 };

	fd_read_all(fd, &bytes);
	buffer_add_byte(&bytes, '\n');
	if (is_dump)
		perf_map_add_dump(map, bytes.items, bytes.count - 1, true);
	else
		perf_map_add(map, (const char *)bytes.items, bytes.count);
}

/* The object's path is "perf-PID.map/[unknown]". */
static struct map_file *map_file_read(struct map_files *maps, const struct debug_index *index,
				      struct object *object)
{
	struct map_file *file = xmemdup(&(struct map_file){ name_hold(object) }, sizeof(*file));
	AUTO_FREE char *map_name = xstrndup(object->path->bytes, strcspn(object->path->bytes, "/"));
	AUTO_FREE char *dump_name = xasprintf(
		"jit-%lu.dump", strtoul(map_name + strcspn(map_name, "0123456789"), NULL, 10));

	map_add(&maps->by_object, (uintptr_t)object, file);
	vec_each(&index->perf_maps, path)
		if (!strcmp(basename(*path), map_name) || !strcmp(basename(*path), dump_name))
			file_add(&file->map, *path, !strcmp(basename(*path), dump_name));
	maps->found += file->map.entries.count > 0;
	return file;
}

const char *map_files_name(struct map_files *maps, const struct debug_index *index,
			   const struct frame *frame)
{
	if (frame->object->kind != OBJECT_UNKNOWN || !frame->object->path)
		return NULL;

	const struct map_file *file = map_get(&maps->by_object, (uintptr_t)frame->object)
					      ?: map_file_read(maps, index, frame->object);

	return perf_map_name(&file->map, frame->offset);
}

void map_files_release(struct map_files *maps)
{
	map_each(&maps->by_object, slot) {
		struct map_file *file = slot->value;

		name_drop(file->object);
		perf_map_release(&file->map);
	}
	map_release_values(&maps->by_object);
}
