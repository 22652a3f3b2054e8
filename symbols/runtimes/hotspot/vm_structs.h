// SPDX-License-Identifier: GPL-2.0-or-later
/* The offsets and addresses that HotSpot exports about itself, for its own debuggers. */
#pragma once

#include "symbols/runtimes/runtime.h"

/* EXPORT(name, symbol) */
#define VM_EXPORTS(EXPORT) \
	EXPORT(FIELDS, "gHotSpotVMStructs") \
	EXPORT(FIELD_STRIDE, "gHotSpotVMStructEntryArrayStride") \
	EXPORT(FIELD_TYPE, "gHotSpotVMStructEntryTypeNameOffset") \
	EXPORT(FIELD_NAME, "gHotSpotVMStructEntryFieldNameOffset") \
	EXPORT(FIELD_OFFSET, "gHotSpotVMStructEntryOffsetOffset") \
	EXPORT(FIELD_ADDRESS, "gHotSpotVMStructEntryAddressOffset") \
	EXPORT(TYPES, "gHotSpotVMTypes") \
	EXPORT(TYPE_STRIDE, "gHotSpotVMTypeEntryArrayStride") \
	EXPORT(TYPE_NAME, "gHotSpotVMTypeEntryTypeNameOffset") \
	EXPORT(TYPE_SIZE, "gHotSpotVMTypeEntrySizeOffset")

#define VM_EXPORT_ENUMERATOR(name, symbol) VM_##name,
enum {
	VM_EXPORTS(VM_EXPORT_ENUMERATOR)
};

/* Each is a field's offset, a static field's address, or a type's size. Some are 0 in some
 * versions. */
struct vm_structs {
	u64 major_version_address, major_version;
	u64 heaps, array_length, array_data, heap_memory, heap_map, heap_shift, space_low,
		space_high, block_bytes;
	u64 call_stub_return;
	u64 blob_name, blob_size, blob_frame_words, blob_frame_complete, blob_code_begin,
		blob_code_offset, blob_data_offset, blob_mutable_data, blob_relocation_size;
	u64 nmethod_method, nmethod_compile_id, nmethod_pcs, nmethod_dependencies,
		nmethod_scopes_begin, nmethod_scopes, nmethod_metadata, nmethod_immutable_data;
	u64 pc_offset, pc_scope, pc_bytes;
	u64 method_const, const_pool, const_name, pool_holder, pool_bytes, class_name,
		symbol_length, symbol_body;
};

/* Fails while the library has not yet filled its tables in. */
bool vm_structs_read(struct vm_structs *vm, const struct memory *memory, const u64 *exports);

/* Whether they have all that its version needs. */
bool vm_structs_are_known(const struct vm_structs *vm);
