// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads HotSpot's code cache: the blob at an address, and the methods that were compiled into it.
 */
#pragma once

#include "symbols/runtimes/hotspot/vm_structs.h"

#define CODE_HEAPS_MAX 4
#define BLOB_NAME_MAX_BYTES 47

/* Set the first two members. */
struct code_cache {
	const struct memory *memory;
	struct vm_structs vm;
	struct {
		u64 low, high, map, shift;
	} heaps[CODE_HEAPS_MAX];
};

struct blob {
	u64 address, code_address;
	u64 frame_bytes;
	u64 frame_complete_offset; /* from its code's start */
	u64 method, compile_id; /* of a compiled method; or 0 */
	char name[BLOB_NAME_MAX_BYTES + 1];
};

bool code_cache_find(struct code_cache *cache, u64 address, struct blob *blob);

/*
 * Appends the methods at @address in a compiled one, the innermost inlined one first. Between two
 * places that the compiler described, they are those of the later. Returns whether it is such a
 * place.
 */
bool code_cache_methods(const struct code_cache *cache, const struct blob *blob, u64 address,
			struct numbers *methods);

/* "java.util.HashMap.get", for the caller to free; or NULL if that is no method. */
char *method_name(const struct code_cache *cache, u64 method);
