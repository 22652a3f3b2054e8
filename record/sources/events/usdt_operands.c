// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/usdt_operands.h"

#include <ctype.h>

#include "record/sources/arguments/registers.h"
#include "symbols/symtab.h"

#define WORD_MAX_BYTES 128

struct operand_parser {
	const struct elf_file *file;
	const struct usdt_note *note;
	const char *at;
	struct parameter parameter;
};

static bool letter_take(struct operand_parser *parser, char letter)
{
	parser->at += strspn(parser->at, " ");
	if (*parser->at != letter)
		return false;
	parser->at++;
	return true;
}

static void word_take(struct operand_parser *parser, char word[WORD_MAX_BYTES])
{
	size_t length = 0;

	parser->at += strspn(parser->at, " ");
	for (; length < WORD_MAX_BYTES - 1 &&
	       (isalnum((unsigned char)*parser->at) || *parser->at == '_' || *parser->at == '.');
	     length++)
		word[length] = *parser->at++;
	word[length] = 0;
}

static bool number_take(struct operand_parser *parser, s64 *out)
{
	char *end;

	*out = (s64)strtoull(parser->at, &end, 0);
	return TAKE_LEAVING(parser->at, end) != end;
}

static bool register_take(struct operand_parser *parser, u16 *place)
{
	char name[WORD_MAX_BYTES];

	letter_take(parser, '%');
	word_take(parser, name);
	return (*place = register_named(name)) != NO_PLACE;
}

#ifdef __x86_64__

/* As 8, table, 8+table or table+8. A symbol is found from the probe's own address. */
static bool displacement_take(struct operand_parser *parser, bool *has_symbol)
{
	s64 *offset = parser->parameter.fetch.offsets;

	while (*parser->at && *parser->at != '(') {
		char symbol[WORD_MAX_BYTES];
		u64 address;
		s64 number;

		letter_take(parser, '+');
		if (number_take(parser, &number)) {
			*offset += number;
			continue;
		}
		word_take(parser, symbol);
		if (!*symbol || TAKE_LEAVING(*has_symbol, true) ||
		    !symtab_find_address(parser->file, symbol, &address))
			return false;
		*offset += (s64)(address - parser->note->address);
	}
	return true;
}

/* The part in parentheses: (%rax), (%rax,%rdx,8) or (,%rdx,8). */
static bool registers_take(struct operand_parser *parser)
{
	struct fetch *fetch = &parser->parameter.fetch;
	s64 scale = 1;

	if (*parser->at != ',' && !register_take(parser, &fetch->place))
		return false;
	if (letter_take(parser, ',')) {
		if (!register_take(parser, &fetch->other_place) ||
		    (letter_take(parser, ',') && !number_take(parser, &scale)))
			return false;
		fetch->scale = (u8)scale;
	}
	return letter_take(parser, ')');
}

/* $5, $table, %eax, -8(%rbp), 16(%rax,%rdx,8) or counter(%rip). */
static bool operand_take(struct operand_parser *parser)
{
	struct fetch *fetch = &parser->parameter.fetch;
	const u16 here = register_named("rip");
	bool has_symbol = false;

	if (*parser->at == '%')
		return register_take(parser, &fetch->place);
	parser->parameter.in_memory = !letter_take(parser, '$');
	if (!displacement_take(parser, &has_symbol) ||
	    (letter_take(parser, '(') && !registers_take(parser)))
		return false;
	if (!has_symbol || fetch->place == here)
		return has_symbol == (fetch->place == here);
	if (fetch->place != NO_PLACE && TAKE_LEAVING(fetch->scale, 1))
		return false;
	if (fetch->place != NO_PLACE)
		fetch->other_place = fetch->place;
	fetch->place = here;
	return true;
}

#else

/* 5, x0, [sp] or [x1, 16]. */
static bool operand_take(struct operand_parser *parser)
{
	struct fetch *fetch = &parser->parameter.fetch;

	if (number_take(parser, fetch->offsets))
		return true;
	parser->parameter.in_memory = letter_take(parser, '[');
	if (!register_take(parser, &fetch->place))
		return false;
	if (parser->parameter.in_memory && letter_take(parser, ',') &&
	    !number_take(parser, fetch->offsets)) {
		fetch->scale = 1;
		if (!register_take(parser, &fetch->other_place))
			return false;
	}
	return !parser->parameter.in_memory || letter_take(parser, ']');
}

#endif

/* As -4@%eax: the size, which is negative for a signed one, and the operand. */
static struct parameter parameter_parse(const struct elf_file *file, const struct usdt_note *note,
					const char *text)
{
	struct operand_parser parser = { file, note, text, { .fetch = fetch_at(NO_PLACE, true) } };
	s64 size = sizeof(u64);

	if (strchr(text, '@'))
		number_take(&parser, &size);
	const u64 size_bytes = size < 0 ? -(u64)size : (u64)size;
	const bool is_valid = size_bytes && size_bytes <= sizeof(u64);

	/* A float has an f before the @, and is not read. */
	if (!is_valid || (strchr(text, '@') && !letter_take(&parser, '@')) ||
	    !operand_take(&parser) || *parser.at || file->header.e_ident[EI_CLASS] != ELFCLASS64)
		parser.parameter =
			(struct parameter){ .fetch = fetch_at(NO_PLACE, true), .in_memory = true };
	parser.parameter.type =
		(struct c_type){ .class = size == sizeof(u64) ? C_UNTYPED : C_INTEGER,
				 .name = size < 0 ? "signed" : "unsigned",
				 .size_bytes = is_valid ? size_bytes : sizeof(u64),
				 .is_signed = size < 0 };
	return parser.parameter;
}

struct parameters usdt_parameters(const struct elf_file *file, const struct usdt_note *note)
{
	struct parameters parameters = { 0 };

	for (const char *at = note->arguments; *(at += strspn(at, " "));) {
		size_t length = strcspn(at, " [");

		if (at[length] == '[')
			length += strcspn(at + length, "]");
		length += strcspn(at + length, " ");
		AUTO_FREE char *text = xstrndup(at, length);

		vec_push(&parameters, parameter_parse(file, note, text));
		at += length;
	}
	return parameters;
}
