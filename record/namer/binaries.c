// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/namer/binaries.h"

#include <sys/stat.h>

#include "base/units.h"
#include "symbols/debug_links.h"

#define BUDGET_BYTES (96 * MIB)
#define LOADED_MAX 256
#define CODE_BYTES 300 /* with its name and what libdw keeps */
#define RETRY_NS NS_PER_S

const struct runtime_type *const runtime_types[] = { &python_runtime, &hotspot_runtime, NULL };

/* Runtimes that name their code only when asked to, by a symbol that they export. */
static const struct {
	const char *export, *advice;
} flagged[] = {
	{ "node_module_register",
	  "Node.js names its JavaScript functions only if it is started with --perf-basic-prof; --interpreted-frames-native-stack adds those that are not yet compiled." },
	{ "coreclr_initialize",
	  ".NET names its methods only if it is started with DOTNET_PerfMapEnabled=1." },
	{ "enif_alloc", "Erlang names its functions only if it is started with +JPperf true." },
	{ "ruby_init", "Ruby names the code of YJIT only if it is started with --yjit-perf." },
};

struct debug_search {
	u64 address;
	unsigned next; /* 0 for the build id, and then the places of the link */
};

static int debug_file_next(void *context, const struct elf_file *file)
{
	struct debug_search *search = context;
	struct grant grant;
	int fd = -1;

	for (; fd < 0 && search->next <= LINKED_FILE_PLACES; search->next++) {
		const char *name = search->next ? debug_link_name(file) : file->build_id;
		struct ask ask = { .what = search->next ? ASK_LINKED_FILE : ASK_DEBUG_FILE,
				   .address = search->address,
				   .number = search->next - 1 };

		if (name && *name &&
		    snprintf(ask.name, sizeof(ask.name), "%s", name) < (int)sizeof(ask.name))
			fd = krec_ask(&ask, &grant);
	}
	return fd;
}

static bool is_unchanged(const struct loaded_binary *binary)
{
	struct stat status;

	return !binary->version.size_bytes ||
	       (!fstat(binary->fd, &status) && (u64)status.st_size == binary->version.size_bytes &&
		(u64)status.st_mtim.tv_sec * NS_PER_S + (u64)status.st_mtim.tv_nsec ==
			binary->version.modified_ns);
}

static void runtime_find(struct loaded_binary *binary)
{
	const size_t type_count = ARRAY_SIZE(runtime_types) - 1;
	const char *names[ARRAY_SIZE(runtime_types) - 1 + ARRAY_SIZE(flagged)];
	u64 addresses[ARRAY_SIZE(names)];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		names[i] = i < type_count ? runtime_types[i]->exports[0]
					  : flagged[i - type_count].export;
	symtab_find_exports(&binary->image.file, names, ARRAY_SIZE(names), addresses);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (addresses[i] && i < type_count)
			binary->runtime = runtime_types[i];
		else if (addresses[i])
			binary->jit_advice = flagged[i - type_count].advice;
	while (binary->runtime && count < RUNTIME_EXPORTS_MAX && binary->runtime->exports[count])
		count++;
	if (count)
		symtab_find_exports(&binary->image.file, binary->runtime->exports, count,
				    binary->exports);
}

static void account(struct serving *serving, struct loaded_binary *binary, size_t size_bytes)
{
	serving->binaries_bytes += size_bytes - binary->memory_bytes;
	binary->memory_bytes = size_bytes;
}

static void binary_load(struct serving *serving, struct loaded_binary *binary,
			const struct told_mapping *mapping)
{
	struct grant grant;

	binary->fd =
		krec_ask(&(struct ask){ .what = ASK_IMAGE, .address = mapping->start }, &grant);
	binary->version = grant.version;
	binary->state = binary->fd >= 0 && is_unchanged(binary) ? IMAGE_READABLE : IMAGE_UNREADABLE;
	binary->is_elf = binary->state == IMAGE_READABLE &&
			 image_load(&binary->image, binary->fd, debug_file_next,
				    &(struct debug_search){ mapping->start });
	binary->retry_ns = serving->task->time_ns + RETRY_NS;
	if (!binary->is_elf && mapping->may_be_generated)
		binary->state = IMAGE_GENERATED;
	if (!binary->is_elf)
		return;
	if (mapping->kind == MAPPING_VDSO && binary->image.symbols.file == &binary->image.file)
		symtab_follow_jumps(&binary->image.symbols);
	if (binary->image.go.is_unknown && !binary->image.symbols.complete)
		answer_note(
			serving,
			"A stripped Go program lacks names, since its table is not one of Go 1.18 or later that krec knows.");
	runtime_find(binary);
}

struct loaded_binary *binary_of(struct serving *serving, const struct told_mapping *mapping)
{
	struct loaded_binary *binary = map_get(&serving->binaries, mapping->binary);

	if (binary && binary->used_in_task == serving->task_count)
		return binary;
	/* Another process that maps the file may lead to it. */
	if (binary && binary->state == IMAGE_UNREADABLE &&
	    serving->task->time_ns > binary->retry_ns) {
		binary_forget(serving, mapping->binary);
		binary = NULL;
	}
	serving->status->binary = mapping->binary;
	if (!binary) {
		binary = xmemdup(&(struct loaded_binary){ mapping->binary }, sizeof(*binary));
		map_add(&serving->binaries, mapping->binary, binary);
		binary_load(serving, binary, mapping);
	}
	serving->status->binary = 0;
	binary->used_in_task = serving->task_count;
	if (!mapping->is_described) {
		ANSWER(serving, ITEM_IMAGE, mapping->start, binary->state);
		answer_text(serving, binary->image.file.build_id);
	}
	return binary;
}

const struct code *binary_code_at(struct serving *serving, struct loaded_binary *binary, u64 offset)
{
	struct code *code = map_get(&binary->codes, offset);

	if (code)
		return code;
	serving->status->binary = binary->number;
	code = binary->is_elf ? image_code_at(&binary->image, offset) : NULL;
	binary->has_changed = binary->has_changed || (code && !is_unchanged(binary));
	serving->status->binary = 0;
	if (!code) {
		code = xcalloc(1, sizeof(*code) + sizeof(*code->names));
		code->count = 1;
	}
	for (size_t i = 0; binary->has_changed && i < code->count; i++)
		free(TAKE(code->names[i]));
	map_add(&binary->codes, offset, code);
	account(serving, binary,
		image_memory_bytes(&binary->image) + binary->codes.count * CODE_BYTES);
	return code;
}

char *binary_variable_at(struct serving *serving, struct loaded_binary *binary, u64 offset)
{
	serving->status->binary = binary->number;

	AUTO_FREE char *name = binary->is_elf ? image_variable_at(&binary->image, offset) : NULL;
	const bool is_believed = name && is_unchanged(binary);

	serving->status->binary = 0;
	return is_believed ? TAKE(name) : NULL;
}

void binary_forget(struct serving *serving, u32 number)
{
	struct loaded_binary *binary = map_remove(&serving->binaries, number, NULL);

	if (!binary)
		return;
	map_each(&binary->codes, slot)
		code_free(slot->value);
	map_release(&binary->codes);
	if (binary->is_elf)
		image_release(&binary->image);
	guard_close(&binary->fd);
	account(serving, binary, 0);
	free(binary);
}

/* Those of the last task stay, unless they are very large. */
static const struct loaded_binary *first_to_go(const struct serving *serving)
{
	const bool is_full =
		serving->binaries_bytes > BUDGET_BYTES ||
		serving->binaries.count > MIN(serving->descriptors_max / 4, LOADED_MAX);
	const struct loaded_binary *oldest = NULL;

	if (!is_full)
		return NULL;
	map_each(&serving->binaries, slot) {
		const struct loaded_binary *binary = slot->value;

		if (binary->memory_bytes > 4 * BUDGET_BYTES)
			return binary;
		if (binary->used_in_task < (oldest ? oldest->used_in_task : serving->task_count))
			oldest = binary;
	}
	return oldest;
}

void binaries_trim(struct serving *serving)
{
	for (const struct loaded_binary *binary; (binary = first_to_go(serving));)
		binary_forget(serving, binary->number);
}
