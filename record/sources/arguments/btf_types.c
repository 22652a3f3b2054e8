// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/arguments/btf_types.h"

#include <bpf/btf.h>

#include "record/sources/arguments/registers.h"

static struct c_type target_read(const struct c_type *type)
{
	const struct btf_type *own = btf__type_by_id(type->btf, type->id);

	return btf_c_type(type->btf, btf_is_array(own) ? btf_array(own)->type : own->type);
}

static struct c_members members_read(const struct c_type *type)
{
	const struct btf_type *own = btf__type_by_id(type->btf, type->id);
	struct c_members members = { 0 };

	for (u32 i = 0; i < btf_vlen(own); i++) {
		struct c_member member = { 0 };
		u32 name;

		if (btf_is_composite(own)) {
			name = btf_members(own)[i].name_off;
			member.type = btf_c_type(type->btf, btf_members(own)[i].type);
			member.bit_offset = btf_member_bit_offset(own, i);
			member.bit_count = btf_member_bitfield_size(own, i);
		} else if (btf_is_enum64(own)) {
			name = btf_enum64(own)[i].name_off;
			member.value = (s64)btf_enum64_value(&btf_enum64(own)[i]);
		} else {
			name = btf_enum(own)[i].name_off;
			member.value = type->is_signed ? btf_enum(own)[i].val
						       : (s64)(u32)btf_enum(own)[i].val;
		}
		member.name = btf__name_by_offset(type->btf, name);
		vec_push(&members, member);
	}
	return members;
}

static const struct c_reader reader = { target_read, members_read };

static enum c_class class_of(const struct btf_type *type)
{
	static const enum c_class classes[NR_BTF_KINDS] = {
		[BTF_KIND_INT] = C_INTEGER,	    [BTF_KIND_FLOAT] = C_FLOAT,
		[BTF_KIND_ENUM] = C_ENUM,	    [BTF_KIND_ENUM64] = C_ENUM,
		[BTF_KIND_PTR] = C_POINTER,	    [BTF_KIND_STRUCT] = C_STRUCT,
		[BTF_KIND_UNION] = C_STRUCT,	    [BTF_KIND_ARRAY] = C_ARRAY,
		[BTF_KIND_FUNC_PROTO] = C_FUNCTION,
	};

	return btf_kind(type) < ARRAY_SIZE(classes) ? classes[btf_kind(type)] : C_OTHER;
}

struct c_type btf_c_type(const struct btf *btf, u32 id)
{
	struct c_type found = { .reader = &reader, .btf = btf };
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (; btf_is_mod(type) || btf_is_typedef(type); type = btf__type_by_id(btf, id)) {
		found.is_const |= btf_is_const(type);
		found.is_device |= btf_is_typedef(type) &&
				   !strcmp(btf__name_by_offset(btf, type->name_off), "dev_t");
		id = type->type;
	}
	found.id = id;
	found.class = class_of(type);
	found.name = id ? btf__name_by_offset(btf, type->name_off) : "void";
	found.size_bytes =
		(u64)MAX(id && found.class != C_FUNCTION ? btf__resolve_size(btf, id) : 0, 0);
	found.is_char = found.class == C_INTEGER && !strcmp(found.name, "char");
	if (found.class == C_INTEGER)
		found.is_signed = btf_int_encoding(type) & BTF_INT_SIGNED;
	else if (found.class == C_ENUM)
		found.is_signed = btf_kflag(type);
	return found;
}

struct c_type btf_c_type_named(const struct btf *btf, const char *spelling)
{
	static const struct {
		const char *name;
		u8 size_bytes;
		bool is_signed;
	} plain[] = {
		{ "char", 1, true },	    { "unsigned char", 1 },	 { "short", 2, true },
		{ "unsigned short", 2 },    { "int", 4, true },		 { "unsigned", 4 },
		{ "unsigned int", 4 },	    { "long", 8, true },	 { "unsigned long", 8 },
		{ "long long", 8, true },   { "unsigned long long", 8 }, { "signed char", 1, true },
		{ "signed long", 8, true }, { "unsigned long int", 8 },	 { "long int", 8, true },
	};

	spelling += strncmp(spelling, "const ", strlen("const ")) ? 0 : strlen("const ");
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (!strcmp(spelling, plain[i].name))
			return (struct c_type){ C_INTEGER, plain[i].name, plain[i].size_bytes,
						plain[i].is_signed };
	const int id = strpbrk(spelling, " *")
			       ? 0
			       : btf__find_by_name_kind(btf, spelling, BTF_KIND_TYPEDEF);

	return id > 0 ? btf_c_type(btf, (u32)id) : (struct c_type){ .name = "" };
}

struct parameters btf_parameters(const struct btf *btf, u32 id, bool by_fentry)
{
	const struct btf_type *prototype = btf__type_by_id(btf, btf__type_by_id(btf, id)->type);
	const struct btf_param *given = btf_params(prototype);
	struct parameters parameters = { 0 };
	/* A larger struct travels in memory, and shifts the others in ways that differ by machine.
	 */
	bool is_lost = btf_c_type(btf, prototype->type).size_bytes > 2 * sizeof(u64);

	for (unsigned i = 0, slot = 0; i < btf_vlen(prototype) && given[i].type; i++) {
		struct parameter parameter =
			by_fentry ? (struct parameter){ .fetch = fetch_at((u16)(slot * sizeof(u64)),
									  false) }
				  : abi_parameter(slot, false);

		parameter.name = btf__name_by_offset(btf, given[i].name_off);
		parameter.type = btf_c_type(btf, given[i].type);
		const unsigned slots = (unsigned)(parameter.type.size_bytes + 7) / 8;

		is_lost |= slots > 2 || (slots == 2 && slot + 1 == abi_register_count());
		parameter.is_lost = is_lost;
		vec_push(&parameters, parameter);
		slot += slots;
	}
	return parameters;
}
