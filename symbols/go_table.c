// SPDX-License-Identifier: GPL-2.0-or-later
/* The layouts are those of runtime/symtab.go: pcHeader, moduledata, _func and inlinedCall. */
#include "symbols/go_table.h"

#include "base/cursor.h"
#include "base/units.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define HEADER_BYTES 72
#define TABLE_MAX_BYTES (128 * MIB)
#define DATA_MAX_BYTES (64 * MIB)

/* Words of moduledata. The one that leads to the inline trees has moved from version to version. */
#define MODULE_TEXT 22
#define MODULE_TREES_FROM 38
#define MODULE_WORDS 48
#define TREES_CHECKED 16

#define FUNCTION_TOP_FRAME 1
#define FUNCTION_WRITES_SP 2
#define PCDATA_INLINE_INDEX 2
#define FUNCDATA_INLINE_TREE 3
#define NO_FUNCDATA UINT32_MAX

struct go_function {
	u64 entry, end;
	u32 name, frame_sizes, inline_indexes, inline_tree;
	u8 flags;
};

static struct cursor table_at(const struct go_table *table, u64 offset)
{
	struct cursor at = cursor_over(table->bytes, table->size_bytes);

	cursor_take(&at, offset);
	return at;
}

static u64 number_at(const struct go_table *table, u64 offset, unsigned size_bytes)
{
	struct cursor at = table_at(table, offset);

	return cursor_fixed(&at, size_bytes);
}

/* The table ends with a NUL of our own. */
static const char *name_at(const struct go_table *table, u32 name)
{
	const u64 offset = table->names_offset + name;

	return offset && offset < table->size_bytes && table->bytes[offset] &&
			       (!name || !table->bytes[offset - 1])
		       ? (const char *)table->bytes + offset
		       : NULL;
}

static u64 entry_of(const struct go_table *table, u64 index)
{
	return table->text_address + number_at(table, table->functions_offset + 8 * index, 4);
}

static struct go_function function_of(const struct go_table *table, u64 index)
{
	const u64 at = table->functions_offset +
		       number_at(table, table->functions_offset + 8 * index + 4, 4);
	const u64 lists = at + (table->is_before_1_20 ? 40 : 44),
		  pcdata_count = number_at(table, at + 28, 4);

	return (struct go_function){
		.entry = entry_of(table, index),
		.end = entry_of(table, index + 1),
		.name = (u32)number_at(table, at + 4, 4),
		.frame_sizes = (u32)number_at(table, at + 16, 4),
		.inline_indexes =
			pcdata_count > PCDATA_INLINE_INDEX
				? (u32)number_at(table, lists + sizeof(u32) * PCDATA_INLINE_INDEX,
						 4)
				: 0,
		.inline_tree =
			number_at(table, lists - 1, 1) > FUNCDATA_INLINE_TREE
				? (u32)number_at(table,
						 lists + sizeof(u32) * (pcdata_count +
									FUNCDATA_INLINE_TREE),
						 4)
				: NO_FUNCDATA,
		.flags = (u8)number_at(table, lists - 3, 1),
	};
}

/* A table of values by instruction is pairs of differences. It gives -1 where it has none. */
static s32 value_at(const struct go_table *table, u32 values, u64 offset)
{
	struct cursor at = table_at(table, table->values_offset + values);
	const u64 quantum = table->bytes[6];
	u32 value = UINT32_MAX;

	for (u64 end = 0; values;) {
		const u32 change = (u32)cursor_varint(&at);

		if (at.failed || (!change && end))
			break;
		value += -(change & 1) ^ change >> 1;
		end += cursor_varint(&at) * quantum;
		if (offset < end)
			return (s32)value;
	}
	return -1;
}

/* The name of an inlined call; and in @offset, an instruction that stands for it in its caller. */
static const char *inlined_call(const struct go_table *table, const struct go_function *function,
				u64 index, u64 *offset)
{
	u32 words[5];
	const size_t count = table->is_before_1_20 ? 5 : 4, name = table->is_before_1_20 ? 3 : 1;

	if (function->inline_tree == NO_FUNCDATA ||
	    !elf_file_read_at(table->file,
			      table->inline_trees_address + function->inline_tree +
				      index * count * sizeof(u32),
			      words, count * sizeof(u32)) ||
	    !words[name] || words[name + 1] >= function->end - function->entry)
		return NULL;
	*offset = words[name + 1];
	return name_at(table, words[name]);
}

static bool trees_make_sense(const struct go_table *table)
{
	unsigned checked = 0;
	u64 offset;

	for (u64 i = 0; i < table->function_count && checked < TREES_CHECKED; i++) {
		const struct go_function function = function_of(table, i);

		if (function.inline_tree == NO_FUNCDATA)
			continue;
		if (!inlined_call(table, &function, 0, &offset))
			return false;
		checked++;
	}
	return checked;
}

static u8 *section_read(const struct elf_file *file, const char *name, u64 max_bytes,
			GElf_Shdr *header)
{
	if (!elf_file_section(file, name, header) ||
	    header->sh_size > MIN(max_bytes, file->size_bytes))
		return NULL;

	AUTO_FREE u8 *bytes = xcalloc(header->sh_size + 1, 1);

	return elf_file_read(file, header->sh_offset, bytes, header->sh_size) ? TAKE(bytes) : NULL;
}

/* moduledata starts with the addresses of the table and of its names. */
static bool module_find(const struct go_table *table, u64 address, u64 words[MODULE_WORDS])
{
	static const char *const sections[] = { ".go.module", ".noptrdata", ".data" };
	const u64 start[] = { address, address + table->names_offset };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		AUTO_FREE u8 *data =
			section_read(table->file, sections[i], DATA_MAX_BYTES, &header);
		const u8 *found = data ? memmem(data, header.sh_size, start, sizeof(start)) : NULL;

		if (found && header.sh_size - (u64)(found - data) >= MODULE_WORDS * sizeof(u64))
			return memcpy(words, found, MODULE_WORDS * sizeof(u64));
	}
	return false;
}

static bool is_header(const u8 *bytes, size_t size_bytes)
{
	struct cursor at = cursor_over(bytes, size_bytes);
	const u64 magic = cursor_fixed(&at, 4), padding = cursor_fixed(&at, 2),
		  quantum = cursor_byte(&at);

	return size_bytes >= HEADER_BYTES && (magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
	       !padding && (quantum == 1 || quantum == 4) && cursor_byte(&at) == sizeof(u64);
}

/* Another linker, as for a position-independent cgo program, puts the table among other data. */
static u64 table_read(struct go_table *table)
{
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						".data.rel.ro" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		AUTO_FREE u8 *bytes =
			section_read(table->file, sections[i], TABLE_MAX_BYTES, &header);

		for (u64 at = 0; bytes && at < header.sh_size; at += sizeof(u64)) {
			if (!is_header(bytes + at, header.sh_size - at))
				continue;
			table->size_bytes = header.sh_size - at;
			table->bytes = xmemdup(bytes + at, table->size_bytes + 1);
			return header.sh_addr + at;
		}
	}
	return 0;
}

void go_table_load(struct go_table *table, const struct elf_file *file)
{
	GElf_Shdr header;
	u64 module[MODULE_WORDS] = { 0 };

	*table = (struct go_table){ file };
	if (!elf_file_section(file, ".go.buildinfo", &header) &&
	    !elf_file_section(file, ".gopclntab", &header))
		return;

	const u64 address = table_read(table);

	table->is_unknown = !table->bytes;
	if (!table->bytes)
		return;
	table->is_before_1_20 = number_at(table, 0, 4) == MAGIC_1_18;
	table->function_count = MIN(number_at(table, 8, 8), table->size_bytes / 8);
	table->names_offset = number_at(table, 32, 8);
	table->values_offset = number_at(table, 56, 8);
	table->functions_offset = number_at(table, 64, 8);
	module_find(table, address, module);
	table->text_address = module[MODULE_TEXT] ?: number_at(table, 24, 8);
	for (size_t word = MODULE_TREES_FROM; word < MODULE_WORDS; word++) {
		table->inline_trees_address = module[word];
		if (module[word] && trees_make_sense(table))
			return;
	}
	table->inline_trees_address = 0;
	table->is_unknown = !table->text_address;
}

void go_table_release(struct go_table *table)
{
	free(table->bytes);
	*table = (struct go_table){ 0 };
}

/* mcall and morestack start the scheduler's stack afresh. asyncPreempt is called by a signal. */
static struct unwind_rule *rule_of(const struct go_table *table, const struct go_function *function,
				   const char *name, u64 offset)
{
	const s32 frame_bytes = value_at(table, function->frame_sizes, offset);

	if (function->flags & FUNCTION_TOP_FRAME || !strcmp(name, "runtime.mcall") ||
	    !strcmp(name, "runtime.morestack"))
		return unwind_rule_of_entry();
	if (table->file->header.e_machine != EM_X86_64 || function->flags & FUNCTION_WRITES_SP ||
	    frame_bytes < 0)
		return NULL;
	return unwind_rule_of_frame((u64)frame_bytes, !strcmp(name, "runtime.asyncPreempt"));
}

bool go_table_find(const struct go_table *table, u64 address, struct go_code *code)
{
	u64 low = 0;

	if (!table->function_count || table->is_unknown)
		return false;
	for (u64 high = table->function_count; low + 1 < high;) {
		const u64 middle = (low + high) / 2;

		*(entry_of(table, middle) <= address ? &low : &high) = middle;
	}

	const struct go_function function = function_of(table, low);
	const char *name = name_at(table, function.name);
	u64 offset = address - function.entry;

	if (!name || address < function.entry || address >= function.end)
		return false;
	*code = (struct go_code){ .rule = rule_of(table, &function, name, offset) };
	while (table->inline_trees_address && code->count < GO_INLINE_MAX_DEPTH - 1) {
		const s32 index = value_at(table, function.inline_indexes, offset);
		const char *inlined =
			index < 0 ? NULL : inlined_call(table, &function, (u64)index, &offset);

		if (!inlined)
			break;
		code->names[code->count++] = inlined;
	}
	code->names[code->count++] = name;
	return true;
}
