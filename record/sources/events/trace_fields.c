// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/trace_fields.h"

#include "record/sources/arguments/btf_types.h"
#include "record/sources/arguments/registers.h"
#include "record/sources/events/trace_expression.h"

/* A longer array is one text. */
#define ELEMENTS_MAX 8
/* A field takes at most that many columns, and the event needs a few of its own. */
#define ARGUMENTS_MAX 230
#define RAW_PREFIX "raw."
/* In a line, for a value that only the kernel can calculate. */
#define UNKNOWN_MARK "[unknown]"
#define COMMON_FIELDS_TEXT \
	"name: event\nID: 0\nformat:\n" \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"

struct translation {
	struct named_event *event;
	struct trace_format *format;
	const struct btf *types;
	struct fetch_plan *plan;
	bool is_syscall;
	struct buffer declarations, columns; /* of the new format */
	u32 offset; /* of its next field */
};

static void field_declare(struct translation *translation, const char *declaration, u32 size_bytes,
			  bool is_signed)
{
	buffer_printf(&translation->declarations, "\tfield:%s;\toffset:%u;\tsize:%u;\tsigned:%d;\n",
		      declaration, translation->offset, size_bytes, is_signed);
	translation->offset += (size_bytes + 7) & ~7U;
}

static void text_declare(struct translation *translation, const char *type, const char *name)
{
	AUTO_FREE char *declaration = xasprintf("__data_loc %s[] %s", type, name);

	field_declare(translation, declaration, sizeof(u32), false);
}

/* @printed: it fills the field that is declared next, or last. */
static void column_add(struct translation *translation, const struct trace_field *field,
		       char *column, struct argument argument, bool printed)
{
	if (printed)
		buffer_printf(&translation->columns, "%s%s", translation->columns.count ? "," : "",
			      column);
	argument.column = column;
	argument.summary = xasprintf("%s%s", field->type, field->is_array ? "[]" : "");
	arguments_push(&translation->event->arguments, argument);
}

static char *visible(const struct trace_field *field)
{
	return xasprintf(ARGUMENT_PREFIX "%s", field->name);
}

static char *hidden(const struct trace_field *field)
{
	return xasprintf(RAW_PREFIX "%s", field->name);
}

static struct argument argument_of(const struct trace_field *field, enum argument_look look)
{
	return (struct argument){ .origin = field->origin,
				  .look = look,
				  .offset = field->offset - TRACE_HEADER_BYTES,
				  .size_bytes = field->size_bytes,
				  .is_signed = field->is_signed && look == LOOK_NUMBER };
}

/* The first value that is just @field, and whose conversion ends with @ending or has it after %p.
 */
static struct trace_value *value_find(const struct translation *translation,
				      const struct trace_field *field, const char *kinds,
				      bool after_p)
{
	vec_each(&translation->format->values, value) {
		const char *pointer = strchr(value->conversion, 'p');
		const size_t length = strlen(value->conversion);
		const char *letter = after_p		  ? (pointer ? pointer + 1 : NULL)
				     : pointer || !length ? NULL
							  : value->conversion + length - 1;

		if (letter && (*kinds ? *letter && strchr(kinds, *letter) : !*letter) &&
		    expression_is_field(value->expression, field->name))
			return value;
	}
	return NULL;
}

static void value_replace(struct trace_value *value, const char *name)
{
	free(value->expression);
	value->expression = xasprintf("__get_str(%s)", name);
	value->is_rewritten = true;
	if (!strchr(value->conversion, 'p'))
		return;
	char *letter = strchr(value->conversion, 'p');

	letter[0] = 's';
	letter[1] = 0;
}

static bool is_used(const struct translation *translation, const struct trace_field *field,
		    const char *within)
{
	vec_each(&translation->format->values, value)
		if (expression_uses_field(value->expression, field->name) &&
		    strstr(value->expression, within))
			return true;
	return false;
}

static bool string_fetch(struct translation *translation, const struct trace_field *field,
			 struct argument *out)
{
	struct fetch fetch = fetch_at((u16)field->offset, translation->is_syscall);

	fetch.form = FETCH_STRING;
	*out = (struct argument){ .origin = FROM_FETCH,
				  .look = LOOK_FETCHED,
				  .offset = translation->plan->count };
	return fetch_plan_add(translation->plan, fetch);
}

/* libtraceevent calculates in 64 bits, so a signed field is as wide. */
static void number_add(struct translation *translation, const struct trace_field *field,
		       char *column, struct argument argument)
{
	AUTO_FREE char *declaration =
		xasprintf("%s %s", argument.is_signed ? "long" : "unsigned long", field->name);

	field_declare(translation, declaration, sizeof(u64), argument.is_signed);
	column_add(translation, field, column, argument, true);
}

/* The line gets the text in place of the number, wherever it shows the field as one of @kinds. */
static void text_print(struct translation *translation, const struct trace_field *field,
		       const char *kinds, bool after_p)
{
	AUTO_FREE char *name = xasprintf("%s_as_text", field->name);

	text_declare(translation, "char", name);
	for (struct trace_value *value; (value = value_find(translation, field, kinds, after_p));)
		value_replace(value, name);
}

static void raw_number_add(struct translation *translation, const struct trace_field *field)
{
	if (is_used(translation, field, ""))
		number_add(translation, field, hidden(field), argument_of(field, LOOK_NUMBER));
}

static void function_add(struct translation *translation, const struct trace_field *field)
{
	const bool exactly = value_find(translation, field, "SFB", true);

	column_add(translation, field, visible(field), argument_of(field, LOOK_FUNCTION), !exactly);
	if (exactly)
		column_add(translation, field,
			   xasprintf(RAW_PREFIX "%s" ARGUMENT_TEXT_SUFFIX, field->name),
			   argument_of(field, LOOK_FUNCTION_OFFSET), true);
	text_print(translation, field, "sfSFB", true);
	raw_number_add(translation, field);
}

/* The kernel stores each argument of a system call as a whole register. */
static void syscall_argument_add(struct translation *translation, const struct trace_field *field)
{
	const struct c_type type = btf_c_type_named(translation->types, field->type);
	struct argument argument = argument_of(field,
					       strchr(field->type, '*') ? LOOK_HEX : LOOK_NUMBER),
			twin;

	if (type.class == C_INTEGER && type.size_bytes < field->size_bytes) {
		raw_number_add(translation, field);
		argument.size_bytes = (u32)type.size_bytes;
		argument.is_signed = type.is_signed;
		return column_add(translation, field, visible(field), argument, false);
	}
	argument.is_signed |= type.is_signed;
	number_add(translation, field, visible(field), argument);
	if (!strcmp(field->type, "const char *") && !argument_name_is_buffer(field->name) &&
	    string_fetch(translation, field, &twin))
		column_add(translation, field,
			   xasprintf(ARGUMENT_PREFIX "%s" ARGUMENT_TEXT_SUFFIX, field->name), twin,
			   false);
}

static void scalar_add(struct translation *translation, const struct trace_field *field)
{
	const bool is_pointer = strchr(field->type, '*');
	struct argument string;

	if (translation->is_syscall) {
		syscall_argument_add(translation, field);
	} else if (value_find(translation, field, "sfSFB", true)) {
		function_add(translation, field);
	} else if (!strcmp(field->type, "dev_t")) {
		column_add(translation, field, visible(field), argument_of(field, LOOK_DEVICE),
			   false);
		raw_number_add(translation, field);
	} else if (is_pointer && value_find(translation, field, "s", false) &&
		   string_fetch(translation, field, &string)) {
		column_add(translation, field, visible(field), string, true);
		text_print(translation, field, "s", false);
		raw_number_add(translation, field);
	} else {
		number_add(translation, field, visible(field),
			   argument_of(field, is_pointer || value_find(translation, field, "", true)
						      ? LOOK_HEX
						      : LOOK_NUMBER));
	}
}

static u32 element_size(const struct translation *translation, const struct trace_field *field)
{
	u64 size_bytes = field->length ? field->size_bytes / field->length
			 : strchr(field->type, '*')
				 ? sizeof(u64)
				 : btf_c_type_named(translation->types, field->type).size_bytes;

	return size_bytes == 2 || size_bytes == 4 || size_bytes == 8 ? (u32)size_bytes : 1;
}

static enum argument_look array_look(const struct translation *translation,
				     const struct trace_field *field)
{
	const struct trace_value *address = value_find(translation, field, "Ii", true);
	const bool is_binary = is_used(translation, field, "__get_dynamic") ||
			       is_used(translation, field, "__get_rel_dynamic") ||
			       is_used(translation, field, "__print_hex") ||
			       is_used(translation, field, "mask(") ||
			       value_find(translation, field, "MmUh", true);

	if (address && strchr(address->conversion, 'S'))
		return LOOK_SOCKET_ADDRESS;
	if (address && field->origin == FROM_COPY &&
	    (field->size_bytes == 4 || field->size_bytes == 16))
		return LOOK_IP_ADDRESS;
	return !is_binary && !address &&
			       (!strcmp(field->type, "char") ||
				!strcmp(field->type, "const char") ||
				value_find(translation, field, "s", false))
		       ? LOOK_STRING
		       : LOOK_LIST;
}

static void elements_add(struct translation *translation, const struct trace_field *field,
			 u32 element_bytes)
{
	for (u32 at = 0; at < field->size_bytes; at += element_bytes) {
		struct argument element = argument_of(field, LOOK_NUMBER);

		element.offset += at;
		element.size_bytes = element_bytes;
		column_add(translation, field,
			   xasprintf(ARGUMENT_PREFIX "%s_%u", field->name, at / element_bytes),
			   element, true);
	}
}

static void array_add(struct translation *translation, const struct trace_field *field)
{
	const enum argument_look look = array_look(translation, field);
	const u32 element_bytes = look == LOOK_LIST ? element_size(translation, field) : 1;
	AUTO_FREE char *type =
		look == LOOK_STRING ? xstrdup("char") : xasprintf("u%u", element_bytes * 8);
	AUTO_FREE char *declaration =
		xasprintf("%s %s[%u]", type, field->name, field->size_bytes / element_bytes);
	struct argument argument = argument_of(field, look);

	if (look == LOOK_SOCKET_ADDRESS && field->origin != FROM_COPY) {
		column_add(translation, field, visible(field), argument, true);
		return text_print(translation, field, "Ii", true);
	}
	if (field->origin == FROM_COPY)
		field_declare(translation, declaration,
			      field->size_bytes / element_bytes * element_bytes, false);
	else
		text_declare(translation, type, field->name);
	if (field->origin == FROM_COPY && element_bytes > 1 &&
	    field->size_bytes % element_bytes == 0 &&
	    field->size_bytes <= element_bytes * ELEMENTS_MAX)
		return elements_add(translation, field, element_bytes);
	argument.element_bytes = element_bytes;
	column_add(translation, field, visible(field), argument, look == LOOK_STRING);
	if (look != LOOK_STRING)
		column_add(translation, field, hidden(field), argument_of(field, LOOK_BYTES), true);
}

static void literal_add(struct buffer *out, const char *text)
{
	for (; *text; text++)
		if (*text == '\n' || *text == '\t')
			buffer_add_string(out, *text == '\n' ? "\\n" : "\\t");
		else
			buffer_printf(out, strchr("\"\\", *text) ? "\\%c" : "%c", *text);
}

/* Whether libtraceevent prints @term as the kernel does. It may change @conversion to that end. */
static bool conversion_suits(char *conversion, struct term term)
{
	char *pointer = strchr(conversion, 'p');

	if (!pointer)
		return term.text &&
		       term.is_string == (*conversion && conversion[strlen(conversion) - 1] == 's');
	if (pointer[1] == 'x' || pointer[1] == 'K')
		pointer[1] = 0;
	return term.text &&
	       (pointer[1] ? term.is_string && strchr("IiMmUh", pointer[1]) : !term.is_string);
}

/* The kernel writes 0x before a zero too, where the C library does not. */
static void conversion_add(struct buffer *line, const char *conversion)
{
	char *rest;

	if (strncmp(conversion, "%#", strlen("%#")) != 0 ||
	    conversion[strlen(conversion) - 1] != 'x' || strchr("-*123456789", conversion[2]))
		return buffer_add_string(line, conversion);
	const long width = strtol(conversion + strlen("%#"), &rest, 10) - (long)strlen("0x");

	buffer_printf(line, "0x%%0%ld%s", MAX(width, 1), rest);
}

/* Appends the conversion at @value, after any widths that it takes. Returns the next one. */
static struct trace_value *conversion_write(const struct translation *translation,
					    struct trace_value *value, struct constants *constants,
					    struct buffer *line, struct buffer *values)
{
	AUTO_LIST struct strings texts = { 0 };
	const size_t before = values->count;
	bool is_known = true;

	for (;; value++) {
		const struct term term =
			value->is_rewritten
				? (struct term){ value->expression, .is_string = true }
				: trace_expression_read(value->expression, translation->format,
							constants, &texts);

		literal_add(line, value->before);
		is_known &= conversion_suits(value->conversion, term);
		buffer_printf(values, ", %s", term.text ?: "");
		if (*value->conversion)
			break;
	}
	conversion_add(line, is_known ? value->conversion : UNKNOWN_MARK);
	values->count = is_known ? values->count : before;
	return value + 1;
}

/* NULL where the line would say less than the fields do. */
static char *format_write(struct translation *translation, struct constants *constants)
{
	const struct trace_format *format = translation->format;
	AUTO_BUFFER struct buffer line = { 0 }, values = { 0 };
	size_t unknown = 0;

	for (struct trace_value *value = format->values.items;
	     value && value < format->values.items + format->values.count;) {
		const size_t before = values.count;

		value = conversion_write(translation, value, constants, &line, &values);
		unknown += values.count == before;
	}
	literal_add(&line, format->rest);
	if (unknown && (translation->is_syscall || 2 * unknown > format->values.count))
		return NULL;
	return xasprintf(COMMON_FIELDS_TEXT "%s\nprint fmt: \"%s\"%s\n",
			 buffer_string(&translation->declarations), buffer_string(&line),
			 buffer_string(&values));
}

static void extent_note(struct hit_plan *plan, const struct trace_field *field)
{
	plan->fixed_bytes = (u16)MAX(plan->fixed_bytes, field->offset + field->size_bytes);
	if (field->origin == FROM_COPY)
		return;
	plan->last_dynamic = (u16)field->offset;
	plan->dynamic_base =
		field->origin == FROM_RELATIVE ? (u16)(field->offset + sizeof(u32)) : 0;
}

void trace_fields_describe(struct named_event *event, struct trace_format *format,
			   struct constants *constants)
{
	vec_push(&event->sites, (struct event_site){ .plan.fixed_bytes = TRACE_HEADER_BYTES });
	struct hit_plan *plan = &event->sites.items->plan;
	struct translation translation = {
		event,
		format,
		constants->kernel,
		&plan->arguments,
		.is_syscall = named_event_is_syscall(event),
		.offset = TRACE_HEADER_BYTES,
	};

	vec_each(&format->fields, field) {
		const u32 size_bytes = field->size_bytes;

		if (translation.is_syscall && !strcmp(field->name, "__syscall_nr"))
			continue;
		/* A program gets a system call's registers, and not what the kernel reads through
		 * them. */
		if ((translation.is_syscall && field->origin != FROM_COPY) ||
		    field->offset < TRACE_HEADER_BYTES || event->arguments.count > ARGUMENTS_MAX ||
		    !size_bytes) {
			field->is_lost = true;
			continue;
		}
		extent_note(plan, field);
		if (field->is_array || size_bytes > sizeof(u64) || size_bytes & (size_bytes - 1))
			array_add(&translation, field);
		else
			scalar_add(&translation, field);
	}
	fetch_plan_finish(&plan->arguments);
	event->format = format->rest ? format_write(&translation, constants) : NULL;
	event->format_columns = xstrdup(buffer_string(&translation.columns));
	vec_release(&translation.declarations);
	vec_release(&translation.columns);
}
