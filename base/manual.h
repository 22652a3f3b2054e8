// SPDX-License-Identifier: GPL-2.0-or-later
/* A program's man page and its completion for bash and zsh, made from its option tables. */
#pragma once

#include "base/options.h"

/* The program itself, or one of its commands. */
struct manual_section {
	const char *name, *usage, *summary;
	const char *details; /* optional */
	const char *const *examples; /* ends with NULL */
	VEC(struct option_spec) options;
	const char *sort_columns; /* what completes a value called COLUMN, with blanks between */
};

/* What completes a value of this name. A name like `one|two` needs no entry. */
struct manual_values {
	const char *value_name;
	const char *words; /* with blanks between them */
	/*
	 * Optional: a command for sh that prints more of them, a line each. $program is as it was
	 * typed, $word is what the value has so far, and "$@" are the files that the line names.
	 */
	const char *lister;
};

struct manual_term {
	const char *name, *meaning;
};

struct manual {
	struct manual_section program;
	/* With none, the operands are a command to run. */
	VEC(struct manual_section) commands;
	const struct manual_values *values; /* ends with zeros */
	const char *terms_title;
	const struct manual_term *terms; /* ends with zeros */
	const char *exit_status, *see_also;
	const char *first_page; /* of the manual, under docs/ */
};

typedef void manual_writer(const struct manual *manual, FILE *out);
manual_writer manual_write_man, manual_write_bash, manual_write_zsh;

/* Into a pointer to a manual_writer. */
option_parser option_manual_writer;

#define GENERATE_OPTION(type, member) \
	{ \
		"generate", 0, "man|bash|zsh", "print the man page, or completion for a shell", \
			INTO_AS(option_manual_writer, type, member) \
	}

/* @specs may be NULL. */
void manual_add_options(struct manual_section *section, const struct option_spec *specs);
void manual_release(struct manual *manual);
