// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/runtimes/hotspot/vm_structs.h"

#include <stddef.h>

#define ENTRIES_MAX 4096
#define NAME_MAX_BYTES 48
#define OLDEST_VERSION 17

/* A row without a field is the size of its type. */
#define ROW(member, type, field) \
	{ \
		offsetof(struct vm_structs, member), type, field \
	}
static const struct {
	size_t member;
	const char *type, *field;
} rows[] = {
	ROW(major_version_address, "Abstract_VM_Version", "_vm_major_version"),
	ROW(heaps, "CodeCache", "_heaps"),
	ROW(array_length, "GrowableArrayBase", "_len"),
	ROW(array_data, "GrowableArray<int>", "_data"),
	ROW(heap_memory, "CodeHeap", "_memory"),
	ROW(heap_map, "CodeHeap", "_segmap"),
	ROW(heap_shift, "CodeHeap", "_log2_segment_size"),
	ROW(space_low, "VirtualSpace", "_low_boundary"),
	ROW(space_high, "VirtualSpace", "_high_boundary"),
	ROW(block_bytes, "HeapBlock", ""),
	ROW(call_stub_return, "StubRoutines", "_call_stub_return_address"),
	ROW(blob_name, "CodeBlob", "_name"),
	ROW(blob_size, "CodeBlob", "_size"),
	ROW(blob_frame_words, "CodeBlob", "_frame_size"),
	ROW(blob_frame_complete, "CodeBlob", "_frame_complete_offset"),
	ROW(blob_code_begin, "CodeBlob", "_code_begin"),
	ROW(blob_code_offset, "CodeBlob", "_code_offset"),
	ROW(blob_data_offset, "CodeBlob", "_data_offset"),
	ROW(blob_mutable_data, "CodeBlob", "_mutable_data"),
	ROW(blob_relocation_size, "CodeBlob", "_relocation_size"),
	ROW(nmethod_method, "CompiledMethod", "_method"),
	ROW(nmethod_method, "nmethod", "_method"),
	ROW(nmethod_compile_id, "nmethod", "_compile_id"),
	ROW(nmethod_pcs, "nmethod", "_scopes_pcs_offset"),
	ROW(nmethod_dependencies, "nmethod", "_dependencies_offset"),
	ROW(nmethod_scopes_begin, "CompiledMethod", "_scopes_data_begin"),
	ROW(nmethod_scopes, "nmethod", "_scopes_data_offset"),
	ROW(nmethod_metadata, "nmethod", "_metadata_offset"),
	ROW(nmethod_immutable_data, "nmethod", "_immutable_data"),
	ROW(pc_offset, "PcDesc", "_pc_offset"),
	ROW(pc_scope, "PcDesc", "_scope_decode_offset"),
	ROW(pc_bytes, "PcDesc", ""),
	ROW(method_const, "Method", "_constMethod"),
	ROW(const_pool, "ConstMethod", "_constants"),
	ROW(const_name, "ConstMethod", "_name_index"),
	ROW(pool_holder, "ConstantPool", "_pool_holder"),
	ROW(pool_bytes, "ConstantPool", ""),
	ROW(class_name, "Klass", "_name"),
	ROW(symbol_length, "Symbol", "_length"),
	ROW(symbol_body, "Symbol", "_body"),
	ROW(symbol_body, "Symbol", "_body[0]"),
};

static void value_note(struct vm_structs *vm, const char *type, const char *field, u64 value)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (!strcmp(rows[i].type, type) && !strcmp(rows[i].field, field))
			memcpy((char *)vm + rows[i].member, &value, sizeof(value));
}

static bool name_read(const struct memory *memory, u64 pointer, char name[NAME_MAX_BYTES + 1])
{
	const u64 address = memory_word(memory, pointer);

	name[NAME_MAX_BYTES] = 0;
	return address && memory_read(memory, address, name, NAME_MAX_BYTES);
}

bool vm_structs_read(struct vm_structs *vm, const struct memory *memory, const u64 *exports)
{
	u64 told[RUNTIME_EXPORTS_MAX];
	char type[NAME_MAX_BYTES + 1], field[NAME_MAX_BYTES + 1];

	*vm = (struct vm_structs){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(told); i++)
		told[i] = exports[i] ? memory_word(memory, exports[i]) : 0;
	for (u64 i = 0, at = told[VM_FIELDS];
	     i < ENTRIES_MAX && name_read(memory, at + told[VM_FIELD_TYPE], type) &&
	     name_read(memory, at + told[VM_FIELD_NAME], field);
	     i++, at += told[VM_FIELD_STRIDE])
		value_note(vm, type, field,
			   memory_word(memory, at + told[VM_FIELD_ADDRESS])
				   ?: memory_word(memory, at + told[VM_FIELD_OFFSET]));
	for (u64 i = 0, at = told[VM_TYPES];
	     i < ENTRIES_MAX && name_read(memory, at + told[VM_TYPE_NAME], type);
	     i++, at += told[VM_TYPE_STRIDE])
		value_note(vm, type, "", memory_word(memory, at + told[VM_TYPE_SIZE]));
	vm->major_version = memory_number(memory, vm->major_version_address, sizeof(u32));
	return vm->major_version && memory_word(memory, vm->call_stub_return);
}

bool vm_structs_are_known(const struct vm_structs *vm)
{
	return vm->major_version >= OLDEST_VERSION && vm->heaps && vm->array_data && vm->heap_map &&
	       vm->heap_shift && vm->space_high && vm->block_bytes && vm->blob_name &&
	       vm->blob_size && vm->blob_frame_words &&
	       (vm->blob_code_begin || vm->blob_code_offset) && vm->nmethod_method &&
	       vm->nmethod_compile_id && vm->method_const && vm->const_name && vm->pool_holder &&
	       vm->pool_bytes && vm->class_name && vm->symbol_body;
}
