// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/calls/signatures.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

struct type_index {
	char *module; /* NULL for the kernel */
	struct btf *types; /* NULL for a module that has none */
	int fd;
	struct map functions; /* of struct function, by the hash of the name */
	VEC(struct function) storage;
};

struct function {
	const char *name;
	u32 id;
};

static int module_types_open(const char *module, u32 *id)
{
	for (*id = 0; !bpf_btf_get_next_id(*id, id);) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (uintptr_t)name, .name_len = sizeof(name) };
		AUTO_CLOSE int fd = bpf_btf_get_fd_by_id(*id);
		u32 size_bytes = sizeof(info);

		if (fd >= 0 && !bpf_obj_get_info_by_fd(fd, &info, &size_bytes) && info.kernel_btf &&
		    !strcmp(name, module))
			return TAKE_FD(fd);
	}
	return 0;
}

static struct type_index *index_new(struct btf *kernel, const char *module)
{
	struct type_index *index = xcalloc(1, sizeof(*index));
	u32 object_id;

	index->types = kernel;
	if (module) {
		index->module = xstrdup(module);
		index->fd = module_types_open(module, &object_id);
		index->types =
			index->fd ? btf__load_from_kernel_by_id_split(object_id, kernel) : NULL;
	}
	for (u32 id = module ? btf__type_cnt(kernel) : 1;
	     index->types && id < btf__type_cnt(index->types); id++) {
		const struct btf_type *type = btf__type_by_id(index->types, id);

		if (btf_is_func(type))
			vec_push(&index->storage,
				 (struct function){
					 btf__name_by_offset(index->types, type->name_off), id });
	}
	map_reserve(&index->functions, index->storage.count);
	vec_each(&index->storage, function)
		map_add(&index->functions, hash_bytes(function->name, strlen(function->name)),
			function);
	return index;
}

static const struct type_index *index_of(struct signatures *signatures, const char *module)
{
	vec_each(&signatures->indexes, index)
		if (!strcmp((*index)->module ?: "", module ?: ""))
			return *index;
	vec_push(&signatures->indexes, index_new(signatures->kernel, module));
	return vec_last(&signatures->indexes);
}

static bool is_called(const void *function, const void *name)
{
	return !strcmp(((const struct function *)function)->name, name);
}

static void result_describe(const struct btf *types, u32 id, struct signature *signature)
{
	int resolved = id ? btf__resolve_type(types, id) : 0;
	const struct btf_type *type = resolved > 0 ? btf__type_by_id(types, (u32)resolved) : NULL;

	if (!type) {
		signature->returns = RETURN_VOID;
	} else if (btf_is_ptr(type)) {
		signature->returns = RETURN_POINTER;
	} else if (btf_is_int(type) && btf_int_encoding(type) & BTF_INT_BOOL) {
		signature->returns = RETURN_BOOL;
	} else if (btf_is_int(type) || btf_is_any_enum(type)) {
		bool is_signed = btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED
						  : btf_kflag(type);

		signature->returns = is_signed ? RETURN_SIGNED : RETURN_UNSIGNED;
	}
	if (type && !btf_is_ptr(type) && type->size && type->size < sizeof(u64))
		signature->result_bytes = type->size;
}

struct signature signatures_find(struct signatures *signatures, const char *name,
				 const char *module)
{
	const struct type_index *index = index_of(signatures, module);
	const struct function *function =
		map_find(&index->functions, hash_bytes(name, strlen(name)), is_called, name);
	struct signature signature = { .result_bytes = sizeof(u64) };

	if (!function)
		return signature;
	const struct btf_type *prototype =
		btf__type_by_id(index->types, btf__type_by_id(index->types, function->id)->type);

	signature.type_id = function->id;
	signature.types = index->types;
	signature.module_fd = index->fd;
	signature.variadic =
		btf_vlen(prototype) && !btf_params(prototype)[btf_vlen(prototype) - 1].type;
	result_describe(index->types, prototype->type, &signature);
	return signature;
}

void signatures_release(struct signatures *signatures)
{
	vec_each(&signatures->indexes, slot) {
		struct type_index *index = *slot;

		if (index->module)
			btf__free(index->types);
		if (index->fd)
			close(index->fd);
		map_release(&index->functions);
		vec_release(&index->storage);
		free(index->module);
		free(index);
	}
	vec_release(&signatures->indexes);
}
