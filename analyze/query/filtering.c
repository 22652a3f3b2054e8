// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyze/query/filtering.h"

#include "analyze/query/thread_ranges.h"
#include "filters/filter.h"
#include "replay/spans/frames.h"

static bool span_number(const void *span, enum field field, s64 *out)
{
	struct value value = span_field(span, field);

	*out = value.number;
	return value_is_integer(value);
}

static bool text_give(const struct text *text, struct filter_text *out)
{
	*out = (struct filter_text){ text->bytes, text->length };
	return true;
}

static bool span_bytes(const void *span, enum field field, struct filter_text *out)
{
	struct value value = span_field(span, field);

	return value.form == FORM_TEXT && text_give(value.text, out);
}

/* Frames go by the names that reports show. */
static bool span_frame(const void *span, enum field field, size_t index, struct filter_text *out)
{
	struct value value = span_field(span, field);
	struct stack *stack = value.form == FORM_STACK ? stack_named(value.stack) : NULL;

	return stack && index < stack->count && text_give(frame_name(stack->frames[index]), out);
}

static const struct filter_reader span_reader = { span_number, span_bytes, span_frame };

static bool filter_passes(void *filter, const struct span *span)
{
	return filter_matches(filter, &span_reader, span);
}

static void filter_test_release(void *filter)
{
	filter_free(filter);
}

static bool during_passes(void *ranges, const struct span *span)
{
	return thread_ranges_hold(ranges, span);
}

static void during_release(void *ranges)
{
	thread_ranges_release(ranges);
	free(ranges);
}

struct search {
	struct filter *filter;
	struct thread_ranges *ranges;
};

static void search_consider(void *context, const struct span *span)
{
	struct search *search = context;

	if (!(span->class->traits & TRAIT_INSTANT) && filter_passes(search->filter, span))
		thread_ranges_add(search->ranges, span);
}

static bool during_attach(struct analysis *analysis, struct filter *filter, struct error *err)
{
	struct search search = { filter, xcalloc(1, sizeof(*search.ranges)) };
	struct pass pass = {
		.kinds = ALL_KINDS,
		.fields = filter_fields(filter),
		.context = &search,
		.span = search_consider,
		.unfiltered = true,
		.optional = true,
		.again = true,
	};

	vec_push(&analysis->tests,
		 (struct span_test){ during_passes, during_release, search.ranges });
	if (!analysis_run(analysis, &pass, err))
		return false;
	thread_ranges_settle(search.ranges);
	if (!search.ranges->threads.count)
		analysis_note(analysis, "No span matches --during. The kinds in %s are %s.",
			      analysis_label(analysis),
			      kinds_format(analysis_recorded_kinds(analysis)).text);
	return true;
}

static struct filter *option_compile(const char *option, const struct strings *arguments, u32 kinds,
				     struct error *err)
{
	struct filter *filter = filter_new(arguments, kinds, err);

	if (!filter)
		error_prepend(err, "%s: ", option);
	return filter;
}

bool filtering_attach(struct analysis *analysis, struct error *err)
{
	const struct query *query = analysis->query;

	if (query->filters.count) {
		struct filter *filter =
			option_compile("--filter", &query->filters, query->kinds ?: ALL_KINDS, err);

		if (!filter)
			return false;
		vec_push(&analysis->tests, (struct span_test){ filter_passes, filter_test_release,
							       filter, filter_fields(filter) });
	}
	vec_each(&query->durings, argument) {
		AUTO_FILTER struct filter *filter = option_compile(
			"--during", &(struct strings){ argument, 1 }, ALL_KINDS, err);

		if (!filter || !during_attach(analysis, filter, err))
			return false;
	}
	return true;
}
