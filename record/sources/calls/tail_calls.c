// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/tail_calls.h"

#include <unistd.h>

#define CHAIN_MAX 3
#define READ_WORDS 8192
#define KERNEL_ADDRESS_MIN (1ULL << 63)
#define DATA_SYMBOL_MAX_BYTES (1U << 16)

// NOLINTNEXTLINE(misc-no-recursion): @jumps bounds it
static bool chain_find(const struct catalog *catalog, const struct kernel_symbol *from,
		       const struct kernel_symbol *to, unsigned jumps, struct symbol_list *out)
{
	AUTO_VEC struct symbol_list targets = { 0 };

	catalog_callees(catalog, from, BRANCH_JUMP, &targets);
	vec_each(&targets, target) {
		if ((*target)->address == to->address)
			return true;
		if (jumps == 1 || strstr((*target)->name, "_thunk"))
			continue;
		vec_push(out, *target);
		if (chain_find(catalog, *target, to, jumps - 1, out))
			return true;
		out->count--;
	}
	return false;
}

void tail_calls_between(const struct tail_calls *tail_calls, const struct kernel_symbol *from,
			const struct kernel_symbol *to, struct symbol_list *out)
{
	for (unsigned jumps = 1; jumps <= CHAIN_MAX; jumps++)
		if (chain_find(tail_calls->catalog, from, to, jumps, out))
			return;
}

static void function_index(struct tail_calls *tail_calls, const struct kernel_symbol *function)
{
	AUTO_VEC struct symbol_list targets = { 0 };

	map_add(&tail_calls->pointed_to, function->address, (void *)function);
	catalog_callees(tail_calls->catalog, function, BRANCH_JUMP, &targets);
	vec_each(&targets, target) {
		struct symbol_list *jumpers = map_get(&tail_calls->jumpers, (*target)->address);

		if (!jumpers) {
			jumpers = xcalloc(1, sizeof(*jumpers));
			map_add(&tail_calls->jumpers, (*target)->address, jumpers);
		}
		if (!jumpers->count || vec_last(jumpers) != function)
			vec_push(jumpers, function);
	}
}

/* Indexes the functions from @code_start to @code_end that words from @at up to @end point to. */
static void data_index(struct tail_calls *tail_calls, u64 at, u64 end, u64 code_start, u64 code_end)
{
	const struct catalog *catalog = tail_calls->catalog;
	AUTO_FREE u64 *words = xmalloc(READ_WORDS * sizeof(u64));

	for (at &= ~(sizeof(u64) - 1); at < end; at += READ_WORDS * sizeof(u64)) {
		size_t count = kernel_text_read(&catalog->text, at, words,
						MIN(end - at, READ_WORDS * sizeof(u64))) /
			       sizeof(u64);

		for (size_t i = 0; i < count; i++) {
			const struct kernel_symbol *function =
				words[i] >= code_start && words[i] < code_end &&
						!map_get(&tail_calls->pointed_to, words[i])
					? catalog_entered(catalog, words[i])
					: NULL;

			if (function && function->address == words[i])
				function_index(tail_calls, function);
		}
	}
}

/* From Linux 6.4 a module's data is allocated apart from its code, and only its symbols tell where.
 */
static void module_data_index(struct tail_calls *tail_calls)
{
	const u64 page_mask = (u64)getpagesize() - 1;
	u64 from = 0, to = 0;

	vec_each(&tail_calls->catalog->kallsyms->symbols, symbol) {
		if (!symbol->module || symbol->is_code)
			continue;
		if (symbol->address > to + DATA_SYMBOL_MAX_BYTES) {
			data_index(tail_calls, from, to, KERNEL_ADDRESS_MIN, UINT64_MAX);
			from = symbol->address;
		}
		to = (symbol->address | page_mask) + 1;
	}
	data_index(tail_calls, from, to, KERNEL_ADDRESS_MIN, UINT64_MAX);
}

/* The kernel's data lies between its code and the code that only ran at boot. */
void tail_calls_index(struct tail_calls *tail_calls)
{
	const struct kallsyms *kallsyms = tail_calls->catalog->kallsyms;

	tail_calls->indexed = true;
	data_index(tail_calls, kallsyms->text_end, kallsyms_address(kallsyms, "_sinittext"),
		   kallsyms->text_start, kallsyms->text_end);
	vec_each(&kallsyms->modules, module) {
		u64 end = module->base + module->size_bytes;

		data_index(tail_calls, module->base, end, module->base, end);
	}
	module_data_index(tail_calls);
}

const struct symbol_list *tail_calls_into(struct tail_calls *tail_calls,
					  const struct kernel_symbol *function, bool *straight)
{
	if (!tail_calls->indexed)
		tail_calls_index(tail_calls);
	*straight = map_get(&tail_calls->pointed_to, function->address) != NULL;
	return map_get(&tail_calls->jumpers, function->address);
}

void tail_calls_release(struct tail_calls *tail_calls)
{
	map_each(&tail_calls->jumpers, slot)
		vec_release((struct symbol_list *)slot->value);
	map_release_values(&tail_calls->jumpers);
	map_release(&tail_calls->pointed_to);
}
