// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/debug_info.h"

#include <dwarf.h>

#define NESTING_MAX 128
#define RANGES_MAX 16000000
#define COMPRESSED_WITH_ZSTD 2

struct scopes {
	size_t count;
	Dwarf_Die items[INLINE_MAX_DEPTH]; /* the outermost first */
};

static int range_compare(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

/* Debian 12's libdw reads past the end of these if their last string is not terminated. */
static void strings_terminate(const struct elf_file *file)
{
	static const char *const names[] = { ".debug_str", ".debug_line_str", ".zdebug_str",
					     ".zdebug_line_str" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		Elf_Data *data = elf_getdata(elf_file_section(file, names[i], &header), NULL);

		if (data && data->d_buf && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = 0;
	}
}

/* libdw's own index is .debug_aranges, which clang and rustc may leave out. */
bool debug_info_load(struct debug_info *info, const struct elf_file *file)
{
	Dwarf_Die unit;

	*info = (struct debug_info){ dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) };
	strings_terminate(file);
	for (Dwarf_CU *at = NULL;
	     info->dwarf && !dwarf_get_units(info->dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		Dwarf_Addr base, start, end;
		ptrdiff_t next = 0;

		while (unit.addr && info->ranges.count < RANGES_MAX &&
		       (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0) {
			/* Code that the linker dropped is left at 0 or 1. */
			if (start > 1 && start < end)
				vec_push(&info->ranges, (struct unit_range){ start, end, unit });
		}
	}
	vec_sort(&info->ranges, range_compare);
	if (!info->ranges.count)
		debug_info_release(info);
	return info->dwarf;
}

void debug_info_release(struct debug_info *info)
{
	dwarf_end(TAKE(info->dwarf));
	vec_release(&info->ranges);
}

static bool find_unit(const struct debug_info *info, u64 address, Dwarf_Die *unit)
{
	size_t low = 0, high = info->ranges.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (info->ranges.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address >= info->ranges.items[low - 1].end)
		return false;
	*unit = info->ranges.items[low - 1].unit;
	return true;
}

static bool covers(Dwarf_Die *die, u64 address)
{
	Dwarf_Addr start;

	return (dwarf_lowpc(die, &start) || start) && dwarf_haspc(die, address) > 0;
}

/* Whether a function with code of its own can be described inside a DIE with @tag. */
static bool can_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block;
}

// NOLINTNEXTLINE(misc-no-recursion): @depth bounds it
static bool find_scopes(Dwarf_Die *parent, u64 address, unsigned depth, struct scopes *scopes)
{
	Dwarf_Die die;

	if (depth > NESTING_MAX || dwarf_child(parent, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);
		bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

		if ((is_function || tag == DW_TAG_lexical_block) && covers(&die, address)) {
			if (is_function && scopes->count < INLINE_MAX_DEPTH)
				scopes->items[scopes->count++] = die;
			find_scopes(&die, address, depth + 1, scopes);
			return true;
		}
		if (!scopes->count && can_hold_functions(tag) &&
		    find_scopes(&die, address, depth + 1, scopes))
			return true;
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

/* C has linkage names too, such as glibc's __GI_ aliases, but only a mangled one says more. */
static const char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	if (name && (!strncmp(name, "_Z", 2) || !strncmp(name, "_R", 2)))
		return name;
	return dwarf_diename(die);
}

static struct source_place call_site(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	struct source_place place = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) &&
	    !dwarf_getsrcfiles(unit, &files, NULL)) {
		place.file = dwarf_filesrc(files, file, NULL, NULL);
		place.line = (int)line;
	}
	return place;
}

size_t debug_info_places(const struct debug_info *info, u64 address, struct source_place *places)
{
	struct scopes scopes = { 0 };
	Dwarf_Die unit;

	if (!find_unit(info, address, &unit))
		return 0;
	find_scopes(&unit, address, 0, &scopes);

	Dwarf_Line *line = dwarf_getsrc_die(&unit, address);

	places[0] = (struct source_place){ 0 };
	if (line && !dwarf_lineno(line, &places[0].line))
		places[0].file = dwarf_linesrc(line, NULL, NULL);
	for (size_t i = 0; i < scopes.count; i++) {
		Dwarf_Die *scope = &scopes.items[scopes.count - 1 - i];

		if (i)
			places[i] = call_site(&unit, scope + 1);
		places[i].function = function_name(scope);
	}
	return MAX(scopes.count, 1);
}

bool debug_info_is_zstd(const struct elf_file *file)
{
	GElf_Shdr header;
	GElf_Chdr compression;
	Elf_Scn *section = elf_file_section(file, ".debug_info", &header);

	return section && header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section, &compression) &&
	       compression.ch_type == COMPRESSED_WITH_ZSTD;
}
