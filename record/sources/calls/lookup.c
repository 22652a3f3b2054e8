// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/lookup.h"

#include <bpf/btf.h>

#include "base/file.h"

/* As in kernel/trace/fprobe.c and linux/hash.h. */
#define LIST_BITS 8
#define GOLDEN_RATIO 0x61c8864680b583ebULL
/* A probe lies behind the instructions that mark a function as a target of indirect calls. */
#define INSTRUCTION_BYTES 4
#define PROLOGUE_MAX_BYTES 8

bool lookup_is_slow(const struct btf *kernel_types)
{
	const int id = btf__find_by_name_kind(kernel_types, "fprobe_hlist_node", BTF_KIND_STRUCT);
	const struct btf_type *node = id > 0 ? btf__type_by_id(kernel_types, (u32)id) : NULL;

	return node && btf_vlen(node) &&
	       (int)btf_members(node)->type ==
		       btf__find_by_name_kind(kernel_types, "hlist_node", BTF_KIND_STRUCT);
}

void lookup_favour(struct probe_list *all, const struct probe_list *likely)
{
	AUTO(map_release) struct map wanted = { 0 };
	AUTO_VEC struct probe_list last = { 0 };
	size_t count = 0;

	vec_each(likely, probe)
		map_add(&wanted, (*probe)->id, *probe);
	vec_each(all, probe)
		if (map_get(&wanted, (*probe)->id))
			vec_push(&last, *probe);
		else
			all->items[count++] = *probe;
	vec_each(&last, probe)
		all->items[count++] = *probe;
}

static u64 site_of(const struct map *sites, u64 function)
{
	for (u64 at = function; at <= function + PROLOGUE_MAX_BYTES; at += INSTRUCTION_BYTES)
		if (map_get(sites, at))
			return at;
	return function;
}

u32 lookup_steps_count(const struct probe_list *all)
{
	AUTO_FREE char *listing =
		file_read_string("/sys/kernel/tracing/available_filter_functions_addrs");
	AUTO(map_release) struct map sites = { 0 };
	u32 lengths[1 << LIST_BITS] = { 0 };
	u64 sum = 0;

	for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
		const u64 address = strtoull(line, NULL, 16);

		if (address)
			map_add(&sites, address, line);
	}
	if (!sites.count || !all->count)
		return 0;
	for (size_t i = all->count; i--;) {
		const u64 site = site_of(&sites, all->items[i]->symbol->address);

		all->items[i]->lookup_steps = lengths[site * GOLDEN_RATIO >> (64 - LIST_BITS)]++;
		sum += all->items[i]->lookup_steps;
	}
	return (u32)(sum / all->count);
}
