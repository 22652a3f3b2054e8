// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/constants.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <ctype.h>
#include <glob.h>
#include <inttypes.h>
#include <time.h>

#include "base/units.h"
#include "record/sources/arguments/btf_types.h"
#include "record/sources/events/trace_format.h"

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

static const struct constant *constant_find(struct constants *constants, const char *name)
{
	if (!strpbrk(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") && strcmp(name, "true") != 0 &&
	    strcmp(name, "false") != 0)
		return NULL;
	if (!TAKE_LEAVING(constants->has_kernel, true))
		enumerators_add(constants, constants->kernel, 1);
	if (!constant_get(constants, name) && !TAKE_LEAVING(constants->has_modules, true))
		modules_add(constants);
	const struct constant *constant = constant_get(constants, name);

	return constant && !constant->is_ambiguous ? constant : NULL;
}

/* The coarse clock advances once in a jiffy. */
static u64 jiffies_in_a_second(void)
{
	struct timespec step = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &step);
	return (NS_PER_S + (u64)step.tv_nsec / 2) / MAX((u64)step.tv_nsec, 1);
}

static const char *call_end(const char *at)
{
	for (int depth = 0; *at; at += c_token_length(at))
		if (*at == '(' || *at == ')')
			if (!(depth += *at == '(' ? 1 : -1))
				break;
	return at;
}

void constants_substitute(struct constants *constants, const char *expression, struct buffer *out)
{
	const char *previous = "", *jiffies_end = NULL;

	for (const char *at = expression; *at; previous = at, at += c_token_length(at)) {
		AUTO_FREE char *token = xstrndup(at, c_token_length(at));
		const bool is_name =
			(isalpha((unsigned char)*at) || *at == '_') && strcmp(token, "REC") != 0 &&
			(*previous != '>' || previous == expression || previous[-1] != '-') &&
			at[strlen(token)] != '(';
		const struct constant *constant = is_name ? constant_find(constants, token) : NULL;

		if (constant) {
			buffer_printf(out, "%" PRId64, constant->value);
		} else if (!strncmp(token, "__get_rel_", strlen("__get_rel_"))) {
			buffer_printf(out, "__get_%s", token + strlen("__get_rel_"));
		} else if (!strcmp(token, "jiffies_to_msecs") && !jiffies_end) {
			jiffies_end = call_end(at);
			buffer_add_string(out, "((");
		} else {
			buffer_add_string(out, token);
		}
		if (at == jiffies_end) {
			buffer_printf(out, " * 1000) / %" PRIu64 ")", jiffies_in_a_second());
			jiffies_end = NULL;
		}
	}
}

void constants_release(struct constants *constants)
{
	map_release_values(&constants->by_name);
	vec_each(&constants->modules, types)
		btf__free(*types);
	vec_release(&constants->modules);
}
