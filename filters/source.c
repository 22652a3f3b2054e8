// SPDX-License-Identifier: GPL-2.0-or-later
#include "filters/source.h"

#include <errno.h>
#include <iconv.h>

#include "filters/utf8.h"

/* Of a long line, this much is shown on each side of the start of a mistake. */
#define CONTEXT_BYTES 60

/* What Windows calls Unicode. PowerShell writes it for every redirection. */
static const char *wide_encoding(const struct buffer *text)
{
	if (text->count < 2)
		return NULL;
	uint8_t first = text->items[0], second = text->items[1];

	if ((first == 0xff && second == 0xfe) || (first && !second))
		return "UTF-16LE";
	return (first == 0xfe && second == 0xff) || (!first && second) ? "UTF-16BE" : NULL;
}

static bool convert(struct buffer *text, const char *encoding)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter == -1)
		return false;

	size_t left = text->count, room = left * 2;
	AUTO_FREE char *converted = xmalloc(room);
	char *in = (char *)text->items, *out = converted;
	bool whole = iconv(converter, &in, &left, &out, &room) != (size_t)-1;

	iconv_close(converter);
	text->count = 0;
	buffer_add(text, converted, (size_t)(out - converted));
	return whole;
}

/* Reads only enough to know that a file is too long, since it may be endless. */
static bool file_load(const char *path, struct buffer *text, struct error *err)
{
	const size_t most_bytes = 2 * FILTER_MAX_BYTES + 4;
	AUTO_FCLOSE FILE *file = fopen(path, "re");

	vec_reserve(text, most_bytes);
	if (file)
		text->count = fread(text->items, 1, most_bytes, file);
	if (!file || ferror(file))
		return fail(err, ERR_USAGE, "cannot read the filter file '%s': %s", path,
			    strerror(errno));

	const char *encoding = text->count < most_bytes ? wide_encoding(text) : NULL;

	if (encoding && !convert(text, encoding))
		return fail(err, ERR_USAGE, "%s is not text; save the filter as UTF-8", path);
	if (text->count >= 3 && !memcmp(text->items, "\xef\xbb\xbf", 3)) {
		text->count -= 3;
		memmove(text->items, text->items + 3, text->count);
	}
	return true;
}

bool filter_source_load(struct filter_source *source, const char *argument, struct error *err)
{
	*source = (struct filter_source){ .argument = xstrdup(argument) };
	if (*argument == '@') {
		source->path = source->argument + 1;
		if (!file_load(source->path, &source->text, err))
			return false;
	} else {
		buffer_add_string(&source->text, argument);
	}
	buffer_string(&source->text);
	if (source->text.count > FILTER_MAX_BYTES)
		return fail(err, ERR_USAGE, "%s is longer than 64 KiB, the limit for a filter",
			    source->path ?: "the expression");
	return true;
}

void filter_source_release(struct filter_source *source)
{
	free(source->argument);
	vec_release(&source->text);
}

bool range_is(struct source_range range, const char *word)
{
	return strlen(word) == range.end - range.start &&
	       !memcmp(range_bytes(range), word, range.end - range.start);
}

/* Copies the character at @at, or a stand-in for one that a terminal would act on. */
static size_t character_show(struct buffer *out, const uint8_t *at, unsigned *columns)
{
	size_t length = utf8_length(at);
	bool control = *at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0);

	/* East Asian scripts and emoji take two columns. */
	*columns = length == 4 || (length == 3 && *at >= 0xe3 && *at <= 0xed) ? 2 : 1;
	if (length && !control)
		buffer_add(out, at, length);
	else
		buffer_add_byte(out, *at == '\t' || *at == '\n' || *at == '\r' ? ' ' : '?');
	return length ?: 1;
}

struct snippet range_snippet(struct source_range range)
{
	AUTO_BUFFER struct buffer shown = { 0 };
	struct snippet excerpt;
	size_t at = range.start;
	unsigned columns;

	while (at < range.end && shown.count < CONTEXT_BYTES)
		at += character_show(&shown, range.source->text.items + at, &columns);
	snprintf(excerpt.text, sizeof(excerpt.text), "%s%s", buffer_string(&shown),
		 at < range.end ? "..." : "");
	return excerpt;
}

static bool ends_line(uint8_t byte)
{
	return byte == '\n' || byte == '\r';
}

static unsigned line_number(const uint8_t *text, size_t offset)
{
	unsigned line = 1;

	for (size_t i = 0; i < offset; i++)
		line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
	return line;
}

void range_show(struct source_range range, struct error *err)
{
	const struct buffer *text = &range.source->text;
	AUTO_BUFFER struct buffer line = { 0 };
	AUTO_BUFFER struct buffer marks = { 0 };
	size_t at = range.start, stop = MIN(text->count, range.start + CONTEXT_BYTES);

	while (at && !ends_line(text->items[at - 1]) &&
	       (range.start - at < CONTEXT_BYTES || utf8_continues(text->items[at])))
		at--;
	if (at && !ends_line(text->items[at - 1])) {
		buffer_add_string(&line, "...");
		buffer_add_string(&marks, "   ");
	}
	while (at < stop && !ends_line(text->items[at])) {
		unsigned columns;
		size_t next = at + character_show(&line, text->items + at, &columns);

		for (unsigned i = 0; i < columns && at < MAX(range.end, range.start); i++)
			buffer_add_byte(&marks, next <= range.start ? ' ' : '~');
		at = next;
	}
	if (at < text->count && !ends_line(text->items[at]))
		buffer_add_string(&line, "...");

	size_t indent = strspn(buffer_string(&marks), " ");

	vec_extend(&marks, indent + 1);
	marks.items[indent] = '^';
	error_append(err, "\n    %s\n    %s", buffer_string(&line), buffer_string(&marks));
	if (range.source->path)
		error_prepend(err, "%s:%u: ", range.source->path,
			      line_number(text->items, range.start));
}
