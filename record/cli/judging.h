// SPDX-License-Identifier: GPL-2.0-or-later
/* Sets up --filter and --trigger: what the kernel tests, what krec does, and on which sources. */
#pragma once

#include "base/options.h"
#include "record/judge/judge.h"

struct recorder;

struct judging {
	struct strings triggers;
	u64 after_ns, interval_ns; /* 0 for the default */
	struct judge_options options;
	bool is_compiled;
	u64 handled; /* how often the trigger had fired when a capture was last asked for */
};

/* They fill in a struct judging. */
extern const struct option_spec judging_options[];

/* Refuses options that cannot go together, and fills in the defaults. */
bool judging_check(struct recorder *recorder, struct error *err);

/* Before the sources are prepared: finds mistakes early, unless they will declare fields. */
bool judging_compile_early(struct recorder *recorder, struct error *err);

/* After they are. It may turn off default sources. */
bool judging_settle(struct recorder *recorder, struct error *err);
void judging_release(struct judging *judging);
