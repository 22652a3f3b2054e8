// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/kernel_enums.h"

#include <string.h>

const char *kernel_enum_name(const struct btf *types, const char *type, long long value)
{
	const int id = btf__find_by_name_kind(types, type, BTF_KIND_ENUM);
	const struct btf_type *found = id > 0 ? btf__type_by_id(types, (unsigned)id) : NULL;

	for (unsigned i = 0; found && i < btf_vlen(found); i++)
		if (btf_enum(found)[i].val == value)
			return btf__name_by_offset(types, btf_enum(found)[i].name_off);
	return NULL;
}

long long kernel_enum_value(const struct btf *types, const char *name)
{
	for (unsigned id = 1; id < btf__type_cnt(types); id++) {
		const struct btf_type *type = btf__type_by_id(types, id);

		for (unsigned i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
			if (!strcmp(btf__name_by_offset(types, btf_enum(type)[i].name_off), name))
				return btf_enum(type)[i].val;
	}
	return -1;
}
