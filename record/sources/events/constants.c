// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/constants.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <glob.h>

#include "record/sources/arguments/btf_types.h"

struct constant {
	const char *name;
	s64 value;
	bool is_ambiguous;
};

static bool is_called(const void *constant, const void *name)
{
	return !strcmp(((const struct constant *)constant)->name, name);
}

static struct constant *constant_get(const struct constants *constants, const char *name)
{
	return map_find(&constants->by_name, hash_bytes(name, strlen(name)), is_called, name);
}

static void enumerators_add(struct constants *constants, const struct btf *types, u32 first)
{
	for (u32 id = first; id < btf__type_cnt(types); id++) {
		if (!btf_is_any_enum(btf__type_by_id(types, id)))
			continue;
		const struct c_type type = btf_c_type(types, id);
		AUTO_VEC struct c_members members = type.reader->members(&type);

		vec_each(&members, member) {
			struct constant *known = constant_get(constants, member->name);
			const struct constant own = { member->name, member->value };

			if (known)
				known->is_ambiguous |= known->value != member->value;
			else
				map_add(&constants->by_name, hash_bytes(own.name, strlen(own.name)),
					xmemdup(&own, sizeof(own)));
		}
	}
}

static void modules_add(struct constants *constants)
{
	glob_t files;

	if (glob("/sys/kernel/btf/*", 0, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct btf *types = strcmp(strrchr(files.gl_pathv[i], '/'), "/vmlinux")
					    ? btf__parse_split(files.gl_pathv[i], constants->kernel)
					    : NULL;

		if (!types)
			continue;
		vec_push(&constants->modules, types);
		enumerators_add(constants, types, btf__type_cnt(constants->kernel));
	}
	globfree(&files);
}

bool constants_find(struct constants *constants, const char *name, s64 *value)
{
	if (!TAKE_LEAVING(constants->has_kernel, true))
		enumerators_add(constants, constants->kernel, 1);
	if (!constant_get(constants, name) && !TAKE_LEAVING(constants->has_modules, true))
		modules_add(constants);
	const struct constant *constant = constant_get(constants, name);

	*value = constant ? constant->value : 0;
	return constant && !constant->is_ambiguous;
}

void constants_release(struct constants *constants)
{
	map_release_values(&constants->by_name);
	vec_each(&constants->modules, types)
		btf__free(*types);
	vec_release(&constants->modules);
}
