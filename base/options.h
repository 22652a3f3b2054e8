// SPDX-License-Identifier: GPL-2.0-or-later
/* Option tables. One row gives an option its parser and its line of help. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"

/* Stores @value (NULL for a flag) in the member at @into. Strings point into argv. */
typedef bool option_parser(const char *value, void *into, struct error *err);

struct option_spec {
	const char *name; /* the long name; NULL ends a table */
	char letter; /* or 0 */
	const char *value_name; /* NULL for a flag */
	const char *help;
	option_parser *parse;
	size_t offset;
};

option_parser option_flag; /* bool */
option_parser option_string; /* const char *; the last one given wins */
option_parser option_strings; /* struct strings; one item each time it is given */
option_parser option_count; /* uint64_t */
option_parser option_positive; /* uint64_t above zero */
option_parser option_duration; /* uint64_t nanoseconds above zero */
option_parser option_size; /* uint64_t bytes above zero */
option_parser option_numbers; /* struct numbers, from "1,4-7"; repeatable */

#define INTO_AS(parser, type, member) parser, offsetof(type, member)
#define INTO(type, member) \
	INTO_AS(_Generic(((type *)0)->member, \
		bool: option_flag, \
		const char *: option_string, \
		struct strings: option_strings, \
		struct numbers: option_numbers, \
		uint64_t: option_count), type, member)

struct option_group {
	const struct option_spec *specs; /* may be NULL */
	void *target; /* the struct that its rows' offsets refer to */
};

enum operand_order {
	OPERANDS_ANYWHERE,
	OPERANDS_LAST, /* the first operand ends the options, as for a command to run */
};

/* Parses @argv, which has no program name and ends with NULL. Failures are ERR_USAGE. */
bool options_parse(const struct option_group *groups, size_t group_count, char *const *argv,
		   enum operand_order order, struct strings *operands, struct error *err);

void options_print(const struct option_spec *specs, FILE *out);

/* Splits @list at commas, without blanks or empty items. Free it with list_release(). */
struct strings list_split(const char *list);
void list_release(struct strings *list);
#define AUTO_LIST AUTO(list_release)
