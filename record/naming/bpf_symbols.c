// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/bpf_symbols.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "base/buffer.h"

#define PROGRAM_MAX_FUNCTIONS 256

static void symbol_remove(struct bpf_symbols *symbols, struct bpf_symbol *symbol)
{
	free(symbol->name);
	*symbol = symbols->symbols.items[--symbols->symbols.count];
}

static bool symbol_add(struct bpf_symbols *symbols, struct bpf_symbol symbol)
{
	size_t before = symbols->symbols.count;

	for (size_t i = before; i--;) {
		struct bpf_symbol *old = &symbols->symbols.items[i];

		if (old->address < symbol.address + symbol.size_bytes &&
		    symbol.address < old->address + old->size_bytes)
			symbol_remove(symbols, old);
	}
	vec_push(&symbols->symbols, symbol);
	return symbols->symbols.count <= before;
}

static char *name_make(const u8 *tag, const char *name)
{
	struct buffer text = { 0 };

	buffer_add_string(&text, "bpf_prog_");
	for (size_t i = 0; i < BPF_TAG_SIZE; i++)
		buffer_printf(&text, "%02x", tag[i]);
	buffer_printf(&text, "%s%s", *name ? "_" : "", name);
	return buffer_string(&text);
}

static bool program_add(struct bpf_symbols *symbols, u32 id)
{
	u64 addresses[PROGRAM_MAX_FUNCTIONS] = { 0 };
	u32 sizes[PROGRAM_MAX_FUNCTIONS] = { 0 };
	u8 tags[PROGRAM_MAX_FUNCTIONS][BPF_TAG_SIZE] = { 0 };
	struct bpf_func_info functions[PROGRAM_MAX_FUNCTIONS] = { 0 };
	struct bpf_prog_info info = {
		.nr_jited_ksyms = PROGRAM_MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)addresses,
		.nr_jited_func_lens = PROGRAM_MAX_FUNCTIONS,
		.jited_func_lens = (uintptr_t)sizes,
		.nr_prog_tags = PROGRAM_MAX_FUNCTIONS,
		.prog_tags = (uintptr_t)tags,
		.nr_func_info = PROGRAM_MAX_FUNCTIONS,
		.func_info_rec_size = sizeof(*functions),
		.func_info = (uintptr_t)functions,
	};
	AUTO_CLOSE int fd = bpf_prog_get_fd_by_id(id);
	u32 size_bytes = sizeof(info);
	bool replaced = false;

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size_bytes))
		return false;
	bool ours = !strncmp(info.name, "krec_", 5);
	struct btf *types = info.btf_id && !ours ? btf__load_from_kernel_by_id(info.btf_id) : NULL;

	for (u32 i = 0; i < MIN(info.nr_jited_ksyms, PROGRAM_MAX_FUNCTIONS) && addresses[i]; i++) {
		const struct btf_type *type = types && i < info.nr_func_info
						      ? btf__type_by_id(types, functions[i].type_id)
						      : NULL;
		const char *name = type ? btf__name_by_offset(types, type->name_off) : info.name;

		replaced |=
			symbol_add(symbols, (struct bpf_symbol){ addresses[i], sizes[i], id, ours,
								 name_make(tags[i], name) });
	}
	btf__free(types);
	return replaced;
}

bool bpf_symbols_update(struct bpf_symbols *symbols)
{
	bool replaced = false;

	for (u32 id; !bpf_prog_get_next_id(symbols->last_id, &id); symbols->last_id = id)
		replaced |= program_add(symbols, id);
	return replaced;
}

const struct bpf_symbol *bpf_symbols_at(struct bpf_symbols *symbols, u64 address)
{
	vec_each(&symbols->symbols, symbol) {
		if (address - symbol->address >= symbol->size_bytes)
			continue;
		/* The memory of a program that is gone may hold a trampoline by now. */
		AUTO_CLOSE int fd = bpf_prog_get_fd_by_id(symbol->program_id);

		if (fd >= 0)
			return symbol;
		symbol_remove(symbols, symbol);
		break;
	}
	return NULL;
}

void bpf_symbols_release(struct bpf_symbols *symbols)
{
	vec_each(&symbols->symbols, symbol)
		free(symbol->name);
	vec_release(&symbols->symbols);
}
