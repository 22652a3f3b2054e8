// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/core_types.h"

#include "base/file.h"
#include "base/map.h"

struct extract {
	const struct btf *kernel;
	struct btf *types;
	uint32_t *ids; /* by the kernel's id, or 0 */
	bool failed;
};

/* Relocations match types by name, less any flavour. This is 0 for one that none can start from. */
static uint64_t name_hash(const struct btf *types, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(types, id);

	if (!type->name_off ||
	    !(btf_is_composite(type) || btf_is_any_enum(type) || btf_is_typedef(type)))
		return 0;
	const char *name = btf__name_by_offset(types, type->name_off);
	const char *flavour = strstr(name + 1, "___");

	return hash_bytes(name, flavour ? (size_t)(flavour - name) : strlen(name)) | 1;
}

/* Adding a type may move the others. */
static struct btf_type *copy_of(const struct extract *extract, uint32_t kernel_id)
{
	return (struct btf_type *)btf__type_by_id(extract->types, extract->ids[kernel_id]);
}

/* Any two pointers are compatible in a relocation, so all point to void here. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the kernel nests its structures
static uint32_t type_copy(struct extract *extract, uint32_t id)
{
	if (!id || extract->ids[id])
		return extract->ids[id];
	const struct btf_type *type = btf__type_by_id(extract->kernel, id);
	int added = btf__add_type(extract->types, extract->kernel, type);
	uint32_t inner;

	extract->failed |= added < 0;
	if (added < 0)
		return 0;
	extract->ids[id] = (uint32_t)added;
	if (btf_is_composite(type)) {
		for (unsigned i = 0; i < btf_vlen(type); i++) {
			inner = type_copy(extract, btf_members(type)[i].type);
			btf_members(copy_of(extract, id))[i].type = inner;
		}
	} else if (btf_is_array(type)) {
		inner = type_copy(extract, btf_array(type)->type);
		btf_array(copy_of(extract, id))->type = inner;
		inner = type_copy(extract, btf_array(type)->index_type);
		btf_array(copy_of(extract, id))->index_type = inner;
	} else if (btf_is_ptr(type)) {
		copy_of(extract, id)->type = 0;
	} else if (btf_is_mod(type) || btf_is_typedef(type)) {
		bool is_function = btf_is_func_proto(btf__type_by_id(extract->kernel, type->type));

		inner = is_function ? 0 : type_copy(extract, type->type);
		copy_of(extract, id)->type = inner;
	}
	return extract->ids[id];
}

static void guard_btf(struct btf **types)
{
	btf__free(*types);
}

bool core_types_write(const struct btf *kernel, const struct btf *ours, int fd)
{
	AUTO(guard_btf) struct btf *types = btf__new_empty();
	AUTO_FREE uint32_t *ids = xcalloc(btf__type_cnt(kernel), sizeof(*ids));
	AUTO(map_release) struct map names = { 0 };
	struct extract extract = { kernel, types, ids, !types };
	uint32_t size_bytes;

	for (uint32_t id = 1; id < btf__type_cnt(ours); id++) {
		uint64_t hash = name_hash(ours, id);

		if (hash && !map_get(&names, hash))
			map_add(&names, hash, &names);
	}
	for (uint32_t id = 1, count = btf__type_cnt(kernel); id < count && !extract.failed; id++) {
		uint64_t hash = name_hash(kernel, id);

		if (hash && map_get(&names, hash))
			type_copy(&extract, id);
	}
	const void *data = extract.failed ? NULL : btf__raw_data(types, &size_bytes);

	return data && fd_write_all(fd, data, size_bytes);
}
