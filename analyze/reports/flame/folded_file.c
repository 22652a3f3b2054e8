// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/reports/flame/folded_file.h"

#include <iconv.h>
#include <math.h>

#include "base/file.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define UTF8_MARK "\xef\xbb\xbf"
#define COUNT_MAX 1e30

static bool is_utf16(const u8 *start, size_t size_bytes)
{
	return size_bytes >= 2 && (!memcmp(start, "\xff\xfe", 2) || !memcmp(start, "\xfe\xff", 2));
}

bool folded_file_is_text(const u8 *start, size_t size_bytes)
{
	enum {
		MAGIC_BYTES = 12
	};

	/* A capture that a text tool has mangled is best explained by the reader of captures. */
	if (is_utf16(start, size_bytes))
		return !memmem(start, MIN(size_bytes, MAGIC_BYTES), "K\0R\0E\0C", 7);
	return size_bytes && !memchr(start, 0, size_bytes) &&
	       !memmem(start + 1, MIN(size_bytes - 1, MAGIC_BYTES), "KREC", 4);
}

static bool convert_utf16(struct buffer *text)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return false;

	AUTO_BUFFER struct buffer wide = *text;
	size_t left = wide.count, room = 2 * wide.count;

	*text = (struct buffer){ 0 };
	vec_reserve(text, room);

	char *from = (char *)wide.items, *to = (char *)text->items;
	bool converted = iconv(converter, &from, &left, &to, &room) != (size_t)-1;

	text->count = 2 * wide.count - room;
	iconv_close(converter);
	return converted;
}

static char *trimmed(char *text)
{
	text += strspn(text, BLANKS);
	for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
		text[--length] = 0;
	return text;
}

static char *last_blank(char *text)
{
	char *space = strrchr(text, ' '), *tab = strrchr(text, '\t');

	return !space || (tab && tab > space) ? tab : space;
}

/* What is wrong with @word as a count, or NULL. */
static const char *read_count(const char *word, double *count)
{
	char *end;

	*count = strtod(word, &end);
	if (!word[strspn(word, DIGITS ".,")] && strchr(word, ','))
		return "the comma in its count could mean thousands or a fraction; write 1234.5";
	if (end == word || *end || word[strspn(word, DIGITS ".eE+-")])
		return "it does not end with a count";
	if (*count < 0)
		return "its count is negative";
	return *count > COUNT_MAX ? "its count is too large" : NULL;
}

static const struct flame_label *label_of(struct flame_tree *tree, char *name)
{
	static const char letters[] = "kjiw";
	static const enum tint tints[] = { TINT_KERNEL, TINT_JIT, TINT_INLINED, TINT_WAKER };
	size_t length = strlen(name);
	char *mark = length > 4 ? name + length - 4 : NULL;

	if (!mark || strncmp(mark, "_[", 2) != 0 || mark[3] != ']' || !strchr(letters, mark[2]))
		return flame_label(tree, name, TINT_USER);
	*mark = 0;
	return flame_label(tree, name, tints[strchr(letters, mark[2]) - letters]);
}

static void add_stack(const struct folded_file *file, struct flame_tree *tree, const char *frames,
		      double count)
{
	AUTO_FREE char *copy = count > 0 ? xstrdup(frames) : NULL;
	char *stack = copy;
	AUTO_VEC VEC(const struct flame_label *) labels = { 0 };
	struct flame_node *node = flame_start(tree, count);

	for (char *name; (name = strsep(&stack, ";"));) {
		name = trimmed(name);
		if (*name)
			vec_push(&labels, label_of(tree, name));
	}
	for (size_t i = 0; i < labels.count; i++)
		node = flame_descend(tree, node,
				     labels.items[file->reverse ? labels.count - 1 - i : i], count);
}

/* Returns what is wrong with @line, or NULL. */
static const char *read_line(struct folded_file *file, char *line)
{
	/* Files get joined with cat, marks and all. */
	if (!strncmp(line, UTF8_MARK, strlen(UTF8_MARK)))
		line += strlen(UTF8_MARK);

	/* Samples without a stack come as a blank and a count. */
	bool indented = strspn(line, BLANKS);

	line = trimmed(line);
	if (!*line || (*line == '#' && !strchr(line, ';')))
		return NULL;

	char *blank = last_blank(line);
	double count, other;
	const char *problem = read_count(blank ? blank + 1 : line, &count);

	if (problem)
		return *line == '#' ? NULL : problem;
	if (!blank && !indented)
		return "it has a count but no stack";
	*(blank ?: line) = 0;
	blank = last_blank(trimmed(line));

	const bool has_two = blank && !read_count(blank + 1, &other);

	if (file->before && !has_two)
		return "it has one count, where the other lines have two";
	if (file->before) {
		*blank = 0;
		add_stack(file, file->before, line, other * file->scale);
	}
	file->lines_with_two_counts += has_two;
	file->good_lines++;
	add_stack(file, file->tree, line, count * file->scale);
	return NULL;
}

bool folded_file_read(struct folded_file *file, int fd, struct error *err)
{
	AUTO_BUFFER struct buffer text = { 0 };

	if (!fd_read_all(fd, &text))
		return fail_errno(err, "cannot read it");
	if (is_utf16(text.items, text.count) && !convert_utf16(&text))
		return fail(err, ERR_DAMAGED, "it starts as UTF-16 but is not; save it as UTF-8");

	char *at = buffer_string(&text), *end = at + text.count;
	char line_end = memchr(at, '\n', text.count) ? '\n' : '\r';

	for (u64 number = 1; at < end; number++) {
		char *stop = memchr(at, line_end, (size_t)(end - at)) ?: end, *next = stop + 1;

		/* DOS ended a file with ^Z. */
		while (stop > at && (stop[-1] == '\r' || stop[-1] == '\x1a'))
			stop--;
		*stop = 0;

		const char *problem =
			at + strlen(at) < stop ? "it holds a NUL byte" : read_line(file, at);

		if (problem) {
			file->bad_lines++;
			file->complain(file->context, number, problem);
		}
		at = next;
	}
	return true;
}
