// SPDX-License-Identifier: GPL-2.0-or-later
/* A command defines NAME_command in analyze/reports/, and has a row in COMMANDS below. */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/document.h"

struct command {
	const char *name;
	const char *summary; /* one line, in lower case */
	const char *details; /* optional, for --help; lines of at most 80 columns */
	const char *const *examples; /* ends with NULL */
	u32 shared; /* enum shared_option */
	u32 habits; /* enum command_habit */
	const char *default_kinds; /* as for -k; with TAKES_KINDS, NULL requires -k or -f */
	const char *sort_columns; /* with TAKES_SORT, for completion; blanks between them */
	bool capture_optional, kinds_optional;
	bool writes_capture; /* -o may name a *.krec file */
	/* Only for a command whose operands are not captures. */
	bool (*find_inputs)(struct inputs *inputs, const struct strings *paths, struct error *err);
	const struct option_spec *options; /* its own, which fill in `args` */
	size_t args_bytes; /* zeroed before parsing */
	void (*args_release)(void *args); /* optional */
	/* Loss, damage and exit status 3 are reported for it afterwards. */
	bool (*run)(struct analysis *analysis, void *args, struct document *doc, struct error *err);
};

#define EXAMPLES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* In order of name. */
#define COMMANDS(COMMAND) \
	COMMAND(counters) \
	COMMAND(cut) \
	COMMAND(diff) \
	COMMAND(dump) \
	COMMAND(explain) \
	COMMAND(export) \
	COMMAND(fields) \
	COMMAND(findings) \
	COMMAND(flame) \
	COMMAND(folded) \
	COMMAND(import) \
	COMMAND(info) \
	COMMAND(ioalign) \
	COMMAND(latency) \
	COMMAND(list) \
	COMMAND(report) \
	COMMAND(stacktimes) \
	COMMAND(top) \
	COMMAND(verify)

#define COMMAND_DECLARE(name) extern const struct command name##_command;
COMMANDS(COMMAND_DECLARE)
