// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/help.h"

#include "base/buffer.h"
#include "base/version.h"
#include "model/fields.h"
#include "record/sources/counters/events.h"

#define USAGE "[OPTIONS] [-- COMMAND...]"
#define DETAILS \
	"Records the whole machine until COMMAND ends, -d runs out, or SIGINT or SIGTERM\n" \
	"arrives. kanalyze reads the capture, on any machine and without root."
#define EXIT_STATUS "COMMAND's, or 0; 125 when krec failed; 126 and 127 as in a shell."

#define SOURCE_SUMMARY(name, summary) summary,

/* For completion. Only root can list tracepoints; before a colon, their subsystems are offered. */
#define TRACEPOINTS \
	"if [[ $word == *:* ]]; then \"$program\" --list \"$word*\"; " \
	"else \"$program\" --list \"$word*:*\" | sed -n 's/^\\([^ ]*:\\).*/\\1/p'; fi | cut -d' ' -f1 | uniq"
/* Anyone can read the kernel's names, though not their addresses. */
#define FUNCTIONS \
	"[[ -n $word ]] && awk -v word=\"$word\" '$2 ~ /^[tT]$/ && index($3, word) == 1 && " \
	"$3 !~ /\\.|^__pfx_/ { print $3 }' /proc/kallsyms"

static const char *const examples[] = {
	"krec -o boot.krec -- sleep 120",
	"krec -o msg.krec -c -f do_msgrcv -- ./msgq 1000",
	"krec -p 1234 -e cpu,sched -d 10s",
	NULL,
};

const struct option_spec krec_help_options[] = {
	{ "help", 'h', NULL, "show the help", INTO(struct krec_help_request, help) },
	{ "version", 'V', NULL, "show the version", INTO(struct krec_help_request, version) },
	GENERATE_OPTION(struct krec_help_request, generate),
	{ 0 },
};

static char *source_describe(const struct source *source)
{
	static const char *const summaries[] = { SOURCES(SOURCE_SUMMARY) };
	const char *when = source->by_default ? " (default)" : "";

	return xasprintf("%s%s", summaries[source->id],
			 source->id == SOURCE_tasks ? " (always)" : when);
}

static void help_print(const struct option_groups *groups, const struct source_uses *sources,
		       FILE *out)
{
	fputs("usage: krec " USAGE "\n\n" DETAILS "\n\nOptions:\n", out);
	vec_each(groups, group)
		options_print(group->specs, out);
	fputs("\nSources:\n", out);
	vec_each(sources, use) {
		AUTO_FREE char *meaning = source_describe(use->source);

		fprintf(out, "  %-10s %s\n", source_name(use->source->id), meaning);
	}
	fputs("\nExamples:\n", out);
	for (const char *const *example = examples; *example; example++)
		fprintf(out, "  %s\n", *example);
	fputs("\nExit status: " EXIT_STATUS "\n", out);
}

static void manual_print(manual_writer *write, const struct option_groups *groups,
			 const struct source_uses *sources, FILE *out)
{
	struct manual_term terms[SOURCE_COUNT + 1] = { 0 };
	AUTO_LIST struct strings meanings = { 0 };
	AUTO_BUFFER struct buffer words = { 0 };

	buffer_add_string(&words, "all");
	for (size_t i = 0; i < sources->count; i++) {
		const struct source *source = sources->items[i].source;

		vec_push(&meanings, source_describe(source));
		terms[i] = (struct manual_term){ source_name(source->id), vec_last(&meanings) };
		buffer_printf(&words, " %s", terms[i].name);
	}

	AUTO_FREE char *counters = counter_type_names();
	const struct manual_values values[] = {
		{ "LIST", buffer_string(&words), TRACEPOINTS },
		{ "COUNTERS", counters },
		{ "EVENT", counters },
		{ "EXPR", FIELDS(FIELD_WORD) },
		{ "FUNC", NULL, FUNCTIONS },
		{ 0 },
	};
	AUTO(manual_release)
	struct manual manual = {
		.program = { "krec", USAGE, "record what a Linux kernel does", DETAILS, examples },
		.values = values,
		.terms_title = "SOURCES",
		.terms = terms,
		.exit_status = EXIT_STATUS,
		.see_also = "kanalyze",
		.first_page = "recording.md",
	};

	vec_each(groups, group)
		manual_add_options(&manual.program, group->specs);
	write(&manual, out);
}

bool krec_help_answer(const struct krec_help_request *request, const struct option_groups *groups,
		      const struct source_uses *sources, FILE *out)
{
	if (request->help)
		help_print(groups, sources, out);
	else if (request->version)
		fputs("krec " KREC_VERSION "\n", out);
	else if (request->generate)
		manual_print(request->generate, groups, sources, out);
	return request->help || request->version || request->generate;
}
