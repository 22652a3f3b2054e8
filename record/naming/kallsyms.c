// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/kallsyms.h"

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/map.h"

/* Symbols have no sizes. Beyond this distance, an address is not trusted to belong to one. */
#define SYMBOL_MAX_BYTES (256U << 10)

static char *word_take(char **line)
{
	char *word = *line + strspn(*line, " \t["), *end = word + strcspn(word, " \t]");

	*line = *end ? end + 1 : end;
	*end = 0;
	return word;
}

static u64 modules_parse(char *text, struct kallsyms *into)
{
	u64 hash = 0;

	for (char *line; (line = strsep(&text, "\n")) && *line;) {
		struct kernel_module module = { .name = word_take(&line) };
		const char *address = strstr(line, " 0x");

		module.size_bytes = strtoull(line, NULL, 10);
		module.base = address ? strtoull(address, NULL, 16) : 0;
		hash = hash_mix(hash ^ hash_bytes(module.name, strlen(module.name)), module.base);
		/* While a module loads its symbols change, and a reader may miss some. */
		hash += strstr(line, " Live ") != NULL;
		if (into)
			vec_push(&into->modules, module);
	}
	return hash;
}

const struct kernel_module *kallsyms_module(const struct kallsyms *kallsyms, const char *name)
{
	vec_each(&kallsyms->modules, module)
		if (!strcmp(module->name, name))
			return module;
	return NULL;
}

/* Markers of sections share their address with the first function in them. */
static int name_merit(const struct kernel_symbol *symbol)
{
	const char *name = symbol->name;

	if (strstr(name, "_text_start") || strstr(name, "_text_end") || !strcmp(name, "_text") ||
	    !strcmp(name, "_stext") || !strcmp(name, "init_module") ||
	    !strcmp(name, "cleanup_module"))
		return 0;
	/* A syscall without arguments has one body under three names. */
	return 1 + symbol->is_global + 2 * !strncmp(name, "__x64_", 6);
}

static int symbol_compare(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return name_merit(a) - name_merit(b) ?: COMPARE(b->name, a->name);
}

static u64 hex_take(char **line)
{
	u64 value = 0;

	for (; **line > ' '; ++*line)
		value = value << 4 | (u64)((**line & 15) + (**line >> 6) * 9);
	return value;
}

static void symbols_parse(struct kallsyms *kallsyms)
{
	const struct kernel_module *module = NULL;

	for (char *text = kallsyms->symbol_text, *line; (line = strsep(&text, "\n")) && *line;) {
		struct kernel_symbol symbol = { .address = hex_take(&line) };
		char type = *word_take(&line);

		symbol.name = word_take(&line);
		symbol.is_code = tolower(type) == 't' || tolower(type) == 'w';
		symbol.is_global = type == 'T';
		if (*line) {
			const char *name = word_take(&line);

			if (!module || strcmp(module->name, name) != 0)
				module = kallsyms_module(kallsyms, name);
			if (!module)
				continue;
			symbol.module = module->name;
		}
		vec_push(&kallsyms->symbols, symbol);
	}
}

/* The kernel's own symbols come sorted by address, so most of them need only their aliases put in
 * order. */
static void symbols_sort(struct kallsyms *kallsyms)
{
	struct kernel_symbol *symbols = kallsyms->symbols.items;
	size_t count = kallsyms->symbols.count, sorted = 0;
	u64 lowest_module = UINT64_MAX;

	for (size_t i = 0; i < count; i++)
		if (symbols[i].module || (i && symbols[i].address < symbols[i - 1].address))
			lowest_module = MIN(lowest_module, symbols[i].address);
	for (size_t end; sorted < count && symbols[sorted].address < lowest_module; sorted = end) {
		for (end = sorted + 1;
		     end < count && symbols[end].address == symbols[sorted].address;)
			end++;
		if (end > sorted + 1)
			qsort(symbols + sorted, end - sorted, sizeof(*symbols), symbol_compare);
	}
	if (sorted < count)
		qsort(symbols + sorted, count - sorted, sizeof(*symbols), symbol_compare);
}

/* Some builds give the kernel's variables the type of text, so the address decides. */
static void data_unmark(struct kallsyms *kallsyms)
{
	u64 init_start = kallsyms_address(kallsyms, "_sinittext"),
	    init_end = kallsyms_address(kallsyms, "_einittext");

	vec_each(&kallsyms->symbols, symbol)
		if (!symbol->module && symbol->address > kallsyms->text_end &&
		    (symbol->address < init_start || symbol->address > init_end))
			symbol->is_code = false;
}

struct kallsyms *kallsyms_load(void)
{
	struct kallsyms *kallsyms = xcalloc(1, sizeof(*kallsyms));

	kallsyms->module_text = file_read_string("/proc/modules");
	kallsyms->symbol_text = file_read_string("/proc/kallsyms");
	kallsyms->modules_hash = modules_parse(kallsyms->module_text, kallsyms);
	symbols_parse(kallsyms);
	kallsyms->text_start =
		kallsyms_address(kallsyms, "_text") ?: kallsyms_address(kallsyms, "_stext");
	kallsyms->text_end = kallsyms_address(kallsyms, "_etext");
	if (kallsyms->text_start)
		symbols_sort(kallsyms);
	if (kallsyms->text_end)
		data_unmark(kallsyms);
	return kallsyms;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	vec_release(&kallsyms->symbols);
	vec_release(&kallsyms->modules);
	free(kallsyms->symbol_text);
	free(kallsyms->module_text);
	free(kallsyms);
}

bool kallsyms_is_stale(const struct kallsyms *kallsyms)
{
	AUTO_FREE char *text = file_read_string("/proc/modules");

	return modules_parse(text, NULL) != kallsyms->modules_hash;
}

u64 kallsyms_end(const struct kallsyms *kallsyms, const struct kernel_symbol *symbol)
{
	for (const struct kernel_symbol *next = symbol; next <= &vec_last(&kallsyms->symbols);
	     next++)
		if (next->address > symbol->address)
			return next->address;
	return 0;
}

const struct kernel_symbol *kallsyms_at(const struct kallsyms *kallsyms, u64 address)
{
	size_t low = 0, high = kallsyms->text_start ? kallsyms->symbols.count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (kallsyms->symbols.items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	const struct kernel_symbol *symbol = &kallsyms->symbols.items[low - 1];
	const struct kernel_symbol *next = low < kallsyms->symbols.count ? symbol + 1 : NULL;
	u64 page_end = (symbol->address | ((u64)getpagesize() - 1)) + 1;

	if (address - symbol->address > SYMBOL_MAX_BYTES || !strcmp(symbol->name, "_etext"))
		return NULL;
	/* Anything may be allocated after a module's last function, but not within its page. */
	if (!next || next->module != symbol->module || (symbol->is_code && !next->is_code))
		return address < page_end ? symbol : NULL;
	return symbol;
}

u64 kallsyms_address(const struct kallsyms *kallsyms, const char *name)
{
	vec_each(&kallsyms->symbols, symbol)
		if (!strcmp(symbol->name, name))
			return symbol->address;
	return 0;
}

char *kernel_build_id(const char *module)
{
	AUTO_FREE char *path = module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module)
				      : xstrdup("/sys/kernel/notes");
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER struct buffer file = { 0 };
	struct buffer hex = { 0 };

	if (fd < 0 || !fd_read_all(fd, &file))
		return NULL;
	for (struct cursor notes = cursor_over(file.items, file.count); cursor_left(&notes);) {
		u64 name_bytes = cursor_fixed(&notes, 4), id_bytes = cursor_fixed(&notes, 4);
		u64 type = cursor_fixed(&notes, 4);
		struct cursor name = cursor_take(&notes, (name_bytes + 3) & ~3ULL);
		struct cursor id = cursor_take(&notes, (id_bytes + 3) & ~3ULL);

		if (notes.failed || type != NT_GNU_BUILD_ID || name_bytes != 4 ||
		    memcmp(name.at, "GNU", 4) != 0)
			continue;
		while (id_bytes--)
			buffer_printf(&hex, "%02x", cursor_byte(&id));
		return buffer_string(&hex);
	}
	return NULL;
}

const struct kallsyms *kallsyms_once_get(struct kallsyms_once *once)
{
	pthread_mutex_lock(&once->lock);
	once->loaded = once->loaded ?: kallsyms_load();
	pthread_mutex_unlock(&once->lock);
	return once->loaded;
}
