// SPDX-License-Identifier: GPL-2.0-or-later
/* --args and --arg NAME=EXPR: from parameters and their types to what a probe fetches. */
#pragma once

#include "base/error.h"
#include "record/sources/arguments/c_types.h"

/* What one probe fetches, and what that is. All zeros to start with. */
struct fetched_arguments {
	struct fetch_plan plan;
	struct arguments arguments;
};

/* Checks the syntax of NAME=EXPR. Failures are ERR_USAGE. */
bool expression_check(const char *definition, struct error *err);

/* These take definitions that have been checked. The second: whether it starts from one of those.
 */
bool expressions_share_name(const char *first, const char *second);
bool expression_applies(const char *definition, const struct parameters *parameters);

/*
 * Adds each of @parameters whose name none of @definitions has. The names of those that cannot be
 * read are appended to @left_out.
 */
void parameters_add(const struct parameters *parameters, const struct strings *definitions,
		    struct fetched_arguments *out, struct buffer *left_out);

enum expression_result {
	EXPRESSION_ADDED,
	EXPRESSION_FOREIGN, /* it starts from none of these parameters; `err` lists them */
	EXPRESSION_WRONG,
};

/* Adds a @definition that has been checked. */
enum expression_result expression_add(const char *definition, const struct parameters *parameters,
				      struct fetched_arguments *out, struct error *err);
