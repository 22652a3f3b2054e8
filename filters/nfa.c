// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses the three syntaxes of a pattern. */
#include "filters/nfa.h"

#include <ctype.h>

#include "filters/utf8.h"

#define REPEAT_MAX 255
#define REPEAT_ANY (REPEAT_MAX + 1)

struct builder {
	struct nfa *nfa;
	enum pattern_syntax syntax;
	struct source_range rest;
	size_t most_instructions;
	unsigned nesting;
	struct error *err;
};

/* The first and last byte of each range. */
static const struct {
	const char *name;
	char letter;
	const char *ranges;
} classes[] = {
	{ "[:alnum:]", 0, "09AZaz" },	{ "[:alpha:]", 0, "AZaz" },
	{ "[:blank:]", 0, "\t\t  " },	{ "[:digit:]", 'd', "09" },
	{ "[:lower:]", 0, "az" },	{ "[:print:]", 0, " ~" },
	{ "[:punct:]", 0, "!/:@[`{~" }, { "[:space:]", 's', "\t\r  " },
	{ "[:upper:]", 0, "AZ" },	{ "[:word:]", 'w', "09AZ__az" },
	{ "[:xdigit:]", 0, "09AFaf" },
};

/* The byte @ahead of the next one, or -1. */
static int peek(const struct builder *builder, uint32_t ahead)
{
	if (builder->rest.start + ahead >= builder->rest.end)
		return -1;
	return (uint8_t)range_bytes(builder->rest)[ahead];
}

static bool skip(struct builder *builder, const char *text)
{
	for (uint32_t i = 0; text[i]; i++)
		if (peek(builder, i) != text[i])
			return false;
	builder->rest.start += strlen(text);
	return true;
}

static bool refuse(struct builder *builder, uint32_t at, const char *message)
{
	return fail_at(builder->err, ((struct source_range){ builder->rest.source, at, at + 1 }),
		       "%s", message);
}

static void range_add(struct byte_set *set, unsigned first, unsigned last)
{
	for (; first <= last; first++)
		set->bits[first / 64] |= UINT64_C(1) << first % 64;
}

static void ranges_add(struct byte_set *set, const char *ranges)
{
	for (; *ranges; ranges += 2)
		range_add(set, (uint8_t)ranges[0], (uint8_t)ranges[1]);
}

static void emit(struct nfa *nfa, enum nfa_opcode opcode, ptrdiff_t offset)
{
	vec_push(nfa, (struct nfa_instruction){ opcode, (int32_t)offset });
}

static void range_emit(struct nfa *nfa, unsigned first, unsigned last)
{
	emit(nfa, NFA_BYTE, 0);
	range_add(&vec_last(nfa).bytes, first, last);
}

static void run_emit(struct nfa *nfa, unsigned first, unsigned last)
{
	emit(nfa, NFA_FORK, 3);
	range_emit(nfa, first, last);
	emit(nfa, NFA_JUMP, -2);
}

/* One character of @set, which is ASCII; or any other character, however many bytes it has. */
static void set_emit(struct nfa *nfa, struct byte_set set, bool negated)
{
	emit(nfa, NFA_BYTE, 0);
	vec_last(nfa).bytes = set;
	if (!negated)
		return;
	vec_last(nfa).bytes = (struct byte_set){ { ~set.bits[0], ~set.bits[1], 0, UINT64_MAX } };
	run_emit(nfa, 0x80, 0xbf);
}

/*
 * \xNN, but only for the bytes that reports print so. Any other stays four characters, since
 * systemd's cgroups have names like a\x2db.
 */
static int hex_escape_take(struct builder *builder)
{
	if (peek(builder, 1) != 'x' || !isxdigit(peek(builder, 2)) || !isxdigit(peek(builder, 3)))
		return -1;

	const char digits[] = { (char)peek(builder, 2), (char)peek(builder, 3), 0 };
	int byte = (int)strtol(digits, NULL, 16);

	if (byte >= ' ' && byte <= '~')
		return -1;
	builder->rest.start += 4;
	return byte;
}

/* The next byte, with any escape resolved. A backslash that escapes nothing stands for itself. */
static uint8_t byte_take(struct builder *builder)
{
	int byte = peek(builder, 0), after = peek(builder, 1);

	if (byte == '\\') {
		int coded = hex_escape_take(builder);

		if (coded >= 0)
			return (uint8_t)coded;
		if (after == 'n' || after == 't' ||
		    (after > 0 && after < 0x80 && !isalnum(after))) {
			builder->rest.start++;
			byte = after == 'n' ? '\n' : after == 't' ? '\t' : after;
		}
	}
	builder->rest.start++;
	return (uint8_t)byte;
}

static void character_emit(struct builder *builder)
{
	for (size_t left = utf8_length((const uint8_t *)range_bytes(builder->rest)) ?: 1; left;
	     left--) {
		uint8_t byte = byte_take(builder);

		range_emit(builder->nfa, byte, byte);
	}
}

/* [:digit:] inside brackets, or \d in a regular expression. */
static bool class_take(struct builder *builder, struct byte_set *set)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		const char escape[] = { '\\', classes[i].letter, 0 };

		if (skip(builder, classes[i].name) ||
		    (builder->syntax == PATTERN_REGEX && classes[i].letter &&
		     skip(builder, escape))) {
			ranges_add(set, classes[i].ranges);
			return true;
		}
	}
	return false;
}

static bool bracket_member_parse(struct builder *builder, struct byte_set *set)
{
	uint32_t start = builder->rest.start;

	if (class_take(builder, set))
		return true;
	if (skip(builder, "[:"))
		return refuse(builder, start, "there is no such class; try [:alpha:] or [:digit:]");

	uint8_t first = byte_take(builder), last = first;

	if (peek(builder, 1) != ']' && peek(builder, 1) >= 0 && skip(builder, "-"))
		last = byte_take(builder);
	if (first >= 0x80 || last >= 0x80)
		return refuse(builder, start,
			      "brackets hold only ASCII; use a regular expression like (a|b)");
	range_add(set, first, last);
	return first <= last || refuse(builder, start, "this range is backwards");
}

/* What follows a [. */
static bool bracket_parse(struct builder *builder)
{
	uint32_t opening = builder->rest.start - 1;
	bool negated =
		skip(builder, "^") || (builder->syntax == PATTERN_GLOB && skip(builder, "!"));
	struct byte_set set = { 0 };

	do {
		if (peek(builder, 0) < 0)
			return refuse(builder, opening,
				      "this [ is never closed; write \\[ for the character");
		if (!bracket_member_parse(builder, &set))
			return false;
	} while (!skip(builder, "]"));
	set_emit(builder->nfa, set, negated);
	return true;
}

static bool glob_parse(struct builder *builder)
{
	bool is_glob = builder->syntax == PATTERN_GLOB;

	while (peek(builder, 0) >= 0) {
		if (is_glob && skip(builder, "*"))
			run_emit(builder->nfa, 0, 0xff);
		else if (is_glob && skip(builder, "?"))
			set_emit(builder->nfa, (struct byte_set){ 0 }, true);
		else if (!is_glob || !skip(builder, "["))
			character_emit(builder);
		else if (!bracket_parse(builder))
			return false;
	}
	return true;
}

/* Alternatives are built by branch_open(), branch_close() between them, and branches_join(). */
struct branches {
	size_t fork;
	struct numbers exits;
};

static void branch_open(struct nfa *nfa, struct branches *branches)
{
	branches->fork = nfa->count;
	emit(nfa, NFA_FORK, 1);
}

static void branch_close(struct nfa *nfa, struct branches *branches)
{
	vec_push(&branches->exits, nfa->count);
	emit(nfa, NFA_JUMP, 0);
	nfa->items[branches->fork].offset = (int32_t)(nfa->count - branches->fork);
}

static void branches_join(struct nfa *nfa, struct branches *branches)
{
	vec_each(&branches->exits, exit)
		nfa->items[*exit].offset = (int32_t)(nfa->count - *exit);
	vec_release(&branches->exits);
}

static bool regex_parse(struct builder *builder);

static bool group_parse(struct builder *builder)
{
	uint32_t opening = builder->rest.start - 1;

	if (builder->nesting++ == FILTER_MAX_NESTING)
		return refuse(builder, opening, "the pattern is nested more than 200 levels deep");
	if (!skip(builder, "?:") && peek(builder, 0) == '?')
		return refuse(
			builder, opening,
			"flags and look-arounds are not supported; for either case, write [Aa]");
	if (!regex_parse(builder))
		return false;
	builder->nesting--;
	return skip(builder, ")") ||
	       refuse(builder, opening, "this ( is never closed; write \\( for the character");
}

static bool escape_parse(struct builder *builder)
{
	int letter = peek(builder, 1);

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		struct byte_set set = { 0 };

		if (!classes[i].letter || classes[i].letter != tolower(letter))
			continue;
		ranges_add(&set, classes[i].ranges);
		set_emit(builder->nfa, set, isupper(letter));
		builder->rest.start += 2;
		return true;
	}
	if ((isalnum(letter) && !strchr("ntx", letter)) || letter == '<' || letter == '>')
		return refuse(
			builder, builder->rest.start,
			"this escape is not supported; there are \\d, \\s, \\w and their capitals");
	character_emit(builder);
	return true;
}

static bool atom_parse(struct builder *builder)
{
	if (skip(builder, "("))
		return group_parse(builder);
	if (skip(builder, "["))
		return bracket_parse(builder);
	if (peek(builder, 0) == '\\')
		return escape_parse(builder);
	if (strchr("*+?{", peek(builder, 0)))
		return refuse(
			builder, builder->rest.start,
			"there is nothing here to repeat; write .* for any text, or use ~ for a glob");
	if (skip(builder, "."))
		set_emit(builder->nfa, (struct byte_set){ 0 }, true);
	else if (skip(builder, "^"))
		emit(builder->nfa, NFA_AT_START, 0);
	else if (skip(builder, "$"))
		emit(builder->nfa, NFA_AT_END, 0);
	else
		character_emit(builder);
	return true;
}

/* @fallback if there is no number; beyond REPEAT_ANY if it is too large. */
static unsigned count_take(struct builder *builder, unsigned fallback)
{
	unsigned count = 0;

	if (!isdigit(peek(builder, 0)))
		return fallback;
	while (isdigit(peek(builder, 0))) {
		count = count * 10 + (unsigned)(byte_take(builder) - '0');
		count = count > REPEAT_MAX ? REPEAT_ANY + 1 : count;
	}
	return count;
}

/* Replaces the instructions from @start on by @least to @most copies of them. */
static void repeat_emit(struct nfa *nfa, size_t start, unsigned least, unsigned most)
{
	ptrdiff_t length = (ptrdiff_t)(nfa->count - start);
	AUTO_FREE struct nfa_instruction *body =
		xmemdup(nfa->items + start, length * sizeof(*body));
	bool endless = most == REPEAT_ANY;

	nfa->count = start;
	for (unsigned copy = 0; copy < (endless ? MAX(least, 1) : most); copy++) {
		if (copy >= least)
			emit(nfa, NFA_FORK, length + 1);
		for (ptrdiff_t i = 0; i < length; i++)
			vec_push(nfa, body[i]);
	}
	if (endless)
		emit(nfa, NFA_FORK, -length);
}

static bool repeat_parse(struct builder *builder, size_t start)
{
	uint32_t at = builder->rest.start;
	uint8_t sign = byte_take(builder);
	unsigned least = sign == '+', most = sign == '?' ? 1 : REPEAT_ANY;

	if (sign == '{') {
		least = count_take(builder, 0);
		most = skip(builder, ",") ? count_take(builder, REPEAT_ANY) : least;
		if (builder->rest.start == at + 1 || !skip(builder, "}") || least > most ||
		    most > REPEAT_ANY)
			return refuse(
				builder, at,
				"write a count like {3} or {1,255}, or \\{ for the character");
	}
	size_t copies = most == REPEAT_ANY ? least + 1 : most;

	if (start + (builder->nfa->count - start + 1) * copies > builder->most_instructions)
		return refuse(builder, at, "the filter's patterns are too large; repeat less");
	repeat_emit(builder->nfa, start, least, most);
	return true;
}

static bool sequence_parse(struct builder *builder)
{
	while (peek(builder, 0) > 0 && !strchr("|)", peek(builder, 0))) {
		size_t start = builder->nfa->count;

		if (!atom_parse(builder))
			return false;
		while (peek(builder, 0) > 0 && strchr("*+?{", peek(builder, 0)))
			if (!repeat_parse(builder, start))
				return false;
	}
	return true;
}

static bool regex_parse(struct builder *builder)
{
	struct branches branches = { 0 };
	bool parsed;

	for (;; branch_close(builder->nfa, &branches)) {
		branch_open(builder->nfa, &branches);
		parsed = sequence_parse(builder);
		if (!parsed || !skip(builder, "|"))
			break;
	}
	branches_join(builder->nfa, &branches);
	return parsed;
}

/* A regular expression matches anywhere in a text. */
static bool search_parse(struct builder *builder)
{
	run_emit(builder->nfa, 0, 0xff);
	if (!regex_parse(builder))
		return false;
	run_emit(builder->nfa, 0, 0xff);
	return peek(builder, 0) < 0 || refuse(builder, builder->rest.start,
					      "this ) closes nothing; write \\) for the character");
}

bool nfa_build(struct nfa *nfa, const struct source_range *texts, size_t count,
	       enum pattern_syntax syntax, size_t most_instructions, struct error *err)
{
	struct branches branches = { 0 };
	bool parsed = true;

	for (size_t i = 0; i < count && parsed; i++) {
		struct builder builder = { nfa, syntax, texts[i], most_instructions, 0, err };

		if (i)
			branch_close(nfa, &branches);
		branch_open(nfa, &branches);
		parsed = syntax == PATTERN_REGEX ? search_parse(&builder) : glob_parse(&builder);
	}
	branches_join(nfa, &branches);
	return parsed;
}
