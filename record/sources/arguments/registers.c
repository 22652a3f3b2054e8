// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/arguments/registers.h"

#include <stdlib.h>

#ifdef __x86_64__

#define PLACE(index) ((index) * sizeof(u64))

/* In DWARF's order, each with its names between blanks. */
static const struct {
	u16 place;
	const char *names;
} registers[] = {
	{ PLACE(10), " rax eax ax al " },
	{ PLACE(12), " rdx edx dx dl " },
	{ PLACE(11), " rcx ecx cx cl " },
	{ PLACE(5), " rbx ebx bx bl " },
	{ PLACE(13), " rsi esi si sil " },
	{ PLACE(14), " rdi edi di dil " },
	{ PLACE(4), " rbp ebp bp bpl " },
	{ PLACE(19), " rsp esp sp spl " },
	{ PLACE(9), " r8 r8d r8w r8b " },
	{ PLACE(8), " r9 r9d r9w r9b " },
	{ PLACE(7), " r10 r10d r10w r10b " },
	{ PLACE(6), " r11 r11d r11w r11b " },
	{ PLACE(3), " r12 r12d r12w r12b " },
	{ PLACE(2), " r13 r13d r13w r13b " },
	{ PLACE(1), " r14 r14d r14w r14b " },
	{ PLACE(0), " r15 r15d r15w r15b " },
	{ PLACE(16), " rip " },
};

static const u8 argument_registers[] = { 5, 4, 1, 2, 8, 9 };

#define STACK_POINTER 7
#define RETURN_ADDRESS_BYTES 8

u16 register_numbered(unsigned dwarf_number)
{
	return dwarf_number < ARRAY_SIZE(registers) ? registers[dwarf_number].place : NO_PLACE;
}

u16 register_named(const char *name)
{
	AUTO_FREE char *word = xasprintf(" %s ", name);

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (strstr(registers[i].names, word))
			return registers[i].place;
	return NO_PLACE;
}

#else

static const u8 argument_registers[] = { 0, 1, 2, 3, 4, 5, 6, 7 };

#define STACK_POINTER 31
#define RETURN_ADDRESS_BYTES 0

u16 register_numbered(unsigned dwarf_number)
{
	return dwarf_number <= STACK_POINTER ? (u16)(dwarf_number * sizeof(u64)) : NO_PLACE;
}

u16 register_named(const char *name)
{
	char *end;

	if (!strcmp(name, "sp"))
		return register_numbered(STACK_POINTER);
	if ((*name != 'x' && *name != 'w') || !name[1])
		return NO_PLACE;
	const unsigned long number = strtoul(name + 1, &end, 10);

	return *end || number >= STACK_POINTER ? NO_PLACE : register_numbered((unsigned)number);
}

#endif

unsigned abi_register_count(void)
{
	return ARRAY_SIZE(argument_registers);
}

struct fetch fetch_at(u16 place, bool of_user)
{
	return (struct fetch){ .place = place,
			       .other_place = NO_PLACE,
			       .word_bytes = sizeof(u64),
			       .last_bytes = sizeof(u64),
			       .user_only = of_user };
}

struct parameter abi_parameter(unsigned position, bool of_user)
{
	const bool on_stack = position >= abi_register_count();
	struct parameter parameter = {
		.type = { .class = C_UNTYPED,
			  .name = "",
			  .size_bytes = sizeof(u64),
			  .is_signed = true },
		.fetch = fetch_at(
			register_numbered(on_stack ? STACK_POINTER : argument_registers[position]),
			of_user),
		.in_memory = on_stack,
	};

	if (on_stack)
		parameter.fetch.offsets[0] = (s64)(RETURN_ADDRESS_BYTES +
						   (position - abi_register_count()) * sizeof(u64));
	return parameter;
}
