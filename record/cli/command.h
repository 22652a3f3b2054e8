// SPDX-License-Identifier: GPL-2.0-or-later
/* COMMAND: forked before anything else, and held until all is attached. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/options.h"

#define STATUS_KREC_FAILED 125
#define STATUS_NOT_EXECUTABLE 126
#define STATUS_NOT_FOUND 127

/* All zeros means that there is none. */
struct command {
	const char *name;
	const char *user; /* to run it as, or NULL */
	pid_t pid; /* 0 once it has been waited for */
	int channel;
	int status; /* as a shell would give it */
	bool started, ended, ended_by_us;
};

/* They fill in a struct command. */
extern const struct option_spec command_options[];

/* The child gets @signal_mask. On failure, `status` says whether COMMAND was to blame. */
bool command_fork(struct command *command, char *const *argv, bool stdout_to_stderr,
		  const sigset_t *signal_mask, struct error *err);

/* Lets it run, and waits for its exec. */
bool command_start(struct command *command, struct error *err);

/* Whether it has ended, without waiting. */
bool command_poll(struct command *command);

/* If it still runs, ends it and its descendants: with SIGTERM, and SIGKILL if that takes long. */
void command_end(struct command *command);
