// SPDX-License-Identifier: GPL-2.0-or-later
/* What --args and --arg ask of the functions of -f and of USDT probes. */
#pragma once

#include "record/sources/arguments/expression.h"

struct argument_request {
	const char *definition; /* NAME=EXPR */
	bool is_met; /* by some probe */
	char *refusal; /* why the first probe that could not meet it could not, or NULL */
};

struct argument_requests {
	bool all;
	VEC(struct argument_request) named;
};

/* An option_parser for --arg, into a struct argument_requests. */
bool option_argument_request(const char *value, void *into, struct error *err);

static inline bool requests_any(const struct argument_requests *requests)
{
	return requests->all || requests->named.count;
}

/*
 * Plans what the probe called @label fetches: with @all each of its @parameters, and then each
 * --arg that starts from one of them. The names of those that cannot be read are appended to
 * @left_out.
 */
bool requests_apply(struct argument_requests *requests, const struct parameters *parameters,
		    bool all, const char *label, struct fetched_arguments *out,
		    struct buffer *left_out, struct error *err);

/* Once every probe has been planned: fails if an --arg was of use to none. */
bool requests_check(const struct argument_requests *requests, struct error *err);
void requests_release(struct argument_requests *requests);
