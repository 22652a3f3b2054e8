// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/version.h"
#include "record/session.h"

const int out_of_memory_status = STATUS_KREC_FAILED;

static const struct option_spec general_options[] = {
	{ "output", 'o', "FILE",
	  "write the capture to FILE (default capture.krec), or to standard output with -; an existing file moves to FILE.1, FILE.2, ...",
	  INTO(struct recorder_options, output) },
	{ "duration", 'd', "TIME", "stop after 500ms, 10s, 2m",
	  INTO_AS(option_duration, struct recorder_options, duration_ns) },
	{ "events", 'e', "LIST",
	  "the sources, or kinds, to record; +LIST adds to the defaults, -LIST removes, and all is all",
	  INTO(struct recorder_options, source_lists) },
	{ "buffer", 0, "SIZE", "the size of each CPU's ring",
	  INTO_AS(option_size, struct recorder_options, buffer_bytes) },
	{ "quiet", 'q', NULL, "print only warnings and errors",
	  INTO(struct recorder_options, quiet) },
	{ "verbose", 'v', NULL, "show libbpf's and the kernel's own messages",
	  INTO(struct recorder_options, verbose) },
	{ 0 },
};

struct queries {
	bool help, version;
};

static const struct option_spec query_options[] = {
	{ "help", 'h', NULL, "show this", INTO(struct queries, help) },
	{ "version", 'V', NULL, "show the version", INTO(struct queries, version) },
	{ 0 },
};

struct option_groups {
	VEC_MEMBERS(struct option_group);
};

#define SOURCE_SUMMARY(name, summary) summary,

static void help_print(const struct option_groups *groups, const struct source_uses *sources)
{
	static const char *const summaries[] = { SOURCES(SOURCE_SUMMARY) };

	puts("usage: krec [OPTIONS] [-- COMMAND...]\n\n"
	     "Records the whole machine until COMMAND ends, -d runs out, or SIGINT or SIGTERM arrives.\n"
	     "kanalyze reads the capture, on any machine and without root.\n\nOptions:");
	vec_each(groups, group)
		options_print(group->specs, stdout);
	puts("\nSources:");
	vec_each(sources, use) {
		const struct source *source = use->source;
		const char *when = source->by_default ? " (default)" : "";

		printf("  %-10s %s%s\n", source_name(source->id), summaries[source->id],
		       source->id == SOURCE_tasks ? " (always)" : when);
	}
	puts("\nExamples:\n"
	     "  krec -o boot.krec -- sleep 120\n"
	     "  krec -o msg.krec -c -f do_msgrcv -- ./msgq 1000\n"
	     "  krec -p 1234 -e cpu,sched -d 10s\n\n"
	     "Exit status: COMMAND's, or 0; 125 when krec failed; 126 and 127 as in a shell.");
}

static int run(struct recorder *recorder)
{
	AUTO_VEC struct option_groups groups = { 0 };
	AUTO_VEC struct strings command = { 0 };
	struct queries queries = { 0 };
	struct error err;

	vec_push(&groups, (struct option_group){ general_options, &recorder->options });
	vec_push(&groups, (struct option_group){ scope_options, &recorder->scope });
	vec_each(&recorder->sources, use)
		vec_push(&groups, (struct option_group){ use->source->options, use->self });
	vec_push(&groups, (struct option_group){ query_options, &queries });
	if (!options_parse(groups.items, groups.count, recorder->options.argv + 1, OPERANDS_LAST,
			   &command, &err) ||
	    !sources_choose(&recorder->sources, &recorder->options.source_lists, &err)) {
		console_say(&recorder->console, "%s\nSee krec --help.", err.text);
		return STATUS_KREC_FAILED;
	}
	recorder->console.quiet = recorder->options.quiet;
	if (queries.help)
		help_print(&groups, &recorder->sources);
	else if (queries.version)
		puts("krec " KREC_VERSION);
	if (queries.help || queries.version)
		return 0;
	vec_each(&recorder->sources, use) {
		if (!use->source->has_query || !use->source->has_query(use->self))
			continue;
		if (use->source->answer(use->self, recorder, stdout, &err))
			return 0;
		console_say(&recorder->console, "%s", err.text);
		return STATUS_KREC_FAILED;
	}
	vec_push(&command, NULL);
	return session_run(recorder, (char *const *)command.items);
}

int main(int argc UNUSED, char **argv)
{
	struct recorder recorder = {
		.options = { .output = "capture.krec", .argv = argv },
		.sources = sources_new(),
	};

	console_init(&recorder.console, false);
	int status = run(&recorder);

	recorder_release(&recorder);
	return status;
}
