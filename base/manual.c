// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/manual.h"

#include <ctype.h>

#include "base/version.h"

bool option_manual_writer(const char *value, void *into, struct error *err)
{
	static const struct {
		const char *name;
		manual_writer *write;
	} writers[] = {
		{ "man", manual_write_man },
		{ "bash", manual_write_bash },
		{ "zsh", manual_write_zsh },
	};

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		if (!strcmp(value, writers[i].name)) {
			*(manual_writer **)into = writers[i].write;
			return true;
		}
	return fail(err, ERR_USAGE, "choose man, bash or zsh, and not '%s'", value);
}

void manual_add_options(struct manual_section *section, const struct option_spec *specs)
{
	for (; specs && specs->name; specs++)
		vec_push(&section->options, *specs);
}

void manual_release(struct manual *manual)
{
	vec_release(&manual->program.options);
	vec_each(&manual->commands, command)
		vec_release(&command->options);
	vec_release(&manual->commands);
}

/* So that no line is taken for a request, and what is copied from the page can be typed. */
static void roff_text(const char *text, FILE *out)
{
	static const char *const escapes[256] = {
		['\\'] = "\\e",	 ['-'] = "\\-",	  ['\''] = "\\(aq", ['`'] = "\\(ga",
		['~'] = "\\(ti", ['^'] = "\\(ha", ['"'] = "\\(dq",
	};

	for (const char *at = text; *at; at++) {
		if (*at == '.' && (at == text || at[-1] == '\n'))
			fputs("\\&", out);
		if (escapes[(unsigned char)*at])
			fputs(escapes[(unsigned char)*at], out);
		else
			fputc(*at, out);
	}
}

static void roff_line(const char *before, const char *text, FILE *out)
{
	fputs(before, out);
	roff_text(text, out);
	fputc('\n', out);
}

static void options_write(const struct manual_section *section, FILE *out)
{
	vec_each(&section->options, spec) {
		fputs(".TP\n", out);
		if (spec->letter)
			fprintf(out, "\\fB\\-%c\\fR, ", spec->letter);
		fputs("\\fB\\-\\-", out);
		roff_text(spec->name, out);
		fputs(spec->value_name ? " \\fI" : "", out);
		roff_text(spec->value_name ?: "", out);
		roff_line("\\fR\n", spec->help, out);
	}
}

static void examples_write(const struct manual_section *section, FILE *out)
{
	for (const char *const *example = section->examples; *example; example++)
		roff_line(".IP \"\" 4\n", *example, out);
}

static void command_write(const char *program, const struct manual_section *command, FILE *out)
{
	fprintf(out, ".SS \"%s %s %s\"\n%c", program, command->name, command->usage,
		toupper(command->summary[0]));
	roff_text(command->summary + 1, out);
	fputs(".\n", out);
	if (command->details)
		roff_line("", command->details, out);
	options_write(command, out);
	fputs(".PP\nExamples:\n", out);
	examples_write(command, out);
}

void manual_write_man(const struct manual *manual, FILE *out)
{
	const struct manual_section *program = &manual->program;

	fputs(".TH ", out);
	for (const char *at = program->name; *at; at++)
		fputc(toupper(*at), out);
	fprintf(out, " 1 \"\" \"%s " KREC_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s", program->name,
		program->name);
	roff_line(" \\- ", program->summary, out);
	fprintf(out, ".SH SYNOPSIS\n.B %s\n", program->name);
	roff_line("", program->usage, out);
	roff_line(".SH DESCRIPTION\n", program->details, out);
	fputs(".SH OPTIONS\n", out);
	options_write(program, out);
	if (manual->commands.count)
		fputs(".SH COMMANDS\n", out);
	vec_each(&manual->commands, command)
		command_write(program->name, command, out);
	roff_line(".SH ", manual->terms_title, out);
	for (const struct manual_term *term = manual->terms; term->name; term++) {
		roff_line(".TP\n.B ", term->name, out);
		roff_line("", term->meaning, out);
	}
	fputs(".SH EXAMPLES\n", out);
	examples_write(program, out);
	roff_line(".SH EXIT STATUS\n", manual->exit_status, out);
	fprintf(out,
		".SH SEE ALSO\n.BR %s (1)\n.PP\n"
		"The manual comes with kanalyze, in\n.I /usr/share/doc/kanalyze\n"
		"or, after \\fBmake install\\fR, in\n.IR /usr/local/share/doc/kanalyze .\n"
		".TP\n.I README.md\nhas a list of its pages.\n"
		".TP\n.I docs/%s\nsays how to use %s.\n"
		".TP\n.I docs/filters.md\nsays how to write a \\fB\\-\\-filter\\fR.\n"
		".TP\n.I spec/filter\\-grammar.md\nis the whole grammar of filters.\n",
		manual->see_also, manual->first_page, program->name);
}
