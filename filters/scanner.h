// SPDX-License-Identifier: GPL-2.0-or-later
/* The tokens of a filter. The scanner never fails: what it does not know is TOKEN_STRAY. */
#pragma once

#include "filters/source.h"

enum token_type {
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_OR,
	TOKEN_AND,
	TOKEN_NOT,
	TOKEN_EQUAL,
	TOKEN_UNEQUAL,
	TOKEN_LESS,
	TOKEN_AT_MOST,
	TOKEN_GREATER,
	TOKEN_AT_LEAST,
	TOKEN_GLOB,
	TOKEN_REGEX,
	TOKEN_HAS,
	TOKEN_IN,
	TOKEN_NOT_IN, /* made by the parser, from two tokens */
	TOKEN_PLUS,
	TOKEN_MINUS,
	TOKEN_TIMES,
	TOKEN_DIVIDE,
	TOKEN_REMAINDER,
	TOKEN_MASK,
	TOKEN_OPEN,
	TOKEN_CLOSE,
	TOKEN_COMMA,
	TOKEN_DOTS,
	TOKEN_OPEN_STRING,
	TOKEN_CURLY_QUOTE,
	TOKEN_STRAY,
	TOKEN_TYPE_COUNT,
};

struct token {
	enum token_type type;
	struct source_range range;
};

enum scan_mode {
	SCAN_EXPRESSION,
	SCAN_TEXT, /* where only text can follow, so that a word may be dm-0 or /etc/passwd */
};

struct scanner {
	void *flex;
	struct source_range range; /* of the last match */
	uint32_t last_end; /* of the last token */
};

void scanner_init(struct scanner *scanner, const struct filter_source *source);
struct token scanner_next(struct scanner *scanner, enum scan_mode mode);
void scanner_release(struct scanner *scanner);
