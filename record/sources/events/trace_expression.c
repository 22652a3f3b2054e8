// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/trace_expression.h"

#include <ctype.h>
#include <time.h>

#include "base/units.h"
#include "record/sources/arguments/btf_types.h"

// NOLINTBEGIN(misc-no-recursion): as deep as the running kernel's own macros nest

#define UNKNOWN ((struct term){ 0 })

struct reader {
	const char *at;
	const struct trace_format *format;
	struct constants *constants;
	struct strings *texts;
	bool failed;
};

struct terms {
	VEC_MEMBERS(struct term);
};

/* From the one that binds least. A longer one comes before any that it starts with. */
static const struct operator
{
	const char *spelling;
	int precedence;
}
operators[] = {
	{ "||", 1 }, { "&&", 2 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "==", 6 },
	{ "!=", 6 }, { "<<", 8 }, { ">>", 8 }, { "<=", 7 }, { ">=", 7 }, { "<", 7 },
	{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
};

/* The kernel's helpers that give a text, and what libtraceevent calls them. */
static const char *const helpers[][2] = {
	{ "__print_flags" },	{ "__print_flags_u64", "__print_flags" },
	{ "__print_symbolic" }, { "__print_symbolic_u64", "__print_symbolic" },
	{ "__print_hex" },	{ "__print_hex_str" },
	{ "__print_array" },
};

/* The same for those that take the name of a field. */
static const char *const accessors[][2] = {
	{ "str" },     { "dynamic_array" },	 { "dynamic_array_len" },
	{ "bitmask" }, { "cpumask", "bitmask" },
};

static struct term expression_read(struct reader *reader);
static struct term unary_read(struct reader *reader);

static bool starts(struct reader *reader, const char *token)
{
	reader->at += strspn(reader->at, " \t\n");
	return !strncmp(reader->at, token, strlen(token));
}

static bool take(struct reader *reader, const char *token)
{
	const bool found = starts(reader, token);

	reader->at += found ? strlen(token) : 0;
	return found;
}

static void expect(struct reader *reader, const char *token)
{
	reader->failed |= !take(reader, token);
}

static const char *token_take(struct reader *reader)
{
	starts(reader, "");
	const size_t length = c_token_length(reader->at);

	reader->at += length;
	reader->failed |= !length;
	return term_printf(reader->texts, "%.*s", (int)length, reader->at - length).text;
}

/* Skips to the end of the parenthesis that was just opened. */
static struct term rest_skip(struct reader *reader)
{
	for (int depth = 1; depth && *reader->at; reader->at += c_token_length(reader->at))
		depth += (*reader->at == '(') - (*reader->at == ')');
	return UNKNOWN;
}

static const struct trace_field *field_take(struct reader *reader)
{
	const char *name = token_take(reader);

	vec_each(&reader->format->fields, field)
		if (!strcmp(field->name, name))
			return field->is_lost ? NULL : field;
	return NULL;
}

static struct term field_read(struct reader *reader)
{
	const struct trace_field *field = field_take(reader);

	if (!field)
		return UNKNOWN;
	struct term term = term_printf(reader->texts, "REC->%s", field->name);

	term.is_string = field->is_array;
	term.is_narrow = !field->is_array && field->size_bytes <= sizeof(int);
	term.is_signed = field->is_signed || (term.is_narrow && field->size_bytes < sizeof(int));
	if (!take(reader, "["))
		return term;
	const struct term index = expression_read(reader);

	expect(reader, "]");
	return index.text && field->is_array
		       ? term_printf(reader->texts, "REC->%s[%s]", field->name, index.text)
		       : UNKNOWN;
}

static struct term number_read(struct reader *reader, const char *token)
{
	char *suffix;
	const u64 value = strtoull(token, &suffix, 0);
	const bool is_unsigned = strpbrk(suffix, "uU"),
		   is_narrow = !strpbrk(suffix, "lL") &&
			       value <= (*token == '0' || is_unsigned ? UINT32_MAX : INT32_MAX);

	return term_constant(reader->texts, (s64)value,
			     !is_unsigned && value <= (is_narrow ? INT32_MAX : INT64_MAX),
			     is_narrow);
}

static struct term string_read(struct reader *reader, const char *token)
{
	struct term term = { token };

	while (starts(reader, "\""))
		term = term_printf(reader->texts, "%.*s%s", (int)strlen(term.text) - 1, term.text,
				   token_take(reader) + 1);
	term.is_string = true;
	return term;
}

/* An entry of a table: { value, "name" }. One whose value is not known names nothing. */
static struct term entry_read(struct reader *reader)
{
	if (take(reader, "}"))
		return (struct term){ "" };
	const struct term value = expression_read(reader);
	const struct term name =
		take(reader, ",") && !starts(reader, "}") ? expression_read(reader) : UNKNOWN;

	take(reader, ",");
	expect(reader, "}");
	return value.is_constant && name.is_string && *name.text == '"'
		       ? term_printf(reader->texts, "{ %s, %s }", value.text, name.text)
		       : (struct term){ "" };
}

static struct terms arguments_read(struct reader *reader)
{
	struct terms arguments = { 0 };

	while (!reader->failed && !take(reader, ")")) {
		const struct term argument =
			take(reader, "{") ? entry_read(reader) : expression_read(reader);

		if (!argument.text || *argument.text)
			vec_push(&arguments, argument);
		if (!starts(reader, ")"))
			expect(reader, ",");
	}
	return arguments;
}

static struct term helper_call(struct reader *reader, const char *name,
			       const struct terms *arguments)
{
	AUTO_BUFFER struct buffer list = { 0 };

	vec_each(arguments, argument) {
		if (!argument->text)
			return UNKNOWN;
		buffer_printf(&list, "%s%s", list.count ? ", " : "", argument->text);
	}
	/* An empty table is an error to libtraceevent. */
	if ((strstr(name, "flags") || strstr(name, "symbolic")) &&
	    !strchr(buffer_string(&list), '{'))
		buffer_add_string(&list, ", { 9223372036854775807, \"?\" }");
	return (struct term){ term_printf(reader->texts, "%s(%s)", name, buffer_string(&list)).text,
			      .is_string = true };
}

/* The coarse clock advances once in a jiffy. */
static s64 jiffies_in_a_second(void)
{
	struct timespec step = { 0 };

	clock_getres(CLOCK_MONOTONIC_COARSE, &step);
	return ((s64)NS_PER_S + step.tv_nsec / 2) / MAX(step.tv_nsec, 1);
}

static struct term bytes_swapped(struct strings *texts, struct term term, s64 count)
{
	struct term swapped = term_constant(texts, 0, false, false);

	for (s64 i = 0; i < count; i++) {
		const struct term byte = term_cast(
			texts,
			term_binary(texts, term, ">>", term_constant(texts, 8 * i, true, true)), 1,
			false);

		swapped = term_binary(
			texts,
			term_binary(texts, swapped, "<<", term_constant(texts, 8, true, true)), "|",
			byte);
	}
	return swapped;
}

static struct term function_call(struct reader *reader, const char *name)
{
	AUTO_VEC struct terms arguments = arguments_read(reader);
	struct strings *texts = reader->texts;
	const char *swap = strstr(name, "swab") ?: strstr(name, "bswap");

	if (!arguments.count)
		return UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++)
		if (!strcmp(name, helpers[i][0]))
			return helper_call(reader, helpers[i][1] ?: name, &arguments);
	if (!strcmp(name, "__builtin_expect"))
		return arguments.items[0];
	if (!strcmp(name, "__builtin_constant_p"))
		return term_constant(texts, arguments.items[0].is_constant, true, true);
	if (!strcmp(name, "jiffies_to_msecs"))
		return term_binary(texts,
				   term_binary(texts, arguments.items[0], "*",
					       term_constant(texts, 1000, false, false)),
				   "/", term_constant(texts, jiffies_in_a_second(), false, false));
	const s64 bits = swap ? strtol(swap + strcspn(swap, "0123456789"), NULL, 10) : 0;

	return bits > 0 && bits <= 64 ? bytes_swapped(texts, arguments.items[0], bits / 8)
				      : UNKNOWN;
}

static struct term accessor_call(struct reader *reader, const char *name)
{
	const struct trace_field *field = field_take(reader);

	expect(reader, ")");
	name += strlen(strstr(name, "__get_rel_") ? "__get_rel_" : "__get_");
	for (size_t i = 0; field && i < ARRAY_SIZE(accessors); i++)
		if (!strcmp(name, accessors[i][0]))
			return (struct term){ term_printf(reader->texts, "__get_%s(%s)",
							  accessors[i][1] ?: name, field->name)
						      .text,
					      .is_string = !strstr(name, "_len") };
	return UNKNOWN;
}

/* After an opening parenthesis: takes a type and the closing one, if that is what follows. */
static bool type_take(struct reader *reader, struct c_type *type)
{
	const size_t length = strspn(
		reader->at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ *");
	const char *start = reader->at + strspn(reader->at, " ");
	size_t kept = (size_t)(reader->at + length - start);

	while (kept && start[kept - 1] == ' ')
		kept--;
	AUTO_FREE char *spelling = xstrndup(start, kept);

	if (!kept || reader->at[length] != ')' || isdigit((unsigned char)*start))
		return false;
	*type = spelling[kept - 1] == '*' ? (struct c_type){ C_POINTER, .size_bytes = sizeof(u64) }
					  : btf_c_type_named(reader->constants->kernel, spelling);
	if (!type->class && strncmp(spelling, "enum ", strlen("enum ")) != 0 &&
	    strncmp(spelling, "struct ", strlen("struct ")) != 0)
		return false;
	reader->at += length + 1;
	return true;
}

static struct term parenthesis_read(struct reader *reader)
{
	struct c_type type;

	if (starts(reader, "{"))
		return rest_skip(reader);
	if (!type_take(reader, &type)) {
		const struct term term = expression_read(reader);

		expect(reader, ")");
		return term;
	}
	const struct term term = unary_read(reader);

	if (!type.class || (type.class == C_POINTER && term.is_string))
		return term;
	if (type.name && !strcmp(type.name, "_Bool"))
		return term_unary(reader->texts, '!', term_unary(reader->texts, '!', term));
	return term_cast(reader->texts, term, type.size_bytes, type.is_signed);
}

static struct term name_read(struct reader *reader, const char *name)
{
	struct c_type type;
	s64 value;

	if (!strcmp(name, "REC") && take(reader, "->"))
		return field_read(reader);
	if (!take(reader, "("))
		return constants_find(reader->constants, name, &value)
			       ? term_constant(reader->texts, value,
					       value <= INT32_MAX || value > UINT32_MAX,
					       value >= INT32_MIN && value <= UINT32_MAX)
			       : UNKNOWN;
	if (!strcmp(name, "sizeof") && type_take(reader, &type))
		return type.size_bytes
			       ? term_constant(reader->texts, (s64)type.size_bytes, false, false)
			       : UNKNOWN;
	if (!strcmp(name, "sizeof") && take(reader, "REC->")) {
		const struct trace_field *field = field_take(reader);
		const bool is_whole = field && starts(reader, ")");

		rest_skip(reader);
		return is_whole ? term_constant(reader->texts, field->size_bytes, false, false)
				: UNKNOWN;
	}
	return strncmp(name, "__get_", strlen("__get_")) ? function_call(reader, name)
							 : accessor_call(reader, name);
}

static struct term unary_read(struct reader *reader)
{
	const char *token = token_take(reader);

	if (reader->failed)
		return UNKNOWN;
	if (*token == '(')
		return parenthesis_read(reader);
	if (*token == '"')
		return string_read(reader, token);
	if (*token == '\'')
		return strlen(token) == strlen("'x'")
			       ? term_constant(reader->texts, token[1], true, true)
			       : UNKNOWN;
	if (isdigit((unsigned char)*token))
		return number_read(reader, token);
	if (isalpha((unsigned char)*token) || *token == '_')
		return name_read(reader, token);
	reader->failed |= !strchr("-+~!&*", *token);
	const struct term term = unary_read(reader);

	/* The address of an array is that array. */
	return *token == '*' || (*token == '&' && !term.is_string)
		       ? UNKNOWN
		       : term_unary(reader->texts, *token, term);
}

static struct term binary_read(struct reader *reader, int least)
{
	struct term left = unary_read(reader);

	while (!reader->failed) {
		const struct operator* found = operators;

		while (found < operators + ARRAY_SIZE(operators) &&
		       !starts(reader, found->spelling))
			found++;
		if (found == operators + ARRAY_SIZE(operators) || found->precedence < least)
			break;
		take(reader, found->spelling);
		const struct term right = binary_read(reader, found->precedence + 1);

		left = left.is_string || right.is_string
			       ? UNKNOWN
			       : term_binary(reader->texts, left, found->spelling, right);
	}
	return left;
}

static struct term expression_read(struct reader *reader)
{
	const struct term condition = binary_read(reader, 1);

	if (reader->failed || !take(reader, "?"))
		return condition;
	const struct term yes = starts(reader, ":") ? condition : expression_read(reader);

	expect(reader, ":");
	const struct term no = expression_read(reader);

	/* The address of an array is never NULL. */
	return condition.is_string ? yes : term_choice(reader->texts, condition, yes, no);
}

// NOLINTEND(misc-no-recursion)

struct term trace_expression_read(const char *expression, const struct trace_format *format,
				  struct constants *constants, struct strings *texts)
{
	struct reader reader = { expression, format, constants, texts };
	const struct term term = expression_read(&reader);

	return reader.failed || (starts(&reader, "") && *reader.at) ? UNKNOWN : term;
}
