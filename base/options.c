// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/options.h"

#include "base/suggest.h"
#include "base/units.h"

#define RANGE_MAX_NUMBERS 65536
#define HELP_COLUMN 26
#define HELP_WIDTH 80

bool option_flag(const char *value UNUSED, void *into, struct error *err UNUSED)
{
	*(bool *)into = true;
	return true;
}

bool option_string(const char *value, void *into, struct error *err)
{
	*(const char **)into = value;
	return *value || fail(err, ERR_USAGE, "the value is empty");
}

bool option_strings(const char *value, void *into, struct error *err)
{
	vec_push((struct strings *)into, value);
	return *value || fail(err, ERR_USAGE, "the value is empty");
}

bool option_count(const char *value, void *into, struct error *err)
{
	return count_parse(value, into, err);
}

static bool above_zero(const uint64_t *value, struct error *err)
{
	return *value || fail(err, ERR_USAGE, "the value must be above zero");
}

bool option_positive(const char *value, void *into, struct error *err)
{
	return count_parse(value, into, err) && above_zero(into, err);
}

bool option_duration(const char *value, void *into, struct error *err)
{
	return duration_parse(value, into, err) && above_zero(into, err);
}

bool option_size(const char *value, void *into, struct error *err)
{
	return size_parse(value, into, err) && above_zero(into, err);
}

static bool range_add(const char *range, struct numbers *numbers, struct error *err)
{
	const char *dash = strchr(range + 1, '-');
	AUTO_FREE char *start = xstrndup(range, dash ? (size_t)(dash - range) : strlen(range));
	uint64_t first, last;

	if (!count_parse(start, &first, err) || !count_parse(dash ? dash + 1 : start, &last, err))
		return false;
	if (last < first || last - first > RANGE_MAX_NUMBERS)
		return fail(err, ERR_USAGE, "the range %s is backwards or too long", range);
	for (uint64_t i = 0; i <= last - first; i++)
		vec_push(numbers, first + i);
	return true;
}

bool option_numbers(const char *value, void *into, struct error *err)
{
	/* pidof and pgrep separate their numbers with blanks. */
	AUTO_FREE char *copy = xstrdup(value);
	char *rest, *range = strtok_r(copy, ", \t\n", &rest);

	if (!range)
		return fail(err, ERR_USAGE, "the list is empty; write it like 1,4-7");
	for (; range; range = strtok_r(NULL, ", \t\n", &rest))
		if (!range_add(range, into, err))
			return false;
	return true;
}

struct parser {
	const struct option_group *groups;
	size_t group_count;
	char *const *next;
	struct error *err;
};

/* Looks up @name, or @letter if @name is NULL. */
static const struct option_spec *spec_find(const struct parser *parser, const char *name,
					   char letter, void **target)
{
	struct suggestions near = { .wanted = name };

	for (size_t i = 0; i < parser->group_count; i++) {
		*target = parser->groups[i].target;
		for (const struct option_spec *spec = parser->groups[i].specs; spec && spec->name;
		     spec++) {
			if (name ? !strcmp(name, spec->name) : letter == spec->letter)
				return spec;
			if (name)
				suggest_consider(&near, spec->name);
		}
	}
	if (!name)
		error_set(parser->err, ERR_USAGE, "unknown option -%c", letter);
	else
		error_set(parser->err, ERR_USAGE, "unknown option --%s", name);
	if (near.count)
		error_append(parser->err, "; did you mean --%s?", near.best[0].name);
	return NULL;
}

static bool spec_apply(struct parser *parser, const struct option_spec *spec, void *target,
		       const char *spelling, const char *value)
{
	if (!spec->value_name && value)
		return fail(parser->err, ERR_USAGE, "%s takes no value", spelling);
	if (spec->value_name && !value) {
		if (!*parser->next)
			return fail(parser->err, ERR_USAGE, "%s needs a value: %s %s", spelling,
				    spelling, spec->value_name);
		value = *parser->next++;
	}
	if (spec->parse(value, (char *)target + spec->offset, parser->err))
		return true;
	error_prepend(parser->err, "%s: ", spelling);
	return false;
}

static bool long_parse(struct parser *parser, const char *word)
{
	size_t length = strcspn(word, "=");
	AUTO_FREE char *spelling = xstrndup(word, length);
	void *target = NULL;
	const struct option_spec *spec = spec_find(parser, spelling + 2, 0, &target);

	return spec &&
	       spec_apply(parser, spec, target, spelling, word[length] ? word + length + 1 : NULL);
}

static bool letters_parse(struct parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const char spelling[] = { '-', *letters, 0 };
		void *target = NULL;
		const struct option_spec *spec = spec_find(parser, NULL, *letters, &target);

		if (spec && spec->value_name)
			return spec_apply(parser, spec, target, spelling,
					  letters[1] ? letters + 1 : NULL);
		if (!spec || !spec_apply(parser, spec, target, spelling, NULL))
			return false;
	}
	return true;
}

bool options_parse(const struct option_group *groups, size_t group_count, char *const *argv,
		   enum operand_order order, struct strings *operands, struct error *err)
{
	struct parser parser = { groups, group_count, argv, err };

	for (bool ended = false; *parser.next;) {
		const char *word = *parser.next++;

		if (ended || word[0] != '-' || !word[1]) {
			vec_push(operands, word);
			ended |= order == OPERANDS_LAST;
		} else if (!strcmp(word, "--")) {
			ended = true;
		} else if (word[1] == '-' ? !long_parse(&parser, word)
					  : !letters_parse(&parser, word + 1)) {
			return false;
		}
	}
	return true;
}

static void help_print(const char *help, int column, FILE *out)
{
	while (*help) {
		int length = (int)strcspn(help, " ");

		if (column + 1 + length > HELP_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%.*s", MAX(HELP_COLUMN - column, 1), "", length, help);
		help += length + (help[length] == ' ');
	}
	fputc('\n', out);
}

void options_print(const struct option_spec *specs, FILE *out)
{
	for (; specs && specs->name; specs++) {
		int column = specs->letter ? fprintf(out, "  -%c, ", specs->letter)
					   : fprintf(out, "      ");

		column += fprintf(out, "--%s %s", specs->name, specs->value_name ?: "");
		if (column >= HELP_COLUMN) {
			fputc('\n', out);
			column = 0;
		}
		help_print(specs->help, column, out);
	}
}

struct strings list_split(const char *list)
{
	struct strings items = { 0 };

	while (*(list += strspn(list, ", \t"))) {
		size_t length = strcspn(list, ","), kept = length;

		while (list[kept - 1] == ' ' || list[kept - 1] == '\t')
			kept--;
		vec_push(&items, xstrndup(list, kept));
		list += length;
	}
	return items;
}

void list_release(struct strings *list)
{
	vec_each(list, item)
		free((void *)*item);
	vec_release(list);
}
