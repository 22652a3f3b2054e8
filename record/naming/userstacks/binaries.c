// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/binaries.h"

#include "base/units.h"
#include "record/naming/userstacks/image.h"

#define BUDGET_BYTES (40 * MIB)
#define LOADED_MAX 256
#define SITE_BYTES 450 /* with its frame, its name and what libdw keeps */
#define RETRY_NS NS_PER_S

static void account(struct binaries *binaries, struct binary *binary, size_t size_bytes)
{
	binary->memory_bytes += size_bytes;
	binaries->memory_bytes += size_bytes;
}

static void keep_nothing(void *job UNUSED)
{
}

static void unload(struct binaries *binaries, struct binary *binary)
{
	struct image *image = TAKE(binary->image);

	map_each(&binary->sites, slot) {
		struct site *site = slot->value;

		name_drop(site->frame);
		free(site->rule);
	}
	map_release_values(&binary->sites);
	name_drop(TAKE(binary->object));
	if (image && image->handle.remote)
		timed_job_run(binaries->timed_jobs, image_free, keep_nothing, image);
	else if (image)
		image_free(image);
	binaries->memory_bytes -= binary->memory_bytes;
	binary->memory_bytes = 0;
	for (size_t i = binaries->loaded.count; i--;) {
		if (binaries->loaded.items[i] == binary)
			binaries->loaded.items[i] =
				binaries->loaded.items[--binaries->loaded.count];
	}
}

/* A loaded binary takes up to two descriptors. */
static void make_room(struct binaries *binaries)
{
	size_t loaded_max = MIN(binaries->files->pinned_max / 2, LOADED_MAX);

	while (binaries->loaded.count &&
	       (binaries->memory_bytes > BUDGET_BYTES || binaries->loaded.count > loaded_max)) {
		struct binary *oldest = binaries->loaded.items[0];

		vec_each(&binaries->loaded, binary) {
			if ((*binary)->used_ns < oldest->used_ns)
				oldest = *binary;
		}
		unload(binaries, oldest);
	}
}

static struct image *image_of(struct binaries *binaries, struct binary *binary,
			      struct mapped_file *file, const struct file_whereabouts *where)
{
	struct opened_file handle = { .fd = -1 };

	binary->hung = binary->hung && timed_jobs_are_stuck(binaries->timed_jobs);
	if (binary->hung || (file && !files_open(binaries->files, file, where, &handle)))
		return NULL;

	struct image *image = image_new(&handle);

	binary->hung = !timed_job_run(binaries->timed_jobs, image_load, image_free, image);
	return binary->hung ? NULL : image;
}

static void load(struct binaries *binaries, struct binary *binary, struct mapped_file *file,
		 const struct file_whereabouts *where)
{
	struct image *image = image_of(binaries, binary, file, where);
	bool has_id = image && *image->file.build_id;
	AUTO_NAME struct text *path = text_from(binaries->names, file ? file->path : "[vdso]");
	AUTO_NAME struct text *id =
		has_id ? text_from(binaries->names, image->file.build_id) : NULL;

	binary->image = image;
	binary->object = object_intern(binaries->names, file ? OBJECT_USER : OBJECT_VDSO, path, id);
	binary->generated =
		file && !(image && image->is_elf) &&
		(!strncmp(file->path, "/memfd:", 7) || !strcmp(file->path, "/dev/zero") ||
		 !strcmp(file->path, "/anon_hugepage"));
	vec_push(&binaries->loaded, binary);
	if (image)
		account(binaries, binary, image_memory_bytes(image));
	if (!(image && image->readable) && !binary->generated && !binary->retry_ns &&
	    !binaries->unreadable++)
		binaries->first_unreadable = xstrdup(path->bytes);
	binary->retry_ns = clock_now_ns() + RETRY_NS;
}

struct binary *binaries_of(struct binaries *binaries, const struct mapping *mapping)
{
	if (!mapping->file)
		return &binaries->vdso;
	if (UNLIKELY(!mapping->file->binary))
		mapping->file->binary = xcalloc(1, sizeof(struct binary));
	return mapping->file->binary;
}

static void look_up(struct binaries *binaries, struct binary *binary, u64 offset)
{
	struct image *image = binary->image;

	image->offset = offset;
	if (!image_look_up_at_once(image) &&
	    !timed_job_run(binaries->timed_jobs, image_look_up, image_free, image)) {
		binary->image = NULL;
		binary->hung = true;
	}
}

const struct site *binaries_add_site(struct binaries *binaries, const struct mapping *mapping,
				     const struct file_whereabouts *where, u64 offset)
{
	struct binary *binary = binaries_of(binaries, mapping);

	make_room(binaries);

	/* Another process that maps the file may lead to it. */
	if (binary->object && !binary->image && clock_now_ns() > binary->retry_ns)
		unload(binaries, binary);
	if (!binary->object)
		load(binaries, binary, mapping->file, where);
	if (binary->generated)
		return NULL;
	if (binary->image)
		look_up(binaries, binary, offset);

	struct image *image = binary->image;
	AUTO_FREE char *name = image ? TAKE(image->name) : NULL;
	AUTO_NAME struct text *symbol = text_from(binaries->names, name);
	struct site *site = xmalloc(sizeof(*site));

	site->frame = frame_intern(binaries->names, binary->object, offset, symbol);
	site->rule = image ? TAKE(image->rule) : NULL;
	map_add(&binary->sites, offset, site);
	account(binaries, binary, SITE_BYTES + unwind_rule_bytes(site->rule));
	return site;
}

void binaries_forget(void *context, struct binary *binary)
{
	unload(context, binary);
	free(binary);
}

void binaries_release(struct binaries *binaries)
{
	unload(binaries, &binaries->vdso);
	vec_release(&binaries->loaded);
	free(binaries->first_unreadable);
}
