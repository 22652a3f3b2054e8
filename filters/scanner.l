/* SPDX-License-Identifier: GPL-2.0-or-later */
%top{
#include "filters/scanner.h"
}

%option reentrant 8bit caseless never-interactive nodefault warn
%option noyywrap noinput nounput noyyalloc noyyrealloc noyyfree
%option prefix="filter_yy" extra-type="struct scanner *"

%{
#define YY_DECL static enum token_type scan(yyscan_t yyscanner, enum scan_mode mode)
#define YY_USER_ACTION \
	yyextra->range.start = yyextra->range.end; \
	yyextra->range.end += (uint32_t)yyleng;
%}

%s TEXT

	/* Editors and web pages leave these behind: no-break and zero-width spaces, a BOM, Ctrl-Z. */
BLANK		[ \t\r\n\f\v\x1a]|\\[\r\n]|\xc2\xa0|\xe2\x80[\x80-\x8b\xaf]|\xef\xbb\xbf
CURLY_QUOTE	\xe2\x80[\x98-\x9f]|\xc2[\xab\xbb\xb4]|[\x91-\x94`]
MICRO		\xc2\xb5|\xce\xbc
MORE		[\x80-\xbf]
	/* Any other character beyond ASCII. */
LETTER		\xc2[\xb5-\xba]|[\xc3-\xdf]{MORE}|[\xe0\xe1\xe3-\xee]{MORE}{2}|[\xf0-\xf4]{MORE}{3}
BARE		[-a-z0-9_./:*?@+%^$\[\]]|{LETTER}

%%
	BEGIN(mode == SCAN_TEXT ? TEXT : INITIAL);

{BLANK}+|#[^\r\n]*		;

"||"|or				return TOKEN_OR;
"&&"|and			return TOKEN_AND;
<TEXT>{BARE}+			return TOKEN_WORD;
"!"|not				return TOKEN_NOT;
in				return TOKEN_IN;
has				return TOKEN_HAS;
"=="				return TOKEN_EQUAL;
"!="				return TOKEN_UNEQUAL;
"<"				return TOKEN_LESS;
"<="				return TOKEN_AT_MOST;
">"				return TOKEN_GREATER;
">="				return TOKEN_AT_LEAST;
"~"				return TOKEN_GLOB;
"=~"				return TOKEN_REGEX;
"+"				return TOKEN_PLUS;
"-"				return TOKEN_MINUS;
"*"				return TOKEN_TIMES;
"/"				return TOKEN_DIVIDE;
"%"				return TOKEN_REMAINDER;
"&"				return TOKEN_MASK;
"("				return TOKEN_OPEN;
")"				return TOKEN_CLOSE;
","				return TOKEN_COMMA;
".."				return TOKEN_DOTS;

\.?[0-9]([a-z0-9_]|\.[0-9]|{MICRO})*	return TOKEN_NUMBER;
([a-z_]|{MICRO})[a-z0-9_]*(\.[a-z_][a-z0-9_]*)*	return TOKEN_WORD;

\"([^"\\\r\n\0]|\\[^\r\n\0])*\"	return TOKEN_STRING;
'([^'\\\r\n\0]|\\[^\r\n\0])*'	return TOKEN_STRING;
[\"'][^\r\n\"']*		return TOKEN_OPEN_STRING;
{CURLY_QUOTE}			return TOKEN_CURLY_QUOTE;

"==="|"!=="|"<>"|"=>"|"=<"|"!~"|"~="|"//"|"/*"	return TOKEN_STRAY;
[\xc2-\xf4]{MORE}{1,3}|.	return TOKEN_STRAY;

%%

void *filter_yyalloc(yy_size_t size_bytes, yyscan_t flex UNUSED)
{
	return xmalloc(size_bytes);
}

void *filter_yyrealloc(void *old, yy_size_t size_bytes, yyscan_t flex UNUSED)
{
	return xrealloc(old, size_bytes);
}

void filter_yyfree(void *memory, yyscan_t flex UNUSED)
{
	free(memory);
}

void scanner_init(struct scanner *scanner, const struct filter_source *source)
{
	*scanner = (struct scanner){ .range.source = source };
	filter_yylex_init_extra(scanner, &scanner->flex);
	filter_yy_scan_bytes((const char *)source->text.items, (int)source->text.count, scanner->flex);
}

struct token scanner_next(struct scanner *scanner, enum scan_mode mode)
{
	struct token token = { scan(scanner->flex, mode) };

	token.range = scanner->range;
	/* What is missing at the end belongs after the last token, not after the last comment. */
	if (token.type == TOKEN_END)
		token.range.start = token.range.end = scanner->last_end;
	scanner->last_end = token.range.end;
	return token;
}

void scanner_release(struct scanner *scanner)
{
	filter_yylex_destroy(scanner->flex);
}
