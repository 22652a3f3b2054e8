// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/arguments/requests.h"

bool option_argument_request(const char *value, void *into, struct error *err)
{
	struct argument_requests *requests = into;

	if (!expression_check(value, err))
		return false;
	vec_each(&requests->named, request)
		if (expressions_share_name(request->definition, value))
			return fail(err, ERR_USAGE, "'%s' and '%s' have the same name",
				    request->definition, value);
	vec_push(&requests->named, (struct argument_request){ value });
	return true;
}

/* An --arg replaces the parameter of its name, where it applies. */
static struct strings definitions_for(const struct argument_requests *requests,
				      const struct parameters *parameters)
{
	struct strings definitions = { 0 };

	vec_each(&requests->named, request)
		if (expression_applies(request->definition, parameters))
			vec_push(&definitions, request->definition);
	return definitions;
}

bool requests_apply(struct argument_requests *requests, const struct parameters *parameters,
		    bool all, const char *label, struct fetched_arguments *out,
		    struct buffer *left_out, struct error *err)
{
	AUTO_VEC struct strings definitions = definitions_for(requests, parameters);

	if (all)
		parameters_add(parameters, &definitions, out, left_out);
	vec_each(&requests->named, request) {
		const enum expression_result result =
			expression_add(request->definition, parameters, out, err);

		request->is_met |= result == EXPRESSION_ADDED;
		if (result == EXPRESSION_ADDED)
			continue;
		error_prepend(err, "--arg '%s': in %s, ", request->definition, label);
		if (result == EXPRESSION_WRONG)
			return false;
		request->refusal = request->refusal ?: xstrdup(err->text);
	}
	fetch_plan_finish(&out->plan);
	return true;
}

bool requests_check(const struct argument_requests *requests, struct error *err)
{
	vec_each(&requests->named, request)
		if (!request->is_met)
			return fail(err, ERR_USAGE, "%s",
				    request->refusal ?: "--arg needs -f FUNC or a USDT probe");
	return true;
}

void requests_release(struct argument_requests *requests)
{
	vec_each(&requests->named, request)
		free(request->refusal);
	vec_release(&requests->named);
}
