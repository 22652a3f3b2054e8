// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/stacks/map_files.h"

#include "base/file.h"
#include "symbols/perf_map.h"

struct map_file {
	struct object *object;
	struct perf_map map;
};

/* The object's path is "perf-PID.map/[unknown]". */
static struct map_file *map_file_read(struct map_files *maps, const struct debug_index *index,
				      struct object *object)
{
	struct map_file *file = xmemdup(&(struct map_file){ name_hold(object) }, sizeof(*file));
	AUTO_FREE char *wanted = xstrndup(object->path->bytes, strcspn(object->path->bytes, "/"));

	map_add(&maps->by_object, (uintptr_t)object, file);
	vec_each(&index->perf_maps, path) {
		AUTO_FREE char *text =
			strcmp(basename(*path), wanted) ? NULL : file_read_string("%s", *path);
		AUTO_FREE char *lines = text ? xasprintf("%s\n", text) : NULL;

		if (lines)
			perf_map_add(&file->map, lines, strlen(lines));
	}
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
