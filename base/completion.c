// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion for bash and zsh. The script for bash needs no bash-completion package. */
#include "base/buffer.h"
#include "base/manual.h"

static const struct manual_values *values_of(const struct manual *manual,
					     const struct option_spec *spec)
{
	const struct manual_values *values = manual->values;

	while (values->value_name && strcmp(values->value_name, spec->value_name) != 0)
		values++;
	return values;
}

/* The words that @spec's value can always be, or NULL. The caller frees them. */
static char *value_words(const struct manual *manual, const struct manual_section *section,
			 const struct option_spec *spec)
{
	const char *known = strcmp(spec->value_name, "COLUMN") ? values_of(manual, spec)->words
							       : section->sort_columns;

	if (known || !strchr(spec->value_name, '|'))
		return known ? xstrdup(known) : NULL;

	char *words = xstrdup(spec->value_name);

	for (char *at = words; (at = strchr(at, '|'));)
		*at = ' ';
	return words;
}

/* A function of both shells. It takes a value's name, the program, the word so far, and all words.
 */
static void listers_write(const struct manual *manual, FILE *out)
{
	fprintf(out,
		"# shellcheck disable=SC2034\n_%s_values() {\n"
		"\tlocal name=$1 program=$2 word=$3 each\n"
		"\tlocal -a files=()\n"
		"\tfor each in \"${@:4}\"; do\n"
		"\t\t[[ $each == *.krec* && -f $each ]] && files+=(\"$each\")\n"
		"\tdone\n"
		"\tset -- \"${files[@]}\"\n"
		"\tcase $name in\n",
		manual->program.name);
	for (const struct manual_values *values = manual->values; values->value_name; values++)
		if (values->lister)
			fprintf(out, "\t%s) %s ;;\n", values->value_name, values->lister);
	/* Names come from captures, so only those are offered that a shell takes as they are. */
	fputs("\tesac 2>/dev/null </dev/null | grep -x '[[:alnum:]_.:-]*' || true\n}\n", out);
}

/* A filter, which may be an @FILE. */
static bool value_is_filter(const struct option_spec *spec)
{
	return !strcmp(spec->value_name, "EXPR");
}

static bool value_is_path(const struct option_spec *spec)
{
	return !strcmp(spec->value_name, "FILE") || !strcmp(spec->value_name, "DIR") ||
	       !strcmp(spec->value_name, "CAPTURE");
}

/* Sets `options`, and `takes`, `words` and `value` if the word before is an option that has a
 * value. */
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

		AUTO_FREE char *words = value_words(manual, section, spec);

		fprintf(out, "\t\t--%s", spec->name);
		if (spec->letter)
			fprintf(out, " | -%c", spec->letter);
		fprintf(out, ") takes=%s words='%s' value='%s' ;;\n",
			value_is_path(spec)	? "path"
			: value_is_filter(spec) ? "filter"
						: "word",
			words ?: "", values_of(manual, spec)->lister ? spec->value_name : "");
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

	fputs("# shellcheck shell=bash\n", out);
	listers_write(manual, out);
	/* bash splits a word at each of =, : and @, and replaces only what follows the last colon.
	 */
	fprintf(out,
		"_%s() {\n"
		"\tlocal at=$COMP_CWORD current=${COMP_WORDS[COMP_CWORD]} previous\n"
		"\tlocal options='' takes='' words='' value='' before=''\n"
		"\tCOMPREPLY=()\n"
		"\twhile ((at > 2)) && [[ ${COMP_WORDS[at]} == : || ${COMP_WORDS[at - 1]} == [:@] ]]; do\n"
		"\t\tcurrent=${COMP_WORDS[--at]}$current\n"
		"\tdone\n"
		"\tprevious=${COMP_WORDS[at - 1]}\n"
		"\t[[ $current != = ]] || current=''\n"
		"\t[[ $previous != = ]] || previous=${COMP_WORDS[at - 2]}\n"
		"\tcase ${COMP_WORDS[1]} in\n",
		name);
	vec_each(&manual->commands, command)
		bash_section(manual, command, command->name, out);
	bash_section(manual, &manual->program, "*", out);
	fprintf(out,
		"\tesac\n"
		"\tif [[ $takes == filter && $current == @* ]]; then\n"
		"\t\tmapfile -t COMPREPLY < <(compgen -P @ -f -- \"${current#@}\")\n"
		"\t\tcompopt -o filenames 2>/dev/null || true\n"
		"\telif [[ $takes == word || $takes == filter ]]; then\n"
		"\t\t[[ $current =~ ^(.*,)?[+-]? ]] && before=${BASH_REMATCH[0]}\n"
		"\t\t[[ -z $value ]] || words+=\" $(_%s_values \"$value\" \"${COMP_WORDS[0]}\" "
		"\"${current#\"$before\"}\" \"${COMP_WORDS[@]}\")\"\n"
		"\t\tmapfile -t COMPREPLY < <(compgen -P \"$before\" -W \"$words\" -- "
		"\"${current#\"$before\"}\" | sort -u)\n"
		"\t\t[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null || true\n"
		"\t\t[[ $current != *:* ]] || COMPREPLY=(\"${COMPREPLY[@]#\"${current%%:*}\":}\")\n"
		"\telif [[ -z $takes && $current == -* ]]; then\n"
		"\t\tmapfile -t COMPREPLY < <(compgen -W \"$options\" -- \"$current\")\n",
		name);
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

static void zsh_option(const struct manual *manual, const struct manual_section *section,
		       const struct option_spec *spec, bool by_letter, FILE *out)
{
	if (by_letter)
		fprintf(out, "\t\t'*-%c%s[", spec->letter, spec->value_name ? "+" : "");
	else
		fprintf(out, "\t\t'*--%s%s[", spec->name, spec->value_name ? "=" : "");
	zsh_text(spec->help, out);
	fputc(']', out);
	if (spec->value_name) {
		AUTO_FREE char *words = value_words(manual, section, spec);

		fputc(':', out);
		zsh_text(spec->value_name, out);
		if (words || values_of(manual, spec)->lister)
			fprintf(out, ":{_%s_value %s %s}", manual->program.name,
				strchr(spec->value_name, '|') ? "-" : spec->value_name,
				words ?: "");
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
		zsh_option(manual, section, spec, false, out);
		if (spec->letter)
			zsh_option(manual, section, spec, true, out);
	}
}

void manual_write_zsh(const struct manual *manual, FILE *out)
{
	const char *name = manual->program.name;

	fprintf(out, "#compdef %s\nlocal -a typed=(\"${(@Q)words}\")\n", name);
	listers_write(manual, out);
	fprintf(out,
		"_%s_value() {\n"
		"\t[[ $1 == EXPR ]] && compset -P @ && { _files; return }\n"
		"\tcompset -P '*,'\n"
		"\tcompset -P '[+-]'\n"
		"\tlocal -a offered=(\"${@:2}\" ${(f)\"$(_%s_values $1 $typed[1] \"$PREFIX\" $typed)\"})\n"
		"\tcompadd -S '' - ${(M)offered:#*:}\n"
		"\tcompadd - ${offered:#*:}\n"
		"}\n",
		name, name);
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
