// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/runtimes/hotspot/code_cache.h"

#include "base/cursor.h"

#define FREE_SEGMENT 0xff
#define HOPS_MAX 4096
#define INLINE_MAX_DEPTH 64
#define SYMBOL_MAX_BYTES 1024
#define SCOPE_HEAD_BYTES 10
#define UNSIGNED5_LAST_BELOW 192
#define UNSIGNED5_WITHOUT_ZERO_FROM 20

static u64 word_at(const struct code_cache *cache, u64 address)
{
	return memory_word(cache->memory, address);
}

static u64 int_at(const struct code_cache *cache, u64 address)
{
	return memory_number(cache->memory, address, sizeof(u32));
}

static u64 short_at(const struct code_cache *cache, u64 address)
{
	return memory_number(cache->memory, address, sizeof(u16));
}

static void heaps_read(struct code_cache *cache)
{
	const struct vm_structs *vm = &cache->vm;
	const u64 array = word_at(cache, vm->heaps),
		  count = int_at(cache, array + vm->array_length);

	for (u64 i = 0; i < MIN(count, CODE_HEAPS_MAX); i++) {
		const u64 heap =
			word_at(cache, word_at(cache, array + vm->array_data) + i * sizeof(u64));

		cache->heaps[i].low = word_at(cache, heap + vm->heap_memory + vm->space_low);
		cache->heaps[i].high = word_at(cache, heap + vm->heap_memory + vm->space_high);
		cache->heaps[i].map = word_at(cache, heap + vm->heap_map + vm->space_low);
		cache->heaps[i].shift = int_at(cache, heap + vm->heap_shift) & 31;
	}
}

/* A heap's map has a byte for each segment, which says how far to go back towards its block's
 * start. */
static u64 blob_locate(const struct code_cache *cache, u64 address)
{
	for (size_t i = 0; i < CODE_HEAPS_MAX; i++) {
		if (address < cache->heaps[i].low || address >= cache->heaps[i].high)
			continue;

		u64 segment = (address - cache->heaps[i].low) >> cache->heaps[i].shift;

		for (unsigned hops = 0; hops < HOPS_MAX; hops++) {
			u8 back;

			if (!memory_read(cache->memory, cache->heaps[i].map + segment, &back, 1) ||
			    back == FREE_SEGMENT || back > segment)
				break;
			if (!back)
				return cache->heaps[i].low + (segment << cache->heaps[i].shift) +
				       cache->vm.block_bytes;
			segment -= back;
		}
	}
	return 0;
}

bool code_cache_find(struct code_cache *cache, u64 address, struct blob *blob)
{
	const struct vm_structs *vm = &cache->vm;

	if (!cache->heaps->high)
		heaps_read(cache);

	const u64 at = blob_locate(cache, address);

	*blob = (struct blob){ at };
	if (!at || address - at >= int_at(cache, at + vm->blob_size) ||
	    !memory_read(cache->memory, word_at(cache, at + vm->blob_name), blob->name,
			 BLOB_NAME_MAX_BYTES))
		return false;
	blob->code_address = vm->blob_code_begin ? word_at(cache, at + vm->blob_code_begin)
						 : at + int_at(cache, at + vm->blob_code_offset);
	blob->frame_bytes =
		(u64)MAX((s32)int_at(cache, at + vm->blob_frame_words), 0) * sizeof(u64);
	blob->frame_complete_offset =
		(u64)MAX((s16)short_at(cache, at + vm->blob_frame_complete), 0);
	if (!strcmp(blob->name, "nmethod") || !strcmp(blob->name, "native nmethod")) {
		blob->method = word_at(cache, at + vm->nmethod_method);
		blob->compile_id = int_at(cache, at + vm->nmethod_compile_id);
	}
	return address >= blob->code_address;
}

/* Where a compiled method's tables are. From 23 the constant ones lie outside it, and from 25 the
 * rest too. */
struct tables {
	u64 pcs, pcs_end, scopes, metadata;
};

static struct tables tables_of(const struct code_cache *cache, u64 nmethod)
{
	const struct vm_structs *vm = &cache->vm;

	if (!vm->nmethod_immutable_data)
		return (struct tables){ nmethod + int_at(cache, nmethod + vm->nmethod_pcs),
					nmethod + int_at(cache, nmethod + vm->nmethod_dependencies),
					word_at(cache, nmethod + vm->nmethod_scopes_begin),
					nmethod + int_at(cache, nmethod + vm->nmethod_metadata) };

	const u64 data = word_at(cache, nmethod + vm->nmethod_immutable_data),
		  scopes = data + int_at(cache, nmethod + vm->nmethod_scopes);

	return (struct tables){ data + int_at(cache, nmethod + vm->nmethod_pcs), scopes, scopes,
				vm->blob_mutable_data
					? word_at(cache, nmethod + vm->blob_mutable_data) +
						  int_at(cache, nmethod + vm->blob_relocation_size)
					: nmethod + int_at(cache, nmethod + vm->blob_data_offset) +
						  short_at(cache, nmethod + vm->nmethod_metadata) };
}

static u32 unsigned5_read(const struct vm_structs *vm, struct cursor *at)
{
	u32 sum = 0;

	for (unsigned i = 0, byte = UNSIGNED5_LAST_BELOW; i < 5 && byte >= UNSIGNED5_LAST_BELOW;
	     i++) {
		byte = cursor_byte(at);
		sum += (byte - (vm->major_version >= UNSIGNED5_WITHOUT_ZERO_FROM)) << 6 * i;
	}
	return sum;
}

/* A scope starts with the offset of its caller's, and the number of its method. */
static void scopes_read(const struct code_cache *cache, const struct tables *tables, u64 scope,
			struct numbers *methods)
{
	u8 head[SCOPE_HEAD_BYTES];

	while (scope && methods->count < INLINE_MAX_DEPTH &&
	       memory_read(cache->memory, tables->scopes + scope, head, sizeof(head))) {
		struct cursor at = cursor_over(head, sizeof(head));

		scope = unsigned5_read(&cache->vm, &at);
		vec_push(methods,
			 word_at(cache, tables->metadata + ((u64)unsigned5_read(&cache->vm, &at) -
							    1) * sizeof(u64)));
	}
}

bool code_cache_methods(const struct code_cache *cache, const struct blob *blob, u64 address,
			struct numbers *methods)
{
	const struct vm_structs *vm = &cache->vm;
	const struct tables tables = tables_of(cache, blob->address);
	const u64 count = vm->pc_bytes && tables.pcs < tables.pcs_end
				  ? (tables.pcs_end - tables.pcs) / vm->pc_bytes
				  : 0;
	const s64 offset = (s64)(address - blob->code_address);
	u64 low = 0;

	for (u64 high = count; low < high;) {
		const u64 middle = low + (high - low) / 2;

		if ((s32)int_at(cache, tables.pcs + middle * vm->pc_bytes + vm->pc_offset) < offset)
			low = middle + 1;
		else
			high = middle;
	}

	const u64 place = tables.pcs + low * vm->pc_bytes;

	if (low < count)
		scopes_read(cache, &tables, int_at(cache, place + vm->pc_scope), methods);
	/* Scopes that do not end in the method itself were misread. */
	if (!methods->count || vec_last(methods) != blob->method) {
		methods->count = 0;
		vec_push(methods, blob->method);
	}
	return low < count && (s32)int_at(cache, place + vm->pc_offset) == offset;
}

static bool symbol_read(const struct code_cache *cache, u64 symbol, char text[SYMBOL_MAX_BYTES + 1])
{
	const u64 length = short_at(cache, symbol + cache->vm.symbol_length);

	if (!length || length > SYMBOL_MAX_BYTES ||
	    !memory_read(cache->memory, symbol + cache->vm.symbol_body, text, length))
		return false;
	text[length] = 0;
	for (u64 i = 0; i < length; i++) {
		if ((u8)text[i] < ' ')
			return false;
		if (text[i] == '/')
			text[i] = '.';
	}
	return true;
}

char *method_name(const struct code_cache *cache, u64 method)
{
	const struct vm_structs *vm = &cache->vm;
	const u64 constant = word_at(cache, method + vm->method_const),
		  pool = word_at(cache, constant + vm->const_pool);
	char class[SYMBOL_MAX_BYTES + 1], name[SYMBOL_MAX_BYTES + 1];

	if (!symbol_read(cache,
			 word_at(cache, word_at(cache, pool + vm->pool_holder) + vm->class_name),
			 class) ||
	    !symbol_read(cache,
			 word_at(cache,
				 pool + vm->pool_bytes +
					 short_at(cache, constant + vm->const_name) * sizeof(u64)),
			 name))
		return NULL;
	/* A hidden class, such as a lambda's, has its address after a plus sign. */
	return xasprintf("%.*s.%s", (int)strcspn(class, "+"), class, name);
}
