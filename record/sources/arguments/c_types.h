// SPDX-License-Identifier: GPL-2.0-or-later
/* The types of C, as much as it takes to read a value, whether BTF or DWARF describes them. */
#pragma once

#include <elfutils/libdw.h>

#include "record/sources/arguments/arguments.h"

struct btf;

enum c_class {
	C_OTHER,
	C_UNTYPED, /* a register, of which nothing is known */
	C_INTEGER,
	C_FLOAT,
	C_ENUM,
	C_POINTER,
	C_STRUCT, /* or union */
	C_ARRAY,
	C_FUNCTION,
};

/* Without its typedefs and qualifiers. It lives as long as the BTF or DWARF does. */
struct c_type {
	enum c_class class;
	const char *name; /* never NULL */
	u64 size_bytes;
	bool is_signed, is_const, is_char, is_device;
	bool is_counted; /* a string of Go's or Rust's: a pointer and then a length */
	const struct c_reader *reader;
	const struct btf *btf;
	u32 id;
	Dwarf_Die die;
};

/* Of a struct; or an enumerator, which has only a name and a value. */
struct c_member {
	const char *name; /* empty for an anonymous one */
	struct c_type type;
	u64 bit_offset, bit_count; /* the count is 0 unless it is a bit field */
	s64 value;
};

struct c_members {
	VEC_MEMBERS(struct c_member);
};

struct c_reader {
	struct c_type (*target)(const struct c_type *type); /* of a pointer or an array */
	struct c_members (*members)(const struct c_type *type); /* free `items` */
};

/* Something that an expression can start from. */
struct parameter {
	const char *name; /* or NULL */
	struct c_type type;
	struct fetch fetch;
	bool in_memory; /* `fetch` gives its address, not its value */
	bool is_lost; /* nothing says where it is */
	bool is_spare; /* it may not exist, so only --arg reads it */
};

struct parameters {
	VEC_MEMBERS(struct parameter);
};
