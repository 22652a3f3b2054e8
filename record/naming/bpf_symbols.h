// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the machine's BPF programs lie. Unlike /proc/kallsyms, this knows their sizes. */
#pragma once

#include "base/vec.h"
#include "model/event.h"

struct bpf_symbol {
	u64 address, size_bytes;
	u32 program_id;
	bool ours;
	char *name; /* as in /proc/kallsyms: bpf_prog_TAG_NAME */
};

/* All zeros to start with. */
struct bpf_symbols {
	VEC(struct bpf_symbol) symbols;
	u32 last_id;
};

/* Learns of the programs loaded since the last call. True if one took the place of another. */
bool bpf_symbols_update(struct bpf_symbols *symbols);

const struct bpf_symbol *bpf_symbols_at(struct bpf_symbols *symbols, u64 address);
void bpf_symbols_release(struct bpf_symbols *symbols);
