// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/aggregate/requests.h"

#include "base/units.h"
#include "replay/kinds/calls/call.h"

struct counting {
	struct sides *sides;
	/* By whether the user's filters let them through, and whether they are a client's. */
	struct requests sorts[2][2];
};

static void request_add(struct requests *requests, struct sides *sides, const struct span *span)
{
	const enum side side = side_being_read(sides);

	requests->counts[side]++;
	batch_means_add(&requests->arrivals[side], side_position_ns(sides, span), 1);
}

static void on_span(void *context, const struct span *span)
{
	struct counting *counting = context;
	struct total ignored[DEFAULT_FILTER_COUNT] = { 0 };
	const bool is_clients = text_equals(span_field(span, FIELD_role).text, "client");

	if (span_is(span, PROPERTY_NESTS) &&
	    (call_of(span)->recursive || !(call_of(span)->function->flags & FUNCTION_ROOT)))
		return;
	request_add(&counting->sorts[false][is_clients], counting->sides, span);
	if (selector_accepts(&counting->sides->analysis->selector, span, ignored))
		request_add(&counting->sorts[true][is_clients], counting->sides, span);
}

static void counting_release(struct counting *counting)
{
	for (size_t i = 0; i < ARRAY_SIZE(counting->sorts); i++)
		for (size_t j = 0; j < ARRAY_SIZE(counting->sorts[i]); j++)
			requests_release(&counting->sorts[i][j]);
}

static bool has_any(const struct requests *requests)
{
	return requests->counts[BEFORE] || requests->counts[AFTER];
}

static bool are_all_recorded(const struct sides *sides, const struct kind_info *kind,
			     struct error *err)
{
	vec_each(&sides->analysis->result.captures, capture) {
		const struct coverage *coverage = &(*capture)->coverage[kind->source];

		if (coverage->threshold_ns || coverage->one_in > 1)
			return fail(
				err, ERR_FAILED,
				"--per: %s has only some of its %s spans, so they cannot be counted",
				side_label(sides, (*capture)->operand), kind->name);
	}
	return true;
}

bool requests_count(struct requests *requests, struct sides *sides, const char *name,
		    struct error *err)
{
	struct analysis *analysis = sides->analysis;
	AUTO(counting_release) struct counting counting = { sides };
	struct pass pass = { .context = &counting,
			     .span = on_span,
			     .unfiltered = true,
			     .optional = true,
			     .again = true,
			     .operands_apart = true };

	if (!kinds_parse(&analysis->tables->vocabulary.schema, name, &pass.kinds, err))
		return false;

	const struct kind_info *kind = kinds_only(pass.kinds);

	if (!kind)
		return fail(err, ERR_USAGE, "--per takes one kind, such as response or busy");
	pass.fields = field_set_union(FIELD_SET(HAS(role)),
				      selector_fields(&analysis->selector, pass.kinds));
	if (!analysis_run(analysis, &pass, err) ||
	    !sides_share_kinds(sides, &pass.kinds, true, err) ||
	    !are_all_recorded(sides, kind, err))
		return false;
	sides_rewind(sides);

	/* A filter that none of them passes was meant for other kinds. */
	const bool is_filtered =
		has_any(&counting.sorts[true][false]) || has_any(&counting.sorts[true][true]);
	struct requests *sorts = counting.sorts[is_filtered];
	/* A request that was seen at both its ends counts once. */
	const bool of_clients = !has_any(&sorts[false]);

	*requests = TAKE_LEAVING(sorts[of_clients], (struct requests){ 0 });
	requests->kind = kind;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		requests->exposure_ns[side] = side_exposure_ns(sides, side, kind);
		if (!requests->counts[side])
			return fail(err, ERR_FAILED,
				    "--per: there is no %s span to divide by in %s", kind->name,
				    side_label(sides, side));
	}
	analysis_note(analysis, "Times are for each %s span%s: %s before, and %s after.%s",
		      kind->name, !of_clients && has_any(&sorts[true]) ? " at a server" : "",
		      count_format(requests->counts[BEFORE]).text,
		      count_format(requests->counts[AFTER]).text,
		      is_filtered ? "" : " None passes the filter, so all are counted.");
	return true;
}

double requests_rate(const struct requests *requests, enum side side)
{
	return (double)requests->counts[side] * NS_PER_S /
	       (double)MAX(requests->exposure_ns[side], 1);
}
