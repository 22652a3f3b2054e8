// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion for bash and zsh. The script for bash needs no bash-completion package. */
#include "base/buffer.h"
#include "base/manual.h"

/* The words that @spec's value can be, or NULL. The caller frees them. */
static char *value_words(const struct manual *manual, const struct option_spec *spec)
{
	for (const struct manual_values *values = manual->values; values->value_name; values++)
		if (!strcmp(values->value_name, spec->value_name))
			return xstrdup(values->words);
	if (!strchr(spec->value_name, '|'))
		return NULL;

	char *words = xstrdup(spec->value_name);

	for (char *at = words; (at = strchr(at, '|'));)
		*at = ' ';
	return words;
}

static bool value_is_path(const struct option_spec *spec)
{
	return !strcmp(spec->value_name, "FILE") || !strcmp(spec->value_name, "DIR") ||
	       !strcmp(spec->value_name, "CAPTURE");
}

/* Sets `options`, and `takes` and `words` if the word before is an option that has a value. */
static void bash_section(const struct manual *manual, const struct manual_section *section,
			 const char *pattern, FILE *out)
{
	fprintf(out, "\t%s)\n\t\toptions='", pattern);
	vec_each(&section->options, spec)
		fprintf(out, " --%s", spec->name);
	fputs("'\n\t\tcase $previous in\n", out);
	vec_each(&section->options, spec) {
		if (!spec->value_name)
			continue;

		AUTO_FREE char *words = value_words(manual, spec);

		fprintf(out, "\t\t--%s", spec->name);
		if (spec->letter)
			fprintf(out, " | -%c", spec->letter);
		fprintf(out, ") takes=%s words='%s' ;;\n", value_is_path(spec) ? "path" : "word",
			words ?: "");
	}
	fputs("\t\tesac\n\t\t;;\n", out);
}

static void bash_operands(const struct manual *manual, FILE *out)
{
	if (!manual->commands.count) {
		fputs("\telif [[ $previous == -- ]]; then\n"
		      "\t\tmapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n",
		      out);
		return;
	}
	fputs("\telif ((COMP_CWORD == 1)) || [[ $previous == help ]]; then\n"
	      "\t\tmapfile -t COMPREPLY < <(compgen -W '",
	      out);
	vec_each(&manual->commands, command)
		fprintf(out, " %s", command->name);
	fputs("' -- \"$current\")\n", out);
}

void manual_write_bash(const struct manual *manual, FILE *out)
{
	const char *name = manual->program.name;

	fprintf(out,
		"# shellcheck shell=bash\n_%s() {\n"
		"\tlocal current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
		"\tlocal options='' takes='' words='' before=''\n"
		"\tCOMPREPLY=()\n"
		"\t[[ $current != = ]] || current=''\n"
		"\t[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
		"\tcase ${COMP_WORDS[1]} in\n",
		name);
	vec_each(&manual->commands, command)
		bash_section(manual, command, command->name, out);
	bash_section(manual, &manual->program, "*", out);
	fputs("\tesac\n"
	      "\tif [[ $takes == word ]]; then\n"
	      "\t\t[[ $current =~ ^(.*,)?[+-]? ]] && before=${BASH_REMATCH[0]}\n"
	      "\t\tmapfile -t COMPREPLY < <(compgen -P \"$before\" -W \"$words\" -- "
	      "\"${current#\"$before\"}\")\n"
	      "\telif [[ -z $takes && $current == -* ]]; then\n"
	      "\t\tmapfile -t COMPREPLY < <(compgen -W \"$options\" -- \"$current\")\n",
	      out);
	bash_operands(manual, out);
	fprintf(out,
		"\telse\n\t\tcompopt -o default 2>/dev/null || true\n\tfi\n}\n"
		"complete -F _%s %s\n",
		name, name);
}

/* Inside single quotes, and inside the brackets of a specification. */
static void zsh_text(const char *text, FILE *out)
{
	for (; *text; text++) {
		if (strchr("[]:\\$`", *text))
			fputc('\\', out);
		if (*text == '\'')
			fputs("'\\''", out);
		else
			fputc(*text, out);
	}
}

static void zsh_option(const struct manual *manual, const struct option_spec *spec, bool by_letter,
		       FILE *out)
{
	if (by_letter)
		fprintf(out, "\t\t'*-%c%s[", spec->letter, spec->value_name ? "+" : "");
	else
		fprintf(out, "\t\t'*--%s%s[", spec->name, spec->value_name ? "=" : "");
	zsh_text(spec->help, out);
	fputc(']', out);
	if (spec->value_name) {
		AUTO_FREE char *words = value_words(manual, spec);

		fputc(':', out);
		zsh_text(spec->value_name, out);
		if (words)
			fprintf(out, ":_sequence compadd - %s", words);
		else
			fputs(value_is_path(spec) ? ":_files" : ": ", out);
	}
	fputs("' \\\n", out);
}

/* The caller adds the operands. */
static void zsh_arguments(const struct manual *manual, const struct manual_section *section,
			  FILE *out)
{
	fputs("\t_arguments -s -S \\\n", out);
	vec_each(&section->options, spec) {
		zsh_option(manual, spec, false, out);
		if (spec->letter)
			zsh_option(manual, spec, true, out);
	}
}

void manual_write_zsh(const struct manual *manual, FILE *out)
{
	fprintf(out, "#compdef %s\n", manual->program.name);
	if (!manual->commands.count) {
		zsh_arguments(manual, &manual->program, out);
		fputs("\t\t'*::command:_normal'\n", out);
		return;
	}
	fputs("local -a subcommands=(\n", out);
	vec_each(&manual->commands, command) {
		fprintf(out, "\t'%s:", command->name);
		zsh_text(command->summary, out);
		fputs("'\n", out);
	}
	fputs(")\nif ((CURRENT == 2)) || [[ $words[2] == -* ]]; then\n", out);
	zsh_arguments(manual, &manual->program, out);
	fputs("\t\t'1:command:{_describe command subcommands}'\n\treturn\nfi\n"
	      "shift words\n((CURRENT--))\ncase $words[1] in\n",
	      out);
	vec_each(&manual->commands, command) {
		fprintf(out, "%s)\n", command->name);
		zsh_arguments(manual, command, out);
		fputs("\t\t'*:capture:_files'\n\t;;\n", out);
	}
	fputs("esac\n", out);
}
