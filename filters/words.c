// SPDX-License-Identifier: GPL-2.0-or-later
#include "filters/words.h"

#include <ctype.h>
#include <errno.h>

#include "base/errno_names.h"
#include "base/units.h"

struct constant {
	const char *name;
	s64 value;
};

/* Besides each errno's first name. */
static const struct constant constants[] = {
	{ "false", 0 },
	{ "true", 1 },
	{ "EWOULDBLOCK", EWOULDBLOCK },
	{ "ENOTSUP", ENOTSUP },
};

const struct field_info *field_find_word(struct kinds kinds, struct source_range word,
					 bool *ambiguous)
{
	AUTO_FREE char *name = xstrndup(range_bytes(word), word.end - word.start);

	return field_find(kinds, name, ambiguous);
}

#define CHOICES_ROW(name, ...) [FIELD_##name] = (const char *const[]){ __VA_ARGS__, NULL },
static const char *const *const choices[FIELD_COUNT] = { FIELD_CHOICES(CHOICES_ROW) };

const char *field_choice(const struct schema *schema, enum field field, size_t index)
{
	if (field == FIELD_kind)
		return index < schema_kind_count(schema) ? schema_kind(schema, index)->name : NULL;
	for (size_t i = 0; field < FIELD_COUNT && choices[field] && choices[field][i]; i++)
		if (i == index)
			return choices[field][i];
	return NULL;
}

/* Its name is NULL where there is none. */
static struct constant constant_at(size_t index)
{
	if (index >= ERRNO_MAX)
		return constants[index - ERRNO_MAX];
	return (struct constant){ errno_name((s64)index), (s64)index };
}

bool constant_find(struct source_range word, s64 *out)
{
	for (size_t i = 0; i < ERRNO_MAX + ARRAY_SIZE(constants); i++) {
		struct constant constant = constant_at(i);

		*out = constant.value;
		if (constant.name && range_is(word, constant.name))
			return true;
	}
	return false;
}

void constants_suggest(struct suggestions *near)
{
	for (size_t i = 0; i < ERRNO_MAX + ARRAY_SIZE(constants); i++)
		if (constant_at(i).name)
			suggest_consider(near, constant_at(i).name);
}

/* All 64 bits may be given, since addresses and masks are written so. */
static bool hexadecimal_read(const char *digits, s64 *out)
{
	char *end;

	errno = 0;
	*out = (s64)strtoull(digits, &end, 16);
	return !errno && !*end;
}

bool number_read(struct source_range word, struct number_word *out)
{
	AUTO_FREE char *text = xstrndup(range_bytes(word), word.end - word.start);
	struct error ignored;
	u64 value = 0, value_ns = 0;

	*out = (struct number_word){ 0 };
	if (text[0] == '0' && tolower((unsigned char)text[1]) == 'x')
		return out->plain = hexadecimal_read(text, &out->value);
	if (!text[strspn(text, "0123456789.")]) {
		out->plain = count_parse(text, &value, &ignored) && value <= INT64_MAX;
	} else {
		out->is_time =
			text[strlen(text) - 1] != 'M' && duration_parse(text, &value_ns, &ignored);
		out->is_size = size_parse(text, &value, &ignored);
	}
	out->value = (s64)value;
	out->value_ns = (s64)value_ns;
	return out->plain || out->is_time || out->is_size;
}

struct source_range text_content(struct source_range token)
{
	if (*range_bytes(token) == '"' || *range_bytes(token) == '\'') {
		token.start++;
		token.end--;
	}
	return token;
}
