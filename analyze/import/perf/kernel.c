// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/import/perf/kernel.h"

#include <sys/utsname.h>

#include "base/file.h"

#define KERNEL_PATH "[kernel.kallsyms]"

static void range_add(struct perf_kernel *kernel, u64 start, u64 size_bytes, enum object_kind kind,
		      char *name)
{
	vec_push(&kernel->ranges,
		 (struct kernel_range){ start, start + MIN(size_bytes, UINT64_MAX - start), kind,
					name });
}

void perf_kernel_map(struct perf_kernel *kernel, u64 start, u64 size_bytes, u64 anchor_address,
		     const char *path)
{
	const char *base = basename(path) + (*path == '[');

	if (strncmp(path, KERNEL_PATH, strlen(KERNEL_PATH)) != 0)
		return range_add(kernel, start, size_bytes, OBJECT_MODULE,
				 xstrndup(base, strcspn(base, ".]")));
	free(TAKE_LEAVING(kernel->anchor, xstrdup(path + strlen(KERNEL_PATH))));
	kernel->anchor_address = anchor_address;
	if (start)
		range_add(kernel, start, size_bytes, OBJECT_KERNEL, xstrdup("vmlinux"));
}

void perf_kernel_map_program(struct perf_kernel *kernel, u64 start, u64 size_bytes,
			     const char *name)
{
	range_add(kernel, start, size_bytes, OBJECT_BPF, xstrdup(name));
}

char *perf_cache_path(const char *build_id, const char *leaf)
{
	return xasprintf("%s/.debug/.build-id/%.2s/%s/%s", getenv("HOME") ?: "", build_id,
			 build_id + 2, leaf);
}

bool perf_file_is_local(const struct perf_file *file)
{
	struct utsname own;

	return file->host && !uname(&own) && !strcmp(file->host, own.nodename);
}

static const char *kernel_build_id(const struct perf_file *file)
{
	return map_get(&file->build_ids, hash_bytes(KERNEL_PATH, strlen(KERNEL_PATH)));
}

static u64 anchor_find(const struct perf_kernel *kernel, const char *symbols)
{
	AUTO_FREE char *ending = xasprintf(" %s\n", kernel->anchor ?: "_text");
	const char *line = symbols ? strstr(symbols, ending) : NULL;

	while (line && line > symbols && line[-1] != '\n')
		line--;
	return line ? strtoull(line, NULL, 16) : 0;
}

/* The running kernel's will do only if it has not been started again since. */
static char *symbols_find(const struct perf_kernel *kernel, const struct perf_file *file,
			  const struct import *import)
{
	const char *build_id = kernel_build_id(file);
	AUTO_FREE char *cached = build_id ? perf_cache_path(build_id, "kallsyms") : NULL;
	struct utsname own;

	if (import->kallsyms_path)
		return file_read_string("%s", import->kallsyms_path);
	if (perf_file_is_local(file) && file->release && !uname(&own) &&
	    !strcmp(file->release, own.release)) {
		AUTO_FREE char *running = file_read_string("/proc/kallsyms");

		if (kernel->anchor_address &&
		    anchor_find(kernel, running) == kernel->anchor_address)
			return TAKE(running);
	}
	return cached ? file_read_string("%s", cached) : NULL;
}

static int range_order(const void *first, const void *second)
{
	return COMPARE(((const struct kernel_range *)first)->start,
		       ((const struct kernel_range *)second)->start);
}

void perf_kernel_load(struct perf_kernel *kernel, const struct perf_file *file,
		      struct import *import)
{
	AUTO_FREE char *symbols = symbols_find(kernel, file, import);
	const u64 anchor_address = anchor_find(kernel, symbols),
		  shift = kernel->anchor_address - anchor_address;

	vec_sort(&kernel->ranges, range_order);
	if (kernel_build_id(file))
		import_fact(import, "kernel_build_id", kernel_build_id(file), false);
	kernel->has_names = anchor_address && kernel->anchor_address;
	kernel->has_module_names = kernel->has_names && !shift;
	for (char *rest = kernel->has_names ? symbols : NULL, *line;
	     (line = strsep(&rest, "\n"));) {
		char *words, *address = strtok_r(line, " \t\r", &words),
			     *type = strtok_r(NULL, " \t\r", &words);
		char *name = strtok_r(NULL, " \t\r", &words),
		     *module = strtok_r(NULL, " \t\r", &words);

		if (address && type && name && strchr("tTwW", *type) && (!module || !shift))
			tep_register_function(file->tep, name, strtoull(address, NULL, 16) + shift,
					      NULL);
	}
}

static const struct kernel_range *range_at(const struct perf_kernel *kernel, u64 address)
{
	size_t low = 0, high = kernel->ranges.count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (kernel->ranges.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < kernel->ranges.items[low - 1].end ? &kernel->ranges.items[low - 1]
								  : NULL;
}

static const char *symbol_at(const struct perf_kernel *kernel, const struct perf_file *file,
			     const struct kernel_range *range, u64 address)
{
	if (!range || range->kind == OBJECT_BPF)
		return range ? range->name : NULL;
	if (!(range->kind == OBJECT_KERNEL ? kernel->has_names : kernel->has_module_names))
		return NULL;
	return tep_find_function_address(file->tep, address) >= range->start
		       ? tep_find_function(file->tep, address)
		       : NULL;
}

struct frame *perf_kernel_frame(struct perf_kernel *kernel, const struct perf_file *file,
				struct import *import, u64 address)
{
	struct frame *frame = map_get(&kernel->frames, address);

	if (frame)
		return frame;

	const struct kernel_range *range = range_at(kernel, address);
	const bool is_image = range && range->kind == OBJECT_KERNEL;
	AUTO_NAME struct text *path =
		text_from(&import->names, range && range->kind != OBJECT_BPF ? range->name : NULL);
	AUTO_NAME struct text *build_id = text_from(
		&import->names,
		is_image && !strcmp(kernel->anchor, "_text") ? kernel_build_id(file) : NULL);
	AUTO_NAME struct text *symbol =
		text_from(&import->names, symbol_at(kernel, file, range, address));
	AUTO_NAME struct object *object =
		object_intern(&import->names, range ? range->kind : OBJECT_KERNEL, path, build_id);

	if (!kernel->has_names)
		import_note(
			import,
			"The kernel's functions have no names. Give a copy of its /proc/kallsyms, made as root, with --kallsyms.");
	frame = frame_intern(&import->names, object, address - (range ? range->start : 0), symbol);
	map_add(&kernel->frames, address, frame);
	return frame;
}

void perf_kernel_release(struct perf_kernel *kernel)
{
	map_each(&kernel->frames, slot)
		name_drop(slot->value);
	map_release(&kernel->frames);
	vec_each(&kernel->ranges, range)
		free(range->name);
	vec_release(&kernel->ranges);
	free(kernel->anchor);
}
