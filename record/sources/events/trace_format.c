// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/trace_format.h"

#include <ctype.h>

#include "base/options.h"

#define FIELD_START "\tfield:"
#define LINE_START "\nprint fmt: \""

static bool is_name_letter(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

size_t c_token_length(const char *at)
{
	size_t length = 0;

	if (*at == '"' || *at == '\'') {
		for (length = 1; at[length] && at[length] != *at;)
			length += at[length] == '\\' && at[length + 1] ? 2 : 1;
		return length + !!at[length];
	}
	while (is_name_letter(at[length]))
		length++;
	return length ?: !!*at;
}

static char *trimmed(const char *start, const char *end)
{
	start += strspn(start, " ");
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return xstrndup(start, (size_t)(MAX(start, end) - start));
}

static u32 number_after(const char *line, const char *label)
{
	const char *at = strstr(line, label);

	return at ? (u32)strtoul(at + strlen(label), NULL, 10) : 0;
}

/* As `char comm[16]`, `__data_loc char[] name` or `struct page * page`. */
static struct trace_field field_parse(const char *line)
{
	struct trace_field field = { .origin = FROM_COPY,
				     .offset = number_after(line, "\toffset:"),
				     .size_bytes = number_after(line, "\tsize:"),
				     .is_signed = number_after(line, "\tsigned:") };
	const char *end = line + strcspn(line, ";"),
		   *bracket = memchr(line, '[', (size_t)(end - line));
	char *after;

	if (!strncmp(line, "__data_loc ", strlen("__data_loc ")) ||
	    !strncmp(line, "__rel_loc ", strlen("__rel_loc "))) {
		field.origin = line[2] == 'd' ? FROM_LOCATED : FROM_RELATIVE;
		line = strchr(line, ' ');
	} else if (bracket && end[-1] == ']') {
		field.length = (u32)strtoul(bracket + 1, &after, 10);
		field.length = *after == ']' ? field.length : 0;
		end = bracket;
	}
	const char *name = end;

	while (name > line && is_name_letter(name[-1]))
		name--;
	field.is_array = bracket || field.origin != FROM_COPY;
	field.name = xstrndup(name, (size_t)(end - name));
	field.type = trimmed(line, bracket && bracket < name ? bracket : name);
	return field;
}

static struct strings expressions_split(const char *at)
{
	struct strings expressions = { 0 };
	const char *start = at;

	for (int depth = 0; *at; at += c_token_length(at)) {
		depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
		if (*at != ',' || depth)
			continue;
		vec_push(&expressions, trimmed(start, at));
		start = at + 1;
	}
	if (start[strspn(start, " \n")])
		vec_push(&expressions, trimmed(start, at));
	return expressions;
}

static void values_release(struct trace_format *format)
{
	vec_each(&format->values, value) {
		free(value->before);
		free(value->conversion);
		free(value->expression);
	}
	vec_release(&format->values);
}

static size_t conversion_length(const char *at)
{
	size_t length = 1 + strspn(at + 1, "-+ #0123456789.*hlLzZtj");

	if (at[length] != 'p')
		return length + !!at[length];
	while (isalnum((unsigned char)at[length]))
		length++;
	return length;
}

/* False unless @line has as many conversions as there are @expressions. */
static bool values_match(struct trace_format *format, const char *line,
			 const struct strings *expressions)
{
	const char *start = line;

	for (const char *at = line; (at = strchr(at, '%'));) {
		const size_t length = conversion_length(at);

		for (size_t i = 1; at[1] != '%' && i <= length; i++) {
			if (i < length && at[i] != '*')
				continue;
			if (!expressions->items || format->values.count >= expressions->count)
				return false;
			vec_push(&format->values,
				 (struct trace_value){
					 xstrndup(start, (size_t)(at - MIN(at, start))),
					 xstrndup(at, i < length ? 0 : length),
					 xstrdup(expressions->items[format->values.count]) });
			start = i < length ? at : at + length;
		}
		at += length;
	}
	if (format->values.count == expressions->count)
		format->rest = xstrdup(start);
	return format->rest;
}

static bool quotes_pair_up(const char *at)
{
	for (size_t length; (length = c_token_length(at)); at += length)
		if (*at == '"' && (length == 1 || at[length - 1] != '"'))
			return false;
	return true;
}

/* The kernel does not escape a quote in the line, so its end is the one that fits. */
static void line_parse(struct trace_format *format, const char *start)
{
	for (const char *end = start; (end = strchr(end, '"')); end++) {
		if ((end[1] != ',' && end[1 + strspn(end + 1, "\n")]) || !quotes_pair_up(end + 1))
			continue;
		AUTO_FREE char *line = xstrndup(start, (size_t)(end - start));
		AUTO_LIST struct strings expressions = expressions_split(end + 1 + (end[1] == ','));

		if (values_match(format, line, &expressions))
			return;
		values_release(format);
	}
}

bool trace_format_parse(struct trace_format *format, const char *text)
{
	const char *line = strstr(text, LINE_START), *own = strstr(text, "\n\n");

	*format = (struct trace_format){ .id = number_after(text, "\nID: ") };
	if (!own)
		return false;
	for (const char *at = own; (at = strstr(at, FIELD_START)) && (!line || at < line); at++) {
		AUTO_FREE char *declaration = xstrndup(at, strcspn(at, "\n"));

		vec_push(&format->fields, field_parse(declaration + strlen(FIELD_START)));
	}
	if (line)
		line_parse(format, line + strlen(LINE_START));
	return format->id;
}

void trace_format_release(struct trace_format *format)
{
	vec_each(&format->fields, field) {
		free(field->type);
		free(field->name);
	}
	vec_release(&format->fields);
	values_release(format);
	free(TAKE(format->rest));
}

/* Where @expression next names the field: after `REC->`, or as the operand of a `__get_...`. */
static const char *field_find(const char *expression, const char *name)
{
	const char *previous = "", *earlier = "";

	for (const char *at = expression; *at; at += c_token_length(at)) {
		if (*at == ' ')
			continue;
		if (c_token_length(at) == strlen(name) && !strncmp(at, name, strlen(name)) &&
		    ((*previous == '>' && *earlier == '-') ||
		     (*previous == '(' && !strncmp(earlier, "__get_", strlen("__get_")))))
			return at;
		earlier = previous;
		previous = at;
	}
	return NULL;
}

bool expression_uses_field(const char *expression, const char *name)
{
	return field_find(expression, name);
}

bool expression_is_field(const char *expression, const char *name)
{
	const char *found = field_find(expression, name);

	if (!found || found[strlen(name) + strspn(found + strlen(name), ") ")])
		return false;
	found -= found[-1] == '>' ? strlen("REC->") : 0;
	for (const char *at = expression; at < found; at++)
		if (!is_name_letter(*at) && !strchr("()*& ", *at))
			return false;
	return !memmem(expression, (size_t)(MAX(found, expression) - expression), "REC",
		       strlen("REC"));
}
