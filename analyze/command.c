// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/command.h"

#include "base/suggest.h"

REGISTRY_DECLARE(commands, struct command);

static int command_order(const void *a, const void *b)
{
	return strcmp((*(const struct command *const *)a)->name,
		      (*(const struct command *const *)b)->name);
}

struct commands commands_list(void)
{
	struct commands commands = { 0 };

	registry_each(commands, slot)
		vec_push(&commands, *slot);
	vec_sort(&commands, command_order);
	return commands;
}

const struct command *command_find(const char *name, struct error *err)
{
	struct suggestions near = { .wanted = name };

	registry_each(commands, slot) {
		if (!strcmp(name, (*slot)->name))
			return *slot;
		suggest_consider(&near, (*slot)->name);
	}
	if (path_names_capture(name)) {
		error_set(err, ERR_USAGE, "the command comes first, as in `kanalyze info %s`",
			  name);
		return NULL;
	}
	error_set(err, ERR_USAGE, "there is no command '%s'", name);
	suggest_append(&near, err);
	return NULL;
}

void commands_print_help(FILE *out)
{
	AUTO_VEC struct commands commands = commands_list();

	fputs("Usage: kanalyze COMMAND CAPTURE... [OPTIONS]\n\n"
	      "Answers questions about captures that krec recorded, on any machine and without\n"
	      "root. A CAPTURE is a file, a folder of them, or - for standard input; several are\n"
	      "analyzed as one.\n\nCommands:\n",
	      out);
	vec_each(&commands, command)
		fprintf(out, "  %-12s%s\n", (*command)->name, (*command)->summary);
	fputs("\nExamples:\n"
	      "  kanalyze info boot.krec\n"
	      "  kanalyze stacktimes boot.krec -f do_msgrcv\n"
	      "  kanalyze top boot.krec -k offcpu --by comm\n\n"
	      "`kanalyze COMMAND --help` shows a command's options; --version shows the version.\n"
	      "Exit status: 0; 1 for a failure; 2 for a usage error; 3 when the results come from\n"
	      "a cut or damaged file.\n",
	      out);
}

void command_print_help(const struct command *command, FILE *out)
{
	AUTO_VEC struct option_specs shared = query_options(command->shared);

	fprintf(out, "Usage: kanalyze %s %s [OPTIONS]\n\n%c%s.\n", command->name,
		command->capture_optional ? "[CAPTURE...]" : "CAPTURE...",
		command->summary[0] - 'a' + 'A', command->summary + 1);
	if (command->details)
		fprintf(out, "\n%s\n", command->details);
	fputs("\nOptions:\n", out);
	options_print(command->options, out);
	options_print(shared.items, out);
	fputs("\nExamples:\n", out);
	for (const char *const *example = command->examples; *example; example++)
		fprintf(out, "  %s\n", *example);
}
