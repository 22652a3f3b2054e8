// SPDX-License-Identifier: GPL-2.0-or-later
/* kanalyze's top level: the only place that writes to stderr or chooses the exit status. */
#include <locale.h>
#include <signal.h>
#include <sys/stat.h>

#include "analyze/commands.h"
#include "analyze/help.h"
#include "analyze/query/command.h"
#include "analyze/query/selector.h"
#include "analyze/query/trust.h"
#include "analyze/render/escape.h"
#include "base/file.h"
#include "filters/filter.h"

enum exit_status {
	STATUS_OK,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_DAMAGED,
};

const int out_of_memory_status = STATUS_FAILED;

/* Messages can quote a capture, so they are escaped like any other text. */
static void message_print(const char *label, const char *message, bool keep_newlines)
{
	AUTO_BUFFER struct buffer text = { 0 };

	for (const char *at = message; *at; at += *at == '\n') {
		size_t length = keep_newlines ? strcspn(at, "\n") : strlen(at);

		escape_text(&text, at, length);
		buffer_add_byte(&text, '\n');
		at += length;
	}
	fprintf(stderr, "kanalyze: %s%s", label, buffer_string(&text));
}

static int failure_print(const struct command *command, const struct error *err)
{
	message_print("", err->text, true);
	if (err->kind != ERR_USAGE)
		return err->kind == ERR_DAMAGED ? STATUS_DAMAGED : STATUS_FAILED;
	fprintf(stderr, "See `kanalyze %s%s--help`.\n", command ? command->name : "",
		command ? " " : "");
	return STATUS_USAGE;
}

static void trust_print(const struct analysis *analysis, bool with_notes)
{
	AUTO_LIST struct strings notes = trust_notes(analysis);
	AUTO_LIST struct strings warnings = trust_warnings(analysis);

	if (with_notes)
		vec_each(&notes, note)
			message_print("note: ", *note, false);
	vec_each(&warnings, warning)
		message_print("warning: ", *warning, false);
}

/* A capture cannot be made again, so a slip of -o must not replace one. */
static bool destination_check(const struct command *command, const struct analysis *analysis,
			      struct output *out, struct error *err)
{
	const struct query *query = analysis->query;
	const char *path = out->path;
	struct stat status;

	if (!path || lstat(path, &status))
		return true;
	if (path_is_planted(path, status.st_uid))
		return fail(
			err, ERR_FAILED,
			"%s belongs to another user, in a folder that others can write to; choose another name",
			path);
	out->keeps_earlier = command->writes_capture && S_ISREG(status.st_mode);
	if (inputs_include(&analysis->inputs, path) ||
	    (!out->keeps_earlier && path_holds_capture(path)))
		return fail(err, ERR_USAGE, "-o %s would overwrite a %s; choose another name", path,
			    command->find_inputs ? "recording" : "capture");
	out->keeps_earlier &= status.st_size > 0;
	return filter_files_spare(&query->filters, path, err) &&
	       filter_files_spare(&query->durings, path, err);
}

static bool kinds_check(const struct command *command, const struct query *query, struct error *err)
{
	return !(command->shared & TAKES_KINDS) || query->kind_lists.count ||
	       query->functions.count || command->default_kinds || command->capture_optional ||
	       command->kinds_optional ||
	       fail(err, ERR_USAGE,
		    "say which spans, with -k KIND or -f FUNC, as in `%s`\nThe kinds are %s",
		    command->examples[0], kinds_format(kinds_all(query->kinds.schema)).text);
}

static bool query_check(const struct command *command, const struct query *query, struct error *err)
{
	if (!query->paths.count && !command->capture_optional)
		return fail(err, ERR_USAGE, "name a %s, as in `%s`",
			    command->find_inputs ? "recording" : "capture", command->examples[0]);
	return kinds_check(command, query, err);
}

static const struct renderer *renderer_of(const struct query *query)
{
	if (query->json || query->csv)
		return query->json ? &json_renderer : &csv_renderer;
	return query->html ? &html_renderer : &text_renderer;
}

static bool analysis_start(const struct command *command, struct analysis *analysis,
			   struct query *query, struct error *err)
{
	if (!command->find_inputs)
		return analysis_init(analysis, query, command->default_kinds, err);
	analysis->query = query;
	return command->find_inputs(&analysis->inputs, &query->paths, err);
}

static int analysis_report(const struct command *command, struct query *query, void *args)
{
	AUTO(tables_release) struct replay_tables tables = { 0 };
	AUTO(analysis_release) struct analysis analysis = { .tables = &tables };
	struct output out;
	struct document doc = { renderer_of(query), &out, command->name };
	struct error err, write_err;

	output_open(&out, query->output_path);
	if (!out.path && progress_meets_stdout())
		out.progress = &analysis.progress;

	bool ran = analysis_start(command, &analysis, query, &err) &&
		   tables_init(&tables, query, &err) &&
		   destination_check(command, &analysis, &out, &err) &&
		   analysis_select(&analysis, command->habits, &err) &&
		   command->run(&analysis, args, &doc, &err);
	bool heard = output_flush(&out);
	bool written = output_close(&out, ran, &write_err);
	struct loss_summary loss = loss_summarize(&analysis.result);

	if (out.moved_to)
		analysis_note(&analysis, "Moved the earlier %s to %s.", out.path, out.moved_to);
	free(out.moved_to);
	trust_print(&analysis, ran && heard && !doc.notes_shown);
	if (!ran || !written)
		return failure_print(command, ran ? &write_err : &err);
	return loss_is_damage(&loss) || analysis.has_damaged_input ? STATUS_DAMAGED : STATUS_OK;
}

static int help_print(const struct command *command, const struct help_request *request)
{
	struct output out;
	struct error err;

	output_open(&out, NULL);
	if (command)
		command_print_help(command, out.file);
	else
		help_answer(request, out.file);
	return output_close(&out, true, &err) ? STATUS_OK : failure_print(NULL, &err);
}

/* `kanalyze --help [COMMAND]`, and the other options that need no command. */
static int help_main(char *const *argv)
{
	struct help_request request = { 0 };
	const struct option_group group = { help_options, &request };
	AUTO_VEC struct strings names = { 0 };
	const struct command *command = NULL;
	struct error err;

	if (!options_parse(&group, 1, argv, OPERANDS_LAST, &names, &err)) {
		error_append(&err, "\nA command's options go after the command.");
		return failure_print(NULL, &err);
	}
	if (names.count && !request.version && !request.generate) {
		command = command_find(names.items[0], &err);
		if (!command)
			return failure_print(NULL, &err);
	}
	return help_print(command, &request);
}

static int command_main(const struct command *command, char *const *argv)
{
	AUTO_FREE void *args = xcalloc(1, command->args_bytes ?: 1);
	AUTO_VEC struct option_specs shared = query_options(command->shared);
	AUTO(query_release) struct query query = { 0 };
	const struct option_group groups[] = { { command->options, args },
					       { shared.items, &query } };
	struct error err;
	int status;

	if (!options_parse(groups, ARRAY_SIZE(groups), argv, OPERANDS_ANYWHERE, &query.paths,
			   &err) ||
	    (!query.help && !query_check(command, &query, &err)))
		status = failure_print(command, &err);
	else if (query.help)
		status = help_print(command, NULL);
	else
		status = analysis_report(command, &query, args);
	if (command->args_release)
		command->args_release(args);
	return status;
}

int main(int argc, char **argv)
{
	struct error err;

	signal(SIGPIPE, SIG_IGN);
	/* Output is UTF-8 whatever the locale; this is for the widths of characters. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (argc < 2) {
		help_answer(&(struct help_request){ 0 }, stderr);
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "help"))
		return help_main(argv + 2);
	if (argv[1][0] == '-' && argv[1][1])
		return help_main(argv + 1);

	const struct command *command = command_find(argv[1], &err);

	return command ? command_main(command, argv + 2) : failure_print(NULL, &err);
}
