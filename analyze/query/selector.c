// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/selector.h"

#include "replay/kinds/io/request.h"

struct filter *option_compile(const char *option, const struct strings *arguments,
			      struct kinds kinds, struct error *err)
{
	struct filter *filter = filter_new(arguments, kinds, err);

	if (!filter)
		error_prepend(err, "%s: ", option);
	return filter;
}

static struct kinds filtered_kinds(const struct query *query)
{
	return kinds_count(query->kinds) ? query->kinds : kinds_all(query->kinds.schema);
}

bool selector_init(struct selector *selector, const struct query *query, u32 habits,
		   struct error *err)
{
	const struct field_set by = field_list_set(&query->by);
	const bool hides_waits =
		!query->idle && !(habits & SHOWS_IDLE) && kinds_any(query->kinds, PROPERTY_BLOCKED);
	struct field_set tested = { 0 };

	if (query->filters.count) {
		selector->filter =
			option_compile("--filter", &query->filters, filtered_kinds(query), err);
		if (!selector->filter)
			return false;
		tested = filter_fields(selector->filter);
	}
	/* Whoever filters by a field has said which of its values they want. */
	selector->defaults[DEFAULT_BURSTS] = !query->bursts;
	selector->defaults[DEFAULT_TOP_LAYER] =
		!query->all_layers && !(habits & SHOWS_EVERY_LAYER) && !by.has[FIELD_device] &&
		!by.has[FIELD_layer] && !tested.has[FIELD_layer];
	selector->defaults[DEFAULT_IDLE] = hides_waits && !by.has[FIELD_idle] &&
					   !tested.has[FIELD_reason] && !tested.has[FIELD_idle];
	selector->defaults[DEFAULT_LOCKLESS] = hides_waits && by.has[FIELD_lock];
	return true;
}

/* From the filter's own text, since an @FILE may have been a pipe. */
bool selector_copy(struct selector *into, const struct selector *from, const struct query *query)
{
	AUTO_FREE char *text = from->filter ? filter_print(from->filter) : NULL;
	const char *argument = text;
	struct error ignored;

	memcpy(into->defaults, from->defaults, sizeof(into->defaults));
	if (text)
		into->filter = filter_new(&(struct strings){ &argument, 1 }, filtered_kinds(query),
					  &ignored);
	return !text || into->filter;
}

void selector_release(struct selector *selector)
{
	filter_free(TAKE(selector->filter));
	vec_each(&selector->durings, ranges)
		thread_ranges_release(ranges);
	vec_release(&selector->durings);
}

static bool default_applies(const struct selector *selector, enum default_filter filter,
			    struct kinds kinds)
{
	return selector->defaults[filter] && kinds_any(kinds, default_filters[filter].properties);
}

bool selector_narrows(const struct selector *selector, struct kinds kinds)
{
	for (enum default_filter filter = 0; filter < DEFAULT_FILTER_COUNT; filter++)
		if (default_applies(selector, filter, kinds))
			return true;
	return selector->filter || selector->durings.count;
}

struct field_set selector_fields(const struct selector *selector, struct kinds kinds)
{
	struct field_set fields = { 0 };

	if (selector->filter)
		fields = filter_fields(selector->filter);
	for (enum default_filter filter = 0; filter < DEFAULT_FILTER_COUNT; filter++)
		if (default_applies(selector, filter, kinds))
			fields = field_set_union(fields, default_filters[filter].fields);
	return fields;
}

static bool filter_accepts(void *filter, const struct span *span)
{
	return span_matches(filter, span);
}

/* A filter that picks out a lower device refuses those above, so nothing is counted twice. */
static bool is_repeat(const struct selector *selector, const struct request *request)
{
	bool tells_devices_apart =
		selector->filter &&
		field_sets_meet(filter_fields(selector->filter),
				FIELD_SET(HAS(device), HAS(partition), HAS(flags), HAS(path)));

	return request_repeats(request, tells_devices_apart ? filter_accepts : NULL,
			       selector->filter);
}

/* DEFAULT_FILTER_COUNT if none does. */
static enum default_filter refusing_default(const struct selector *selector,
					    const struct span *span)
{
	const bool *on = selector->defaults;

	if (span->in_burst && on[DEFAULT_BURSTS] && span_is(span, PROPERTY_SAMPLE))
		return DEFAULT_BURSTS;
	if (span_is(span, PROPERTY_REQUEST) && on[DEFAULT_TOP_LAYER] &&
	    request_of(span)->flags & IO_STACKED && is_repeat(selector, request_of(span)))
		return DEFAULT_TOP_LAYER;
	if (!span_is(span, PROPERTY_BLOCKED))
		return DEFAULT_FILTER_COUNT;
	if (on[DEFAULT_IDLE] && span_field(span, FIELD_idle).bits)
		return DEFAULT_IDLE;
	return on[DEFAULT_LOCKLESS] && !span_field(span, FIELD_lock).form ? DEFAULT_LOCKLESS
									  : DEFAULT_FILTER_COUNT;
}

bool selector_accepts(const struct selector *selector, const struct span *span,
		      struct total left_out[DEFAULT_FILTER_COUNT])
{
	if (selector->filter && !span_matches(selector->filter, span))
		return false;
	for (size_t i = 0; i < selector->durings.count; i++)
		if (!thread_ranges_hold(&selector->durings.items[i], span))
			return false;

	const enum default_filter refusing = refusing_default(selector, span);

	if (refusing == DEFAULT_FILTER_COUNT)
		return true;
	total_add(&left_out[refusing], span);
	return false;
}
