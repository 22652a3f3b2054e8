// SPDX-License-Identifier: GPL-2.0-or-later
/* What krec says about itself, all of it made from the tables of options and sources. */
#pragma once

#include "base/manual.h"
#include "record/sources/source.h"

struct krec_help_request {
	bool help, version;
	manual_writer *generate;
};

struct option_groups {
	VEC_MEMBERS(struct option_group);
};

extern const struct option_spec krec_help_options[];

/* Returns whether @request asked for anything. */
bool krec_help_answer(const struct krec_help_request *request, const struct option_groups *groups,
		      const struct source_uses *sources, FILE *out);
