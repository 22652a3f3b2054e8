// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>

#include "base/options.h"

struct build {
	struct strings paths;
	char id[2 * BUILD_ID_MAX_BYTES + 1];
};

bool build_id_is_valid(const char *text)
{
	size_t length = strspn(text, "0123456789abcdef");

	return !text[length] && length >= 4 && length / 2 <= BUILD_ID_MAX_BYTES && length % 2 == 0;
}

static bool open_any(struct elf_file *file, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || !elf_file_init(file, fd))
		return false;
	file->fd = TAKE_FD(fd);
	return true;
}

bool debug_file_open(struct elf_file *file, const char *path, const char *build_id)
{
	if (!open_any(file, path))
		return false;
	if (!strcmp(file->build_id, build_id))
		return true;
	debug_file_close(file);
	return false;
}

bool debug_file_open_in(struct elf_file *file, const char *directory, const char *build_id)
{
	if (!build_id_is_valid(build_id))
		return false;

	AUTO_FREE char *path =
		xasprintf("%s/.build-id/%.2s/%s.debug", directory, build_id, build_id + 2);

	return debug_file_open(file, path, build_id);
}

void debug_file_close(struct elf_file *file)
{
	int fd = file->elf ? file->fd : -1;

	elf_file_release(file);
	guard_close(&fd);
}

static bool build_is(const void *build, const void *id)
{
	return !strcmp(((const struct build *)build)->id, id);
}

static struct build *find_build(const struct debug_index *index, const char *id)
{
	return map_find(&index->files, hash_bytes(id, strlen(id)), build_is, id);
}

static void add_file(struct debug_index *index, const char *path)
{
	AUTO(debug_file_close) struct elf_file file = { 0 };

	if (!fnmatch("perf-*.map", basename(path), 0) || !fnmatch("jit-*.dump", basename(path), 0))
		vec_push(&index->perf_maps, xstrdup(path));
	if (!open_any(&file, path) || !*file.build_id)
		return;

	struct build *build = find_build(index, file.build_id);

	if (!build) {
		build = xcalloc(1, sizeof(*build));
		memcpy(build->id, file.build_id, sizeof(build->id));
		map_add(&index->files, hash_bytes(build->id, strlen(build->id)), build);
	}
	vec_push(&build->paths, xstrdup(path));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_regular(const FTSENT *entry)
{
	struct stat status;

	if (entry->fts_info == FTS_SL)
		return !stat(entry->fts_path, &status) && S_ISREG(status.st_mode);
	return entry->fts_info == FTS_F;
}

bool debug_index_add(struct debug_index *index, const char *path, struct error *err)
{
	AUTO_FREE char *root = xstrdup(path);
	char *roots[] = { root, NULL };
	FTS *walk = access(path, R_OK)
			    ? NULL
			    : fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);

	if (!walk)
		return fail_errno(err, "cannot read %s", path);
	for (const FTSENT *entry; (entry = fts_read(walk));) {
		if (is_regular(entry))
			add_file(index, entry->fts_path);
	}
	fts_close(walk);
	return true;
}

const struct strings *debug_index_find(const struct debug_index *index, const char *build_id)
{
	const struct build *build = find_build(index, build_id);

	return build ? &build->paths : NULL;
}

void debug_index_release(struct debug_index *index)
{
	map_each(&index->files, slot)
		list_release(&((struct build *)slot->value)->paths);
	map_release_values(&index->files);
	list_release(&index->perf_maps);
}
