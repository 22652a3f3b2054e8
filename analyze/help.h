// SPDX-License-Identifier: GPL-2.0-or-later
/* What kanalyze says about itself, all of it made from the tables of commands and options. */
#pragma once

#include "analyze/query/command.h"
#include "base/manual.h"

/* All zeros asks for the list of commands. */
struct help_request {
	bool help, version;
	manual_writer *generate;
};

extern const struct option_spec help_options[];

void help_answer(const struct help_request *request, FILE *out);
void command_print_help(const struct command *command, FILE *out);
