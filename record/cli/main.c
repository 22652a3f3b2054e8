// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/help.h"
#include "record/cli/session.h"
#include "record/namer/namer.h"
#include "record/namer/protocol.h"

const int out_of_memory_status = STATUS_KREC_FAILED;

static const struct option_spec general_options[] = {
	{ "output", 'o', "FILE",
	  "write the capture to FILE (default capture.krec), or to standard output with -; an existing file moves to FILE.1, FILE.2, ...",
	  INTO(struct recorder, options.output) },
	{ "duration", 'd', "TIME", "stop after 500ms, 10s, 2m",
	  INTO_AS(option_duration, struct recorder, options.duration_ns) },
	{ "events", 'e', "LIST",
	  "the sources, kinds, tracepoints (SUBSYSTEM:NAME) or USDT probes (usdt:PATH:PROVIDER:NAME) to record; +LIST adds to the defaults, -LIST removes, and all is all",
	  INTO(struct recorder, options.source_lists) },
	{ "buffer", 0, "SIZE", "the size of each CPU's ring",
	  INTO_AS(option_size, struct recorder, options.buffer_bytes) },
	{ "walk-stacks", 0, NULL,
	  "have the kernel walk the stack of every wait and waker, and recognize none; slower",
	  INTO(struct recorder, options.walks_every_stack) },
	{ "quiet", 'q', NULL, "print only warnings and errors",
	  INTO(struct recorder, options.quiet) },
	{ "verbose", 'v', NULL, "show libbpf's and the kernel's own messages",
	  INTO(struct recorder, recording.verbose) },
	{ 0 },
};

static int run(struct recorder *recorder)
{
	AUTO_VEC struct option_groups groups = { 0 };
	AUTO_VEC struct strings command = { 0 };
	struct krec_help_request help = { 0 };
	struct error err;

	vec_push(&groups, (struct option_group){ general_options, recorder });
	vec_push(&groups, (struct option_group){ retention_options, &recorder->retention.limits });
	vec_push(&groups, (struct option_group){ judging_options, &recorder->judging });
	vec_push(&groups, (struct option_group){ command_options, &recorder->command });
	vec_push(&groups, (struct option_group){ scope_options, &recorder->recording.scope });
	vec_each(&recorder->recording.sources, use)
		vec_push(&groups, (struct option_group){ use->source->options, use->self });
	vec_push(&groups, (struct option_group){ recording_options, &recorder->recording });
	vec_push(&groups, (struct option_group){ krec_help_options, &help });
	if (!options_parse(groups.items, groups.count, recorder->options.argv + 1, OPERANDS_LAST,
			   &command, &err) ||
	    !retention_check(&recorder->retention.limits, recorder->options.output, &err) ||
	    !judging_check(recorder, &err) ||
	    !filter_files_spare(&recorder->recording.scope.filter.arguments,
				recorder->options.output, &err) ||
	    !sources_choose(&recorder->recording.sources, &recorder->options.source_lists, &err)) {
		console_say(&recorder->recording.console, "%s\nSee krec --help.", err.text);
		return STATUS_KREC_FAILED;
	}
	recorder->recording.console.quiet = recorder->options.quiet;
	if (krec_help_answer(&help, &groups, &recorder->recording.sources, stdout))
		return 0;
	if (recorder->recording.list) {
		const struct source_use *use =
			sources_find_lister(&recorder->recording.sources, recorder->recording.list);

		if (use->source->list(use->self, &recorder->recording, recorder->recording.list,
				      stdout, &err))
			return 0;
		console_say(&recorder->recording.console, "%s", err.text);
		return STATUS_KREC_FAILED;
	}
	vec_push(&command, NULL);
	return session_run(recorder, (char *const *)command.items);
}

int main(int argc, char **argv)
{
	if (argc == 1 && !strcmp(argv[0], NAMER_NAME))
		namer_main();
	struct recorder recorder = {
		.options = { .output = "capture.krec", .argv = argv },
		.recording.sources = sources_new(),
	};

	console_init(&recorder.recording.console, false);
	int status = run(&recorder);

	recorder_release(&recorder);
	return status;
}
