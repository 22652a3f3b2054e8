// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symtab.h"

#include "base/cursor.h"
#include "symbols/frame_entries.h"

#define SYMBOLS_MAX 4000000
#define FUNCTIONS_MAX 1500000
#define BATCH_SYMBOLS 1024
#define EXPORTS_MAX_BYTES (16U << 20)
#define SIZE_MAX_BYTES 0x3fffffffU
#define NEIGHBOURS_MAX 16 /* how many aliases and nested symbols a look-up considers */

static Elf_Scn *find_table(const struct elf_file *file, u32 type, GElf_Shdr *header)
{
	for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at));) {
		if (gelf_getshdr(at, header) && header->sh_type == type)
			return at;
	}
	return NULL;
}

/* Reads symbols in this machine's form, without libelf's copy of the whole section. */
static bool read_batch(const struct elf_file *file, u64 offset, size_t count, GElf_Sym *into)
{
	Elf_Data data = { .d_buf = into,
			  .d_type = ELF_T_SYM,
			  .d_version = EV_CURRENT,
			  .d_size = gelf_fsize(file->elf, ELF_T_SYM, count, EV_CURRENT) };

	if (!elf_file_read(file, offset, into, data.d_size) ||
	    !gelf_xlatetom(file->elf, &data, &data, file->header.e_ident[EI_DATA]))
		return false;
	for (size_t i = count; gelf_getclass(file->elf) == ELFCLASS32 && i--;) {
		Elf32_Sym narrow = ((const Elf32_Sym *)into)[i];

		into[i] = (GElf_Sym){ narrow.st_name,  narrow.st_info,	narrow.st_other,
				      narrow.st_shndx, narrow.st_value, narrow.st_size };
	}
	return true;
}

/*
 * Assembly often gives no size or type. Such a function lasts until the next one, which
 * sizes_settle() finds, but a table of exports does not say where that is.
 */
static void add_symbol(struct symtab *table, const GElf_Sym *symbol, struct numbers *unsized)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	u64 size_bytes = symbol->st_size;
	GElf_Shdr section;

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return;
	if (symbol->st_shndx == SHN_UNDEF || !symbol->st_name || size_bytes > SIZE_MAX_BYTES ||
	    table->entries.count >= FUNCTIONS_MAX)
		return;
	if (!size_bytes) {
		if (!table->complete ||
		    !gelf_getshdr(elf_getscn(table->file->elf, symbol->st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR) ||
		    symbol->st_value - section.sh_addr >= section.sh_size)
			return;
		vec_push(unsized, section.sh_addr + section.sh_size);
	}
	vec_push(&table->entries, (struct symtab_entry){ symbol->st_value, (u32)size_bytes,
							 GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
							 type == STT_GNU_IFUNC, symbol->st_name });
}

static int entry_compare(const void *left, const void *right)
{
	const struct symtab_entry *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(!a->size_bytes, !b->size_bytes) ?: COMPARE(a->name, b->name);
}

/* Sorts by one byte of the address, keeping the order of equals. */
static void entries_distribute(const struct symtab_entry *from, struct symtab_entry *to,
			       size_t count, unsigned shift)
{
	size_t starts[256 + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(u8)(from[i].address >> shift) + 1]++;
	for (size_t byte = 1; byte < ARRAY_SIZE(starts); byte++)
		starts[byte] += starts[byte - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(u8)(from[i].address >> shift)]++] = from[i];
}

/* A radix sort, since qsort() would be most of what a large program costs the recorder. */
static void entries_sort(struct symtab *table)
{
	struct symtab_entry *entries = table->entries.items;
	size_t count = table->entries.count;
	AUTO_FREE struct symtab_entry *spare = xcalloc(count + 1, sizeof(*spare));
	u64 varying = 0;

	for (size_t i = 0; i < count; i++)
		varying |= entries[i].address ^ entries->address;
	for (unsigned shift = 0; shift < 64 && varying >> shift; shift += 16) {
		entries_distribute(entries, spare, count, shift);
		entries_distribute(spare, entries, count, shift + 8);
	}
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && entries[end].address == entries[first].address;)
			end++;
		if (end > first + 1)
			qsort(entries + first, end - first, sizeof(*entries), entry_compare);
	}
}

static int number_compare(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

/* A symbol without a size inside a function that has one is only a label. */
static void labels_remove(struct symtab *table)
{
	u64 covered_until = 0;
	size_t kept = 0;

	vec_each(&table->entries, entry) {
		if (entry->size_bytes || entry->address >= covered_until)
			table->entries.items[kept++] = *entry;
		covered_until = MAX(covered_until, entry->address + entry->size_bytes);
	}
	table->entries.count = kept;
}

/* @ends: where the sections end that have functions without a size. */
static void sizes_settle(struct symtab *table, struct numbers *ends)
{
	struct symtab_entry *entries = table->entries.items;
	size_t next = 0, end = 0;

	vec_sort(ends, number_compare);
	for (size_t i = 0; i < table->entries.count; i++) {
		u64 start = entries[i].address;

		while (next < table->entries.count && entries[next].address <= start)
			next++;
		while (end < ends->count && ends->items[end] <= start)
			end++;
		if (entries[i].size_bytes || end == ends->count)
			continue;

		u64 limit = ends->items[end];

		if (next < table->entries.count)
			limit = MIN(limit, entries[next].address);
		entries[i].size_bytes = (u32)MIN(limit - start, SIZE_MAX_BYTES);
	}
}

void symtab_load(struct symtab *table, const struct elf_file *file)
{
	GElf_Shdr symbols, strings;

	*table = (struct symtab){ .file = file, .known = xcalloc(1, sizeof(*table->known)) };
	table->complete = find_table(file, SHT_SYMTAB, &symbols);
	if ((!table->complete && !find_table(file, SHT_DYNSYM, &symbols)) ||
	    !gelf_getshdr(elf_getscn(file->elf, symbols.sh_link), &strings) ||
	    strings.sh_type != SHT_STRTAB)
		return;
	table->symbols = symbols;
	table->strings = strings;

	AUTO_FREE GElf_Sym *batch = xcalloc(BATCH_SYMBOLS, sizeof(*batch));
	AUTO_VEC struct numbers unsized = { 0 };
	size_t each_bytes = gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
	size_t total = MIN(symbols.sh_size / each_bytes, SYMBOLS_MAX);

	for (size_t done = 0; done < total; done += BATCH_SYMBOLS) {
		size_t count = MIN(total - done, BATCH_SYMBOLS);

		if (!read_batch(file, symbols.sh_offset + done * each_bytes, count, batch))
			break;
		for (size_t i = 0; i < count; i++)
			add_symbol(table, &batch[i], &unsized);
	}
	entries_sort(table);
	labels_remove(table);
	sizes_settle(table, &unsized);
}

void symtab_release(struct symtab *table)
{
	vec_release(&table->entries);
	if (table->known)
		map_release_values(table->known);
	free(table->known);
	*table = (struct symtab){ 0 };
}

/* A version, as in memcpy@@GLIBC_2.14, is no part of a name, and Arm's $x only marks code. */
static char *read_name(const struct symtab *table, u64 offset)
{
	AUTO_FREE char *name = elf_file_string(table->file, &table->strings, offset);

	if (!name || strchr("@$", *name))
		return NULL;
	name[strcspn(name, "@")] = 0;
	return TAKE(name);
}

/* Most addresses lie in a function that an earlier one did. */
static char *recall_name(const struct symtab *table, u32 offset)
{
	char *name = map_get(table->known, offset);

	if (!name) {
		name = read_name(table, offset);
		if (!name)
			return NULL;
		map_add(table->known, offset, name);
	}
	return xstrdup(name);
}

/* Of several names for one function, people know `write` better than `__libc_write`. */
static bool alias_is_better(const char *name, bool local, const char *best, bool best_local)
{
	size_t marks = strspn(name, "_"), best_marks = strspn(best, "_");

	if (local != best_local)
		return best_local;
	if (marks != best_marks)
		return marks < best_marks;
	if (strlen(name) != strlen(best))
		return strlen(name) < strlen(best);
	return strcmp(name, best) < 0;
}

char *symtab_entry_name(const struct symtab *table, const struct symtab_entry *entry)
{
	return read_name(table, entry->name);
}

/* How many entries start at or before @address. */
static size_t entries_until(const struct symtab *table, u64 address)
{
	size_t low = 0, high = table->entries.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->entries.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symtab_entry *symtab_entry_at(const struct symtab *table, u64 address)
{
	size_t low = entries_until(table, address);

	for (size_t back = 1; back <= MIN(low, NEIGHBOURS_MAX); back++) {
		const struct symtab_entry *entry = &table->entries.items[low - back];

		if (address - entry->address < entry->size_bytes)
			return entry;
	}
	return NULL;
}

char *symtab_name(const struct symtab *table, u64 address)
{
	const struct symtab_entry *best = NULL;
	size_t low = entries_until(table, address);
	char *best_name = NULL;

	for (size_t back = 1; back <= MIN(low, NEIGHBOURS_MAX); back++) {
		const struct symtab_entry *entry = &table->entries.items[low - back];

		if (best && entry->address != best->address)
			break;
		if (address - entry->address >= entry->size_bytes)
			continue;

		AUTO_FREE char *name = recall_name(table, entry->name);

		if (name &&
		    (!best || alias_is_better(name, entry->local, best_name, best->local))) {
			free(best_name);
			best_name = TAKE(name);
			best = entry;
		}
	}
	return best_name;
}

static char *variable_name(const struct symtab *table, const GElf_Sym *symbol, u64 address)
{
	AUTO_FREE char *name = read_name(table, symbol->st_name);

	if (!name || address == symbol->st_value)
		return TAKE(name);
	return xasprintf("%s+0x%x", name, (unsigned)(address - symbol->st_value));
}

char *symtab_variable(const struct symtab *table, u64 address)
{
	if (!table->symbols.sh_size)
		return NULL;
	AUTO_FREE GElf_Sym *batch = xcalloc(BATCH_SYMBOLS, sizeof(*batch));
	size_t each_bytes = gelf_fsize(table->file->elf, ELF_T_SYM, 1, EV_CURRENT);
	size_t total = MIN(table->symbols.sh_size / each_bytes, SYMBOLS_MAX);

	for (size_t done = 0; done < total; done += BATCH_SYMBOLS) {
		size_t count = MIN(total - done, BATCH_SYMBOLS);

		if (!read_batch(table->file, table->symbols.sh_offset + done * each_bytes, count,
				batch))
			break;
		for (const GElf_Sym *symbol = batch; symbol < batch + count; symbol++)
			if (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT &&
			    address - symbol->st_value < symbol->st_size)
				return variable_name(table, symbol, address);
	}
	return NULL;
}

bool symtab_find_address(const struct elf_file *file, const char *name, u64 *address)
{
	GElf_Shdr header = { 0 };
	GElf_Sym symbol;
	Elf_Data *data = elf_getdata(find_table(file, SHT_SYMTAB, &header), NULL);

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *its_name = elf_strptr(file->elf, header.sh_link, symbol.st_name);

		if (its_name && !strcmp(its_name, name)) {
			*address = symbol.st_value;
			return true;
		}
	}
	return false;
}

void symtab_find_exports(const struct elf_file *file, const char *const *names, size_t count,
			 u64 *addresses)
{
	GElf_Shdr symbols, strings;
	bool has_any = false;
	GElf_Sym symbol;

	memset(addresses, 0, count * sizeof(*addresses));

	Elf_Scn *section = find_table(file, SHT_DYNSYM, &symbols);

	if (!section || !gelf_getshdr(elf_getscn(file->elf, symbols.sh_link), &strings) ||
	    MAX(symbols.sh_size, strings.sh_size) > EXPORTS_MAX_BYTES)
		return;

	AUTO_FREE char *text = xcalloc(strings.sh_size + 1, 1);

	if (!elf_file_read(file, strings.sh_offset, text, strings.sh_size))
		return;
	for (size_t i = 0; i < count; i++)
		has_any |= memmem(text, strings.sh_size, names[i], strlen(names[i]) + 1) != NULL;

	Elf_Data *data = has_any ? elf_getdata(section, NULL) : NULL;

	for (int number = 0; data && gelf_getsym(data, number, &symbol); number++)
		for (size_t i = 0; i < count; i++)
			if (symbol.st_shndx != SHN_UNDEF && symbol.st_name < strings.sh_size &&
			    !strcmp(text + symbol.st_name, names[i]))
				addresses[i] = symbol.st_value;
}

static bool jump_target(const struct symtab *table, const struct symtab_entry *entry, u64 *target)
{
	static const u8 endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	const struct elf_file *file = table->file;
	u8 code[sizeof(endbr64) + 5];

	if (file->header.e_machine != EM_X86_64 || entry->size_bytes > sizeof(code) ||
	    !file->code.count)
		return false;
	if (!elf_file_read(file,
			   entry->address - file->code.items->address + file->code.items->offset,
			   code, sizeof(code)))
		return false;

	struct cursor at = cursor_over(code, entry->size_bytes);

	if (!memcmp(code, endbr64, sizeof(endbr64)))
		cursor_take(&at, sizeof(endbr64));

	u8 opcode = cursor_byte(&at);
	s64 distance = opcode == 0xe9 ? (s32)cursor_fixed(&at, 4) : (s8)cursor_byte(&at);

	*target = entry->address + entry->size_bytes + (u64)distance;
	return (opcode == 0xe9 || opcode == 0xeb) && !at.failed && !cursor_left(&at);
}

void symtab_follow_jumps(struct symtab *table)
{
	AUTO_VEC struct frame_entries entries = frame_entries_read(table->file);

	for (size_t i = 0, count = table->entries.count; i < count; i++) {
		struct symtab_entry entry = table->entries.items[i];
		u64 target;

		if (!jump_target(table, &entry, &target))
			continue;
		entry.address = target;
		const struct frame_entry *described = frame_entries_at(&entries, target);

		entry.size_bytes = described && described->address == target
					   ? described->size_bytes & SIZE_MAX_BYTES
					   : 0;
		vec_push(&table->entries, entry);
	}
	entries_sort(table);
}
