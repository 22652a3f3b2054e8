// SPDX-License-Identifier: GPL-2.0-or-later
/* A command is one file under commands/, which ends with COMMAND(). */
#pragma once

#include "analyze/query/pass.h"
#include "analyze/render/output.h"
#include "base/registry.h"

struct command {
	const char *name;
	const char *summary; /* one line, in lower case */
	const char *details; /* optional, for --help; lines of at most 80 columns */
	const char *const *examples; /* ends with NULL */
	u32 shared; /* enum shared_option */
	u32 default_kinds; /* with TAKES_KINDS, 0 means that -k or -f is required */
	bool capture_optional, kinds_optional;
	bool writes_capture; /* -o may name a *.krec file */
	const struct option_spec *options; /* its own, which fill in `args` */
	size_t args_bytes; /* zeroed before parsing */
	void (*args_release)(void *args); /* optional */
	/* Loss, damage and exit status 3 are reported for it afterwards. */
	bool (*run)(struct analysis *analysis, void *args, struct output *out, struct error *err);
};

#define COMMAND(command) REGISTER(commands, command)
#define EXAMPLES(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct commands {
	VEC_MEMBERS(const struct command *);
};

/* In order of name. Free `items`. */
struct commands commands_list(void);

/* NULL, with ERR_USAGE and near matches, if there is none. */
const struct command *command_find(const char *name, struct error *err);
