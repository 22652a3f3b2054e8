// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/catalog.h"

#include "base/file.h"
#include "record/sources/calls/deny.h"
#include "symbols/function_pattern.h"

#ifdef __aarch64__
#define SYSCALL_PREFIX "__arm64_sys_"
#else
#define SYSCALL_PREFIX "__x64_sys_"
#endif
#define LANDING_PAD_BYTES 4
#define SYMBOL_MAX_BYTES 512

void catalog_init(struct catalog *catalog, const struct kallsyms *kallsyms,
		  struct btf *kernel_types)
{
	*catalog =
		(struct catalog){ .kallsyms = kallsyms, .signatures = { .kernel = kernel_types } };
	kernel_text_init(&catalog->text);
}

void catalog_release(struct catalog *catalog)
{
	if (!catalog->kallsyms)
		return;
	kernel_text_release(&catalog->text);
	signatures_release(&catalog->signatures);
	map_release(&catalog->by_name);
	map_release(&catalog->traceable);
	free(catalog->traceable_text);
}

static u64 listing_key(const char *name, size_t length, const char *module, size_t module_length)
{
	return hash_mix(hash_bytes(name, length), hash_bytes(module, module_length));
}

void catalog_read_traceable(struct catalog *catalog)
{
	char *text =
		file_read_string("/sys/kernel/tracing/available_filter_functions")
			?: file_read_string("/sys/kernel/debug/tracing/available_filter_functions");

	catalog->traceable_text = text;
	for (char *line; (line = strsep(&text, "\n"));) {
		size_t length = strcspn(line, " ");
		const char *module = line + length + strspn(line + length, " [");

		if (length)
			map_add(&catalog->traceable,
				listing_key(line, length, module, strcspn(module, "]")), line);
	}
}

bool symbol_is_function(const struct kernel_symbol *symbol)
{
	const char *name = symbol->name;

	return symbol->is_code && *name != '.' && *name != '$' && strncmp(name, "__pfx_", 6) != 0 &&
	       strncmp(name, "__cfi_", 6) != 0 && !strstr(name, ".cold");
}

/* The symbols that share an address lie side by side. Where addresses are hidden, none is known to.
 */
static const struct kernel_symbol *alias_next(const struct catalog *catalog,
					      const struct kernel_symbol *symbol,
					      const struct kernel_symbol *alias)
{
	if (alias)
		return symbol->address && alias < &vec_last(&catalog->kallsyms->symbols) &&
				       alias[1].address == symbol->address
			       ? alias + 1
			       : NULL;
	for (alias = symbol; symbol->address && alias > catalog->kallsyms->symbols.items &&
			     alias[-1].address == symbol->address;)
		alias--;
	return alias;
}

#define EACH_ALIAS(catalog, symbol, alias) \
	for (const struct kernel_symbol *alias = NULL; \
	     (alias = alias_next(catalog, symbol, alias));)

struct name_search {
	const char *pattern;
	struct symbol_list *out;
};

/* Never claims a match, so that the map shows it every entry of the key. */
static bool name_collect(const void *symbol, const void *wanted)
{
	const struct name_search *search = wanted;

	if (function_name_matches(search->pattern, ((const struct kernel_symbol *)symbol)->name,
				  true))
		vec_push(search->out, symbol);
	return false;
}

static int position_compare(const void *a, const void *b)
{
	return COMPARE(*(const struct kernel_symbol *const *)a,
		       *(const struct kernel_symbol *const *)b);
}

static void names_find(struct catalog *catalog, const char *name, struct symbol_list *out)
{
	if (!catalog->by_name.count)
		vec_each(&catalog->kallsyms->symbols, symbol)
			if (symbol_is_function(symbol))
				map_add(&catalog->by_name,
					hash_bytes(symbol->name, plain_length(symbol->name)),
					symbol);
	map_find(&catalog->by_name, hash_bytes(name, plain_length(name)), name_collect,
		 &(struct name_search){ name, out });
	vec_sort(out, position_compare);
}

void catalog_match(struct catalog *catalog, const char *pattern, struct symbol_list *out)
{
	AUTO_VEC struct symbol_list found = { 0 };

	if (!pattern_is_glob(pattern))
		names_find(catalog, pattern, &found);
	else
		vec_each(&catalog->kallsyms->symbols, symbol)
			if (function_name_matches(pattern, symbol->name, true) &&
			    symbol_is_function(symbol))
				vec_push(&found, symbol);
	vec_each(&found, symbol)
		if (symbol == &vec_last(&found) || !(*symbol)->address ||
		    symbol[1]->address != (*symbol)->address)
			vec_push(out, *symbol);
}

static bool is_traceable(const struct catalog *catalog, const struct kernel_symbol *symbol)
{
	const char *module = symbol->module ?: "";
	bool listed = !catalog->traceable.count;

	EACH_ALIAS(catalog, symbol, alias)
	listed = listed ||
		 map_get(&catalog->traceable,
			 listing_key(alias->name, strlen(alias->name), module, strlen(module)));
	/* The list has names only, and one of two functions that share a name may be notrace. */
	return listed && (!kernel_text_readable(&catalog->text) || !symbol->address ||
			  kernel_text_has_probe_site(&catalog->text, symbol->address));
}

const char *catalog_refusal(const struct catalog *catalog, const struct kernel_symbol *symbol)
{
	const struct kallsyms *kallsyms = catalog->kallsyms;

	if (!symbol->module && kallsyms->text_end && symbol->address >= kallsyms->text_end)
		return "only run at boot";
	EACH_ALIAS(catalog, symbol, alias)
	{
		const char *reason = deny_reason(alias->name);

		if (reason)
			return reason;
	}
	return is_traceable(catalog, symbol) ? NULL
					     : "notrace: the kernel has no place for a probe in it";
}

static bool name_is_unique(struct catalog *catalog, const struct kernel_symbol *symbol)
{
	AUTO_VEC struct symbol_list same = { 0 };

	names_find(catalog, symbol->name, &same);
	vec_each(&same, other)
		if (*other != symbol && !strcmp((*other)->name, symbol->name))
			return false;
	return true;
}

struct signature catalog_signature(struct catalog *catalog, const struct kernel_symbol *symbol,
				   bool for_fentry)
{
	struct signature signature = { .result_bytes = sizeof(u64) };

	EACH_ALIAS(catalog, symbol, alias)
	{
		AUTO_FREE char *plain = xstrndup(alias->name, plain_length(alias->name));
		struct signature found =
			signatures_find(&catalog->signatures, plain, alias->module);
		const char *suffix = alias->name + strlen(plain);

		if (!found.type_id)
			continue;
		signature = found;
		/* The compiler may have dropped a clone's result, and the kernel finds a function
		 * by name. */
		if (*suffix && signature.returns != RETURN_VOID &&
		    (strstr(suffix, ".isra") || strstr(suffix, ".part")))
			signature = (struct signature){ .result_bytes = sizeof(u64) };
		if (for_fentry && !*suffix && name_is_unique(catalog, alias))
			break;
		signature.type_id = 0;
	}
	return signature;
}

const struct kernel_symbol *catalog_entered(const struct catalog *catalog, u64 address)
{
	const struct kernel_symbol *symbol = kallsyms_at(catalog->kallsyms, address);

	return symbol && symbol_is_function(symbol) &&
			       (address == symbol->address ||
				address == symbol->address + LANDING_PAD_BYTES)
		       ? symbol
		       : NULL;
}

void catalog_callees(const struct catalog *catalog, const struct kernel_symbol *symbol,
		     u32 branches, struct symbol_list *out)
{
	AUTO_VEC struct numbers targets = { 0 };

	kernel_text_targets(&catalog->text, symbol->address,
			    kallsyms_end(catalog->kallsyms, symbol), branches, &targets);
	vec_each(&targets, target) {
		const struct kernel_symbol *callee = catalog_entered(catalog, *target);

		if (callee)
			vec_push(out, callee);
	}
}

char *pattern_expand(const char *pattern)
{
	return strncmp(pattern, "sys:", 4) ? xstrdup(pattern)
					   : xasprintf(SYSCALL_PREFIX "%s", pattern + 4);
}
