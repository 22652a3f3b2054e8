// SPDX-License-Identifier: GPL-2.0-or-later
#include "replay/stacks/symbolizer.h"

#include <errno.h>

#include "base/units.h"
#include "replay/spans/frames.h"
#include "replay/stacks/map_files.h"
#include "symbols/debug_files.h"
#include "symbols/debuginfod.h"
#include "symbols/symtab.h"

#define OPEN_FILES_MAX 200

/* Of the files with one build id, the best for each purpose. */
struct build {
	struct text *id;
	VEC(struct elf_file *) files;
	const struct elf_file *layout; /* NULL if there is no file */
	struct symtab symbols;
	struct debug_info info;
	bool has_text_address;
	u64 text_address; /* of a kernel's _text */
};

struct symbolizer {
	bool lines, is_given_files, has_scripts;
	struct debug_index index;
	struct map_files maps;
	struct debuginfod *server;
	int server_errno;
	struct map builds; /* by the id's address */
	size_t open_files, found, with_dwarf, with_zstd;
	char *name; /* the last that a symbol table gave */
};

struct symbolizer *symbolizer_new(const struct symbolizer_options *options, struct error *err)
{
	struct symbolizer *symbolizer = xcalloc(1, sizeof(*symbolizer));
	bool good = true;

	symbolizer->lines = options->lines;
	symbolizer->is_given_files = options->paths.count || options->debuginfod;
	vec_each(&options->paths, path)
		good = good && debug_index_add(&symbolizer->index, *path, err);
	if (good && options->debuginfod) {
		symbolizer->server = debuginfod_new(err);
		good = symbolizer->server;
	}
	if (!good)
		symbolizer_free(TAKE(symbolizer));
	return symbolizer;
}

static void build_close(struct symbolizer *symbolizer, struct build *build)
{
	debug_info_release(&build->info);
	symtab_release(&build->symbols);
	vec_each(&build->files, file) {
		debug_file_close(*file);
		free(*file);
	}
	symbolizer->open_files -= build->files.count;
	vec_release(&build->files);
	name_drop(build->id);
}

static void close_all(struct symbolizer *symbolizer)
{
	map_each(&symbolizer->builds, slot)
		build_close(symbolizer, slot->value);
	map_release_values(&symbolizer->builds);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	close_all(symbolizer);
	map_files_release(&symbolizer->maps);
	debug_index_release(&symbolizer->index);
	debuginfod_free(symbolizer->server);
	free(symbolizer->name);
	free(symbolizer);
}

/* Returns whether @file gave @build anything. */
static bool build_use(struct build *build, const struct elf_file *file)
{
	bool used = !build->info.dwarf && debug_info_load(&build->info, file);

	if (!build->layout || (build->layout->debug_only && !file->debug_only)) {
		build->layout = file;
		used = true;
	}
	if (!build->symbols.complete) {
		AUTO(symtab_release) struct symtab symbols;

		symtab_load(&symbols, file);
		if (symbols.entries.count > build->symbols.entries.count) {
			symtab_release(&build->symbols);
			build->symbols = TAKE_LEAVING(symbols, (struct symtab){ 0 });
			used = true;
		}
	}
	return used;
}

static void build_add(struct symbolizer *symbolizer, struct build *build, const char *path)
{
	AUTO_FREE struct elf_file *file = xcalloc(1, sizeof(*file));

	if (!debug_file_open(file, path, build->id->bytes))
		return;
	const bool is_used = file->header.e_type != ET_REL && build_use(build, file);

	symbolizer->with_zstd += !build->info.dwarf && debug_info_is_zstd(file);
	if (!is_used) {
		debug_file_close(file);
		return;
	}
	vec_push(&build->files, TAKE(file));
	symbolizer->open_files++;
}

static void build_download(struct symbolizer *symbolizer, struct build *build)
{
	AUTO_FREE char *path = debuginfod_fetch(symbolizer->server, build->id->bytes);

	if (path)
		build_add(symbolizer, build, path);
	else if (errno != ENOENT)
		symbolizer->server_errno = errno;
}

static struct build *build_of(struct symbolizer *symbolizer, const struct object *object)
{
	struct build *build = map_get(&symbolizer->builds, (uintptr_t)object->build_id);

	if (build)
		return build;
	if (symbolizer->open_files > OPEN_FILES_MAX)
		close_all(symbolizer);
	build = xcalloc(1, sizeof(*build));
	build->id = name_hold(object->build_id);
	map_add(&symbolizer->builds, (uintptr_t)build->id, build);

	const struct strings *paths = debug_index_find(&symbolizer->index, build->id->bytes);

	for (size_t i = 0; paths && i < paths->count; i++)
		build_add(symbolizer, build, paths->items[i]);
	if (!build->info.dwarf && symbolizer->server)
		build_download(symbolizer, build);
	if (object->kind == OBJECT_KERNEL && build->symbols.file)
		build->has_text_address =
			symtab_find_address(build->symbols.file, "_text", &build->text_address);
	symbolizer->found += build->files.count > 0;
	symbolizer->with_dwarf += build->info.dwarf != NULL;
	return build;
}

static bool frame_address(const struct build *build, const struct frame *frame, u64 *address)
{
	if (frame->object->kind != OBJECT_KERNEL)
		return build->layout && elf_file_address(build->layout, frame->offset, address);
	*address = build->text_address + frame->offset;
	return build->has_text_address;
}

size_t symbolizer_places(struct symbolizer *symbolizer, const struct frame *frame,
			 struct source_place *places)
{
	const struct object *object = frame->object;
	u64 address;

	if (!object->build_id || object->kind == OBJECT_MODULE || object->kind == OBJECT_BPF)
		return 0;

	const struct build *build = build_of(symbolizer, object);

	if (!frame_address(build, frame, &address))
		return 0;
	places[0] = (struct source_place){ 0 };

	size_t count = debug_info_places(&build->info, address, places) ?: 1, kept = 0;
	struct source_place *real = &places[count - 1];

	/* A function keeps the name that it has without debug files. */
	free(TAKE(symbolizer->name));
	if (!frame_has_symbol(frame))
		symbolizer->name = symtab_name(&build->symbols, address);
	if (!frame_has_symbol(frame))
		real->function = symbolizer->name ?: real->function;
	if (frame_has_symbol(frame) || (frame->symbol && !real->function))
		real->function = frame->symbol->bytes;
	for (struct source_place *place = places; place <= real; place++) {
		if (!symbolizer->lines)
			place->file = NULL;
		if (place->function || place == real)
			places[kept++] = *place;
	}
	return kept;
}

const char *symbolizer_generated_name(struct symbolizer *symbolizer, const struct frame *frame)
{
	return map_files_name(&symbolizer->maps, &symbolizer->index, frame);
}

bool symbolizer_takes_script_line(struct symbolizer *symbolizer)
{
	symbolizer->has_scripts = true;
	return symbolizer->lines;
}

bool symbolizer_check(const struct symbolizer *symbolizer, struct error *err)
{
	return !symbolizer || symbolizer->is_given_files || symbolizer->has_scripts ||
	       fail(err, ERR_USAGE, "--lines needs debug files; add --symbols DIR or --debuginfod");
}

struct strings symbolizer_notes(const struct symbolizer *symbolizer)
{
	struct strings notes = { 0 };

	if (symbolizer->server_errno)
		vec_push(&notes,
			 xasprintf("A download by debuginfod failed: %s. Check DEBUGINFOD_URLS.",
				   strerror(symbolizer->server_errno)));
	if (symbolizer->index.perf_maps.count && !symbolizer->maps.found)
		vec_push(
			&notes,
			xstrdup("No perf map or jitdump file is that of a process with unnamed code. `kanalyze info` gives the names that the maps must have."));
	if (symbolizer->maps.found)
		vec_push(
			&notes,
			xstrdup("Generated code that --symbols names has the name of the last code at its address, which a runtime may have used before."));
	if (symbolizer->with_zstd)
		vec_push(
			&notes,
			xstrdup("Some DWARF is compressed with zstd, which this system's libdw cannot read, so it gives no lines or inlined frames. `objcopy --decompress-debug-sections` unpacks it."));
	else if (symbolizer->builds.count && !symbolizer->found && symbolizer->is_given_files &&
		 !symbolizer->maps.found)
		vec_push(
			&notes,
			xstrdup("No debug file has the build id of any binary in these stacks. `kanalyze info` lists those that lack names."));
	else if (symbolizer->found && symbolizer->lines && !symbolizer->with_dwarf)
		vec_push(
			&notes,
			xstrdup("The files that were found have no readable DWARF, so there are no lines. Build with -g."));
	return notes;
}
