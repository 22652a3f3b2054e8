// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/arguments/expression.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "bpf/wire/values.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define NAME_MAX_BYTES 64
#define MAX_NESTING 16

enum cast {
	CAST_NONE,
	CAST_STRING,
	CAST_INT,
	CAST_HEX,
};

struct expression {
	char name[NAME_MAX_BYTES + 1], start[NAME_MAX_BYTES + 1];
	enum cast cast;
	const char *steps;
};

/* The value that an expression has reached. */
struct operand {
	struct parameter at;
	u64 first_bit, bit_count; /* of a bit field */
};

/* What identifies one of the kernel's structs: a member, or a form that the probe writes. */
static const struct identity {
	const char *type, *steps;
	enum fetch_form form;
} identities[] = {
	{ "file", "", FETCH_FILE },
	{ "path", "", FETCH_PATH },
	{ "dentry", "", FETCH_DENTRY },
	{ "sock", "", FETCH_SOCKET },
	{ "sockaddr", "", FETCH_ADDRESS },
	{ "sockaddr_storage", "", FETCH_ADDRESS },
	{ "__kernel_sockaddr_storage", "", FETCH_ADDRESS },
	{ "sockaddr_unsized", "", FETCH_ADDRESS },
	{ "socket", ".sk", FETCH_SOCKET },
	{ "kiocb", ".ki_filp", FETCH_FILE },
	{ "task_struct", ".comm" },
	{ "inode", ".i_ino" },
	{ "address_space", ".host.i_ino" },
	{ "filename", ".name" },
	{ "super_block", ".s_id" },
	{ "block_device", ".bd_dev" },
	{ "gendisk", ".disk_name" },
	{ "net_device", ".name" },
	{ "linux_binprm", ".filename" },
	{ "kmem_cache", ".name" },
};

static void blanks_skip(const char **at)
{
	*at += strspn(*at, " \t");
}

static bool token_take(const char **at, const char *token)
{
	blanks_skip(at);
	if (strncmp(*at, token, strlen(token)) != 0)
		return false;
	*at += strlen(token);
	return true;
}

static bool name_take(const char **at, char name[NAME_MAX_BYTES + 1])
{
	blanks_skip(at);
	const size_t length = strspn(*at, NAME_LETTERS);

	snprintf(name, NAME_MAX_BYTES + 1, "%.*s", (int)MIN(length, NAME_MAX_BYTES), *at);
	*at += length;
	return length && length <= NAME_MAX_BYTES;
}

/* One of `->member`, `.member` and `[index]`. False, with @at where it was, if there is none. */
static bool step_take(const char **at, char name[NAME_MAX_BYTES + 1], bool *is_index)
{
	const char *next = *at;

	*is_index = token_take(&next, "[");
	if ((!*is_index && !token_take(&next, "->") && !token_take(&next, ".")) ||
	    !name_take(&next, name) ||
	    (*is_index && (name[strspn(name, "0123456789")] || !token_take(&next, "]"))))
		return false;
	*at = next;
	return true;
}

static bool expression_parse(const char *at, struct expression *out)
{
	static const char *const casts[] = {
		[CAST_STRING] = "str", [CAST_INT] = "int", [CAST_HEX] = "hex"
	};
	char member[NAME_MAX_BYTES + 1];
	bool is_index;

	*out = (struct expression){ 0 };
	if (!name_take(&at, out->name) || !token_take(&at, "=") || !name_take(&at, out->start))
		return false;
	if (token_take(&at, "(")) {
		for (enum cast cast = CAST_STRING; cast <= CAST_HEX; cast++)
			out->cast = strcmp(out->start, casts[cast]) ? out->cast : cast;
		if (!out->cast || !name_take(&at, out->start))
			return false;
	}
	out->steps = at;
	while (step_take(&at, member, &is_index))
		continue;
	if (out->cast && !token_take(&at, ")"))
		return false;
	blanks_skip(&at);
	return !*at;
}

bool expression_check(const char *definition, struct error *err)
{
	struct expression expression;

	return expression_parse(definition, &expression) ||
	       fail(err, ERR_USAGE,
		    "'%s' is not NAME=EXPR, where only ->, . and [N] follow a parameter; write it, in quotes, like 'inode=file->f_inode->i_ino' or 'name=str(arg0)'",
		    definition);
}

bool expressions_share_name(const char *first, const char *second)
{
	struct expression a, b;

	return expression_parse(first, &a) && expression_parse(second, &b) &&
	       !strcmp(a.name, b.name);
}

static bool expressions_define(const struct strings *definitions, const char *name)
{
	struct expression expression;

	vec_each(definitions, definition)
		if (expression_parse(*definition, &expression) && !strcmp(expression.name, name))
			return true;
	return false;
}

static bool value_load(struct operand *operand, u64 size_bytes)
{
	struct fetch *fetch = &operand->at.fetch;

	if (!operand->at.in_memory)
		return true;
	if (fetch->loads == FETCH_MAX_LOADS)
		return false;
	fetch->loads++;
	fetch->last_bytes = (u8)size_bytes;
	operand->at.in_memory = false;
	return true;
}

static bool pointer_follow(struct operand *operand, struct error *err)
{
	struct c_type *type = &operand->at.type;

	if (!value_load(operand, sizeof(u64)))
		return fail(err, ERR_USAGE, "it follows more than %d pointers", FETCH_MAX_LOADS);
	*type = type->reader->target(type);
	operand->at.in_memory = true;
	return true;
}

/* With the members of anonymous ones in their place. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING
static void members_list(const struct c_type *type, u64 bit_offset, unsigned depth,
			 struct c_members *out)
{
	AUTO_VEC struct c_members members = type->reader->members(type);

	vec_each(&members, member) {
		member->bit_offset += bit_offset;
		if (*member->name)
			vec_push(out, *member);
		else if (member->type.class == C_STRUCT && depth < MAX_NESTING)
			members_list(&member->type, member->bit_offset, depth + 1, out);
	}
}

static bool member_missing(const struct c_type *type, const struct c_members *members,
			   const char *name, struct error *err)
{
	struct suggestions near = { .wanted = name };

	if (!members->count)
		return fail(err, ERR_USAGE, "the members of struct %s are not described here",
			    type->name);
	error_set(err, ERR_USAGE, "struct %s has no member '%s'", type->name, name);
	vec_each(members, member)
		suggest_consider(&near, member->name);
	suggest_append(&near, err);
	vec_each(members, member)
		error_append(err, "%s%s", member == members->items ? "\nIts members are " : ", ",
			     member->name);
	return false;
}

static bool member_select(struct operand *operand, const char *name, struct error *err)
{
	struct parameter *at = &operand->at;
	AUTO_VEC struct c_members members = { 0 };

	if (at->type.class == C_POINTER && !pointer_follow(operand, err))
		return false;
	if (at->type.class != C_STRUCT || !at->in_memory)
		return fail(err, ERR_USAGE,
			    at->type.class == C_UNTYPED
				    ? "without DWARF there are no types, and so no member '%s'"
				    : "what stands before '%s' is no struct in memory",
			    name);
	members_list(&at->type, 0, 0, &members);
	vec_each(&members, member) {
		if (strcmp(member->name, name) != 0)
			continue;
		at->fetch.offsets[at->fetch.loads] += (s64)(member->bit_offset / 8);
		at->type = member->type;
		operand->first_bit = member->bit_offset % 8;
		operand->bit_count = member->bit_count;
		return true;
	}
	return member_missing(&at->type, &members, name, err);
}

static bool element_select(struct operand *operand, u64 index, struct error *err)
{
	struct parameter *at = &operand->at;

	if (at->type.class != C_ARRAY && at->type.class != C_POINTER)
		return fail(err, ERR_USAGE,
			    "what stands before [%" PRIu64 "] is no array or pointer", index);
	const u64 array_bytes = at->type.class == C_ARRAY ? at->type.size_bytes : 0;

	if (at->type.class == C_ARRAY)
		at->type = at->type.reader->target(&at->type);
	else if (!pointer_follow(operand, err))
		return false;
	/* One of a single element, like one of none, may stand for any length. */
	if (at->type.size_bytes && array_bytes > at->type.size_bytes &&
	    index >= array_bytes / at->type.size_bytes)
		return fail(err, ERR_USAGE,
			    "[%" PRIu64 "] lies past the array's %" PRIu64 " elements", index,
			    array_bytes / at->type.size_bytes);
	at->fetch.offsets[at->fetch.loads] += (s64)((u32)index * (u64)(u32)at->type.size_bytes);
	return true;
}

static bool steps_follow(struct operand *operand, const char *steps, struct error *err)
{
	char name[NAME_MAX_BYTES + 1];

	for (bool is_index; step_take(&steps, name, &is_index);)
		if (is_index ? !element_select(operand, strtoull(name, NULL, 10), err)
			     : !member_select(operand, name, err))
			return false;
	return true;
}

/* Makes @operand what identifies it, if it is or points to such a struct. */
static void identity_apply(struct operand *operand)
{
	const struct c_type *own = &operand->at.type;
	const struct c_type type = own->class == C_POINTER ? own->reader->target(own) : *own;
	struct error ignored;

	if (type.class != C_STRUCT || !type.btf ||
	    (own->class != C_POINTER && !operand->at.in_memory))
		return;
	for (const struct identity *identity = identities;
	     identity < identities + ARRAY_SIZE(identities); identity++) {
		struct operand found = *operand;

		if (strcmp(identity->type, type.name) != 0 ||
		    !steps_follow(&found, identity->steps, &ignored) ||
		    (identity->form && found.at.type.class == C_POINTER &&
		     !pointer_follow(&found, &ignored)))
			continue;
		found.at.fetch.form = identity->form;
		found.at.fetch.string_bytes =
			identity->form == FETCH_ADDRESS ? SOCKET_ADDRESS_BYTES : 0;
		*operand = found;
		return;
	}
}

static char *type_spell(const struct c_type *type)
{
	const bool points = type->class == C_POINTER || type->class == C_ARRAY;
	const struct c_type named = points ? type->reader->target(type) : *type;

	if (type->class == C_UNTYPED || type->is_device)
		return xstrdup(type->is_device ? "dev_t" : "a number or an address");
	return xasprintf("%s%s%s",
			 named.class == C_STRUCT ? "struct "
			 : named.class == C_ENUM ? "enum "
						 : "",
			 *named.name ? named.name : "void",
			 !points		  ? ""
			 : type->class == C_ARRAY ? "[]"
						  : " *");
}

static bool argument_add(struct fetched_arguments *out, const char *name, const char *suffix,
			 struct fetch fetch, struct argument argument)
{
	if (!fetch_plan_add(&out->plan, fetch))
		return false;
	argument.column = xasprintf(ARGUMENT_PREFIX "%s%s", name, suffix);
	argument.summary = xstrdup(argument.summary);
	argument.offset = out->plan.count - 1;
	arguments_push(&out->arguments, argument);
	return true;
}

static void enumerators_read(const struct c_type *type, struct enumerators *out)
{
	AUTO_VEC struct c_members members = type->reader->members(type);

	vec_each(&members, member)
		vec_push(out, (struct enumerator){ xstrdup(member->name), member->value });
}

static enum argument_look number_look(const struct c_type *type, const struct c_type *target,
				      enum cast cast)
{
	if (cast)
		return cast == CAST_HEX ? LOOK_HEX : LOOK_NUMBER;
	if (type->class == C_POINTER)
		return target->class == C_FUNCTION ? LOOK_FUNCTION : LOOK_HEX;
	return type->is_device ? LOOK_DEVICE : type->class == C_ENUM ? LOOK_ENUM : LOOK_NUMBER;
}

/* One that may be the address of a string gets a twin for it. */
static bool number_add(struct fetched_arguments *out, const char *name, struct operand operand,
		       const struct c_type *target, enum cast cast, char *summary)
{
	const struct c_type *type = &operand.at.type;
	const u64 bits =
		operand.bit_count
			?: MIN(type->size_bytes, cast == CAST_INT ? sizeof(int) : sizeof(u64)) * 8;
	const bool is_signed = cast == CAST_INT || (type->is_signed && cast != CAST_HEX);
	struct fetch *fetch = &operand.at.fetch;

	if (!bits || operand.first_bit + bits > 64 ||
	    !value_load(&operand, (operand.first_bit + bits + 7) / 8))
		return false;
	fetch->shift_left = (u8)(64 - operand.first_bit - bits);
	fetch->shift_right = (u8)(64 - bits);
	fetch->is_signed = is_signed;
	if (!argument_add(out, name, "", *fetch,
			  (struct argument){ .summary = summary,
					     .look = number_look(type, target, cast),
					     .is_signed = is_signed }))
		return false;
	if (vec_last(&out->arguments).look == LOOK_ENUM)
		enumerators_read(type, &vec_last(&out->arguments).enumerators);
	fetch->form = FETCH_STRING;
	if (!cast &&
	    (type->class == C_UNTYPED || (target->is_char && !argument_name_is_buffer(name))))
		argument_add(out, name, ARGUMENT_TEXT_SUFFIX, *fetch,
			     (struct argument){ .summary = "the string there, if it looks like one",
						.look = LOOK_GUESSED });
	return true;
}

static bool is_scalar(const struct c_type *type)
{
	return (type->class == C_UNTYPED || type->class == C_INTEGER || type->class == C_ENUM ||
		type->class == C_POINTER) &&
	       type->size_bytes <= sizeof(u64);
}

/* False if it is of no type that can be shown, or there is no room. */
static bool operand_add(struct fetched_arguments *out, const char *name, struct operand operand,
			enum cast cast)
{
	AUTO_FREE char *summary = type_spell(&operand.at.type);
	struct fetch *fetch = &operand.at.fetch;

	if (operand.at.type.is_counted && operand.at.in_memory)
		fetch->form = FETCH_COUNTED;
	if (!cast && !fetch->form)
		identity_apply(&operand);
	const struct c_type *type = &operand.at.type;
	const bool is_array = type->class == C_ARRAY;
	const struct c_type target = is_array || type->class == C_POINTER
					     ? type->reader->target(type)
					     : (struct c_type){ 0 };

	if (!fetch->form && (cast == CAST_STRING ||
			     (!cast && target.is_char &&
			      (is_array || (target.is_const && !argument_name_is_buffer(name)))))) {
		if (is_array ? !operand.at.in_memory
			     : !is_scalar(type) || !value_load(&operand, sizeof(u64)))
			return false;
		fetch->form = FETCH_STRING;
		fetch->string_bytes = is_array ? (u16)MIN(type->size_bytes, FETCH_STRING_BYTES) : 0;
	}
	if (fetch->form)
		return argument_add(out, name, "", *fetch,
				    (struct argument){ .summary = summary, .look = LOOK_FETCHED });
	return is_scalar(type) && number_add(out, name, operand, &target, cast, summary);
}

/* By its position if it has no name that a field can have. */
static char *parameter_name(const struct parameters *parameters, const struct parameter *parameter)
{
	const char *name = parameter->name ?: "";
	bool is_usable =
		*name && !name[strspn(name, NAME_LETTERS)] && strlen(name) <= NAME_MAX_BYTES;

	for (const struct parameter *earlier = parameters->items; earlier < parameter; earlier++)
		is_usable &= strcmp(earlier->name ?: "", name) != 0;
	return is_usable ? xstrdup(name) : xasprintf("arg%td", parameter - parameters->items);
}

void parameters_add(const struct parameters *parameters, const struct strings *definitions,
		    struct fetched_arguments *out, struct buffer *left_out)
{
	vec_each(parameters, parameter) {
		AUTO_FREE char *name = parameter_name(parameters, parameter);

		if (!parameter->is_spare && !expressions_define(definitions, name) &&
		    (parameter->is_lost ||
		     !operand_add(out, name, (struct operand){ *parameter }, CAST_NONE)))
			buffer_printf(left_out, "%s%s", left_out->count ? ", " : "", name);
	}
}

static const struct parameter *parameter_find(const struct parameters *parameters, const char *name,
					      struct error *err)
{
	error_set(err, ERR_USAGE, "no parameter is called '%s'%s", name,
		  parameters->count ? "" : "; none is known");
	vec_each(parameters, parameter) {
		AUTO_FREE char *own = parameter_name(parameters, parameter);
		AUTO_FREE char *numbered = xasprintf("arg%td", parameter - parameters->items);

		if (!strcmp(name, own) || !strcmp(name, numbered))
			return parameter;
		error_append(err, "%s%s", parameter == parameters->items ? "; they are " : ", ",
			     own);
	}
	return NULL;
}

bool expression_applies(const char *definition, const struct parameters *parameters)
{
	struct expression expression;
	struct error ignored;

	return expression_parse(definition, &expression) &&
	       parameter_find(parameters, expression.start, &ignored);
}

enum expression_result expression_add(const char *definition, const struct parameters *parameters,
				      struct fetched_arguments *out, struct error *err)
{
	struct expression expression;

	expression_parse(definition, &expression);
	const struct parameter *start = parameter_find(parameters, expression.start, err);

	if (!start)
		return EXPRESSION_FOREIGN;
	struct operand operand = { *start };

	if (start->is_lost) {
		error_set(err, ERR_USAGE, "nothing says where '%s' is as the function starts",
			  expression.start);
		return EXPRESSION_FOREIGN;
	}
	if (!steps_follow(&operand, expression.steps, err))
		return EXPRESSION_WRONG;
	if (operand_add(out, expression.name, operand, expression.cast))
		return EXPRESSION_ADDED;
	if (is_scalar(&operand.at.type))
		error_set(
			err, ERR_USAGE,
			"there is no room for it: a probe reads at most %d values, of which %d are paths",
			FETCHES_MAX, FETCH_MAX_PATHS);
	else
		error_set(err, ERR_USAGE,
			  "it is no integer, pointer or string; name a member or an element of it");
	return EXPRESSION_WRONG;
}
