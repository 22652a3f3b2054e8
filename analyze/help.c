// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/help.h"

#include "analyze/commands.h"
#include "base/version.h"

#define USAGE "COMMAND CAPTURE... [OPTIONS]"
#define DETAILS \
	"Answers questions about captures that krec recorded, on any machine and without\n" \
	"root. A CAPTURE is a file, a folder of them, or - for standard input; several\n" \
	"are analyzed as one."
#define EXIT_STATUS \
	"0; 1 for a failure; 2 for a usage error; 3 when the results come\n" \
	"from a cut or damaged file."

#define KIND_WORD(name, ...) " " #name
#define KIND_TERM(name, source, summary, ...) { #name, summary },

/* For completion: the rows of a report on the captures that are named, unless that takes too long.
 */
#define ASK(command) "(($#)) && timeout 3 \"$program\" " command " \"$@\""
#define FIRST_COLUMN " --csv | tail -n +2 | cut -d, -f1"
#define DECLARED_FIELDS ASK("fields") FIRST_COLUMN
#define DECLARED_KINDS ASK("fields") " | sed -n '2,/^$/s/ .*//p'"

static const char *const examples[] = {
	"kanalyze info boot.krec",
	"kanalyze stacktimes boot.krec -f do_msgrcv",
	"kanalyze top boot.krec -k offcpu --by comm",
	NULL,
};

const struct option_spec help_options[] = {
	{ "help", 'h', NULL, "list the commands; after a command, show its options",
	  INTO(struct help_request, help) },
	{ "version", 'V', NULL, "show the version", INTO(struct help_request, version) },
	GENERATE_OPTION(struct help_request, generate),
	{ 0 },
};

static const char *command_usage(const struct command *command)
{
	if (command->find_inputs)
		return "RECORDING... [OPTIONS]";
	return command->capture_optional ? "[CAPTURE...] [OPTIONS]" : "CAPTURE... [OPTIONS]";
}

static void examples_print(const char *const *example, FILE *out)
{
	fputs("\nExamples:\n", out);
	for (; *example; example++)
		fprintf(out, "  %s\n", *example);
}

static void commands_print(FILE *out)
{

	fputs("Usage: kanalyze " USAGE "\n\n" DETAILS "\n\nCommands:\n", out);
	vec_each(&commands, command)
		fprintf(out, "  %-12s%s\n", (*command)->name, (*command)->summary);
	fputs("\nOptions:\n", out);
	options_print(help_options, out);
	examples_print(examples, out);
	fputs("\nExit status: " EXIT_STATUS "\n", out);
}

void command_print_help(const struct command *command, FILE *out)
{
	AUTO_VEC struct option_specs shared = query_options(command->shared);

	fprintf(out, "Usage: kanalyze %s %s\n\n%c%s.\n", command->name, command_usage(command),
		command->summary[0] - 'a' + 'A', command->summary + 1);
	if (command->details)
		fprintf(out, "\n%s\n", command->details);
	fputs("\nOptions:\n", out);
	options_print(command->options, out);
	options_print(shared.items, out);
	examples_print(command->examples, out);
}

static struct manual_section command_section(const struct command *command)
{
	AUTO_VEC struct option_specs shared = query_options(command->shared);
	struct manual_section section = {
		command->name,	  command_usage(command), command->summary,
		command->details, command->examples,	  .sort_columns = command->sort_columns
	};

	manual_add_options(&section, command->options);
	manual_add_options(&section, shared.items);
	return section;
}

static void manual_print(manual_writer *write, FILE *out)
{
	static const struct manual_term kinds[] = { KINDS(KIND_TERM){ 0 } };
	static const struct manual_values values[] = {
		{ "KINDS", "all" KINDS(KIND_WORD), DECLARED_KINDS },
		{ "KIND", KINDS(KIND_WORD), DECLARED_KINDS },
		{ "FIELDS", FIELDS(FIELD_WORD), DECLARED_FIELDS },
		{ "FIELD", FIELDS(FIELD_WORD), DECLARED_FIELDS },
		{ "EXPR", FIELDS(FIELD_WORD), DECLARED_FIELDS },
		{ "FUNC", NULL, ASK("stacktimes") FIRST_COLUMN },
		{ 0 },
	};
	AUTO(manual_release)
	struct manual manual = {
		.program = { "kanalyze", USAGE, "answer questions about what krec recorded",
			     DETAILS, examples },
		.values = values,
		.terms_title = "KINDS OF SPAN",
		.terms = kinds,
		.exit_status = EXIT_STATUS,
		.see_also = "krec",
		.first_page = "kanalyze.md",
	};

	manual_add_options(&manual.program, help_options);
	vec_each(&commands, command)
		vec_push(&manual.commands, command_section(*command));
	write(&manual, out);
}

void help_answer(const struct help_request *request, FILE *out)
{
	if (request->version)
		fputs("kanalyze " KREC_VERSION "\n", out);
	else if (request->generate)
		manual_print(request->generate, out);
	else
		commands_print(out);
}
