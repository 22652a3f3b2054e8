// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/arguments/dwarf_types.h"

#include <dwarf.h>

#include "record/sources/arguments/registers.h"

/* The file is not ours, and may have cycles. */
#define MAX_DEPTH 32

static struct c_type type_of(Dwarf_Die *owner);

static u64 number_of(Dwarf_Die *die, unsigned name, u64 otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? otherwise
										    : value;
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attribute)) ?: "";
}

static struct c_type target_read(const struct c_type *type)
{
	Dwarf_Die die = type->die;

	return type_of(&die);
}

static struct c_member field_read(Dwarf_Die *die)
{
	struct c_member member = { name_of(die), type_of(die),
				   .bit_count = number_of(die, DW_AT_bit_size, 0) };

	member.bit_offset = number_of(die, DW_AT_data_bit_offset,
				      number_of(die, DW_AT_data_member_location, 0) * 8);
	/* Before version 4 it counts from the most significant bit of a word. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		member.bit_offset += number_of(die, DW_AT_byte_size, member.type.size_bytes) * 8 -
				     number_of(die, DW_AT_bit_offset, 0) - member.bit_count;
	return member;
}

static struct c_members members_read(const struct c_type *type)
{
	struct c_members members = { 0 };
	Dwarf_Die die = type->die;

	for (int ended = dwarf_child(&die, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_enumerator)
			vec_push(&members,
				 (struct c_member){
					 name_of(&die),
					 .value = (s64)number_of(&die, DW_AT_const_value, 0) });
		else if ((tag == DW_TAG_member && !dwarf_hasattr(&die, DW_AT_declaration)) ||
			 (tag == DW_TAG_inheritance && !dwarf_hasattr(&die, DW_AT_virtuality)))
			vec_push(&members, field_read(&die));
	}
	return members;
}

static const struct c_reader reader = { target_read, members_read };

static enum c_class class_of(Dwarf_Die *die)
{
	const u64 encoding = number_of(die, DW_AT_encoding, 0);

	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return encoding == DW_ATE_float		  ? C_FLOAT
		       : encoding == DW_ATE_complex_float ? C_OTHER
							  : C_INTEGER;
	case DW_TAG_enumeration_type:
		return C_ENUM;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return C_POINTER;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		return C_STRUCT;
	case DW_TAG_array_type:
		return C_ARRAY;
	default:
		return C_OTHER;
	}
}

static bool is_signed(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die beneath;

	if (dwarf_tag(die) == DW_TAG_enumeration_type &&
	    dwarf_formref_die(dwarf_attr(die, DW_AT_type, &attribute), &beneath) &&
	    !dwarf_peel_type(&beneath, &beneath))
		die = &beneath;
	const u64 encoding = number_of(die, DW_AT_encoding, 0);

	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static struct c_type type_of(Dwarf_Die *owner)
{
	struct c_type type = { .name = "void", .reader = &reader };
	Dwarf_Attribute attribute;
	Dwarf_Word size_bytes;

	if (!dwarf_formref_die(dwarf_attr_integrate(owner, DW_AT_type, &attribute), &type.die))
		return type;
	type.is_const = dwarf_tag(&type.die) == DW_TAG_const_type;
	if (dwarf_peel_type(&type.die, &type.die))
		return type;
	type.class = class_of(&type.die);
	type.name = name_of(&type.die);
	type.size_bytes = dwarf_aggregate_size(&type.die, &size_bytes) ? 0 : size_bytes;
	type.is_signed = is_signed(&type.die);
	type.is_counted = type.class == C_STRUCT && type.size_bytes == 2 * sizeof(u64) &&
			  (!strcmp(type.name, "string") || !strcmp(type.name, "&str"));
	type.is_char = type.class == C_INTEGER && !strcmp(type.name, "char");
	return type;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static bool function_find(Dwarf_Die *parent, u64 address, unsigned depth, Dwarf_Die *out)
{
	Dwarf_Die die;

	for (int ended = dwarf_child(parent, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_haspc(&die, address) > 0) {
			*out = die;
			return true;
		}
		if (depth < MAX_DEPTH && function_find(&die, address, depth + 1, out))
			return true;
	}
	return false;
}

static u16 place_of(const Dwarf_Op *operation)
{
	if (operation->atom == DW_OP_regx)
		return register_numbered((unsigned)operation->number);
	return operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31
		       ? register_numbered(operation->atom - DW_OP_reg0)
		       : NO_PLACE;
}

/*
 * Code that is not optimized gives one place for the whole function, which holds only after its
 * prologue. So a single place counts only where the convention cannot say.
 */
static bool location_read(Dwarf_Die *die, u64 address, bool takes_single,
			  struct parameter *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &attribute) ||
	    (!takes_single && dwarf_whatform(&attribute) == DW_FORM_exprloc) ||
	    dwarf_getlocation_addr(&attribute, address, &operations, &count, 1) != 1 || !count ||
	    place_of(operations) == NO_PLACE)
		return false;
	struct fetch fetch = fetch_at(place_of(operations), true);

	if (count == 4 && parameter->type.is_counted && place_of(&operations[2]) != NO_PLACE) {
		fetch.form = FETCH_COUNTED;
		fetch.other_place = place_of(&operations[2]);
	} else if (count > 2 || (count == 2 && operations[1].atom != DW_OP_piece)) {
		return false;
	}
	parameter->fetch = fetch;
	parameter->in_memory = parameter->is_lost = false;
	return true;
}

static bool follows_convention(Dwarf_Die *unit, Dwarf_Die *function)
{
	const int language = dwarf_srclang(unit);
	const struct c_type result = type_of(function);

	/* A struct may be returned through a hidden first argument. */
	return language != DW_LANG_Go && language != DW_LANG_Rust && result.class != C_STRUCT &&
	       number_of(function, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal;
}

/* Go lists a function's results among its parameters. */
static bool is_result(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, DW_AT_variable_parameter, &attribute),
			       &flag) &&
	       flag;
}

static void parameters_read(Dwarf_Die *function, u64 address, bool by_convention,
			    struct parameters *out)
{
	unsigned slot = 0, floats = 0;
	Dwarf_Die die;

	for (int ended = dwarf_child(function, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) != DW_TAG_formal_parameter || is_result(&die))
			continue;
		struct parameter parameter = abi_parameter(slot, true);

		parameter.name = name_of(&die);
		parameter.type = type_of(&die);
		const enum c_class class = parameter.type.class;

		/* Eight floats have registers of their own. Where a struct goes is not worked out.
		 */
		floats += class == C_FLOAT;
		slot += class != C_FLOAT;
		by_convention &= floats <= 8 && class != C_STRUCT && class != C_OTHER &&
				 parameter.type.size_bytes <= sizeof(u64);
		parameter.is_lost = !by_convention;
		location_read(&die, address, !by_convention, &parameter);
		vec_push(out, parameter);
	}
}

/* Its unit, or NULL. */
static Dwarf_Die *function_at(const struct debug_info *info, u64 address, Dwarf_Die *out)
{
	vec_each(&info->ranges, range)
		if (address >= range->start && address < range->end &&
		    dwarf_srclang(&range->unit) != DW_LANG_Mips_Assembler &&
		    function_find(&range->unit, address, 0, out))
			return &range->unit;
	return NULL;
}

bool dwarf_parameters(const struct debug_info *info, u64 address, bool clone,
		      struct parameters *out)
{
	Dwarf_Die function, *unit = function_at(info, address, &function);

	if (unit)
		parameters_read(&function, address, !clone && follows_convention(unit, &function),
				out);
	return unit;
}

struct c_type dwarf_result(const struct debug_info *info, u64 address)
{
	Dwarf_Die function;

	return function_at(info, address, &function) ? type_of(&function) : (struct c_type){ 0 };
}
