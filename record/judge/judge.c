// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/judge/judge.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/units.h"
#include "record/judge/announcing.h"
#include "record/judge/grouping.h"
#include "replay/kinds/calls/call.h"
#include "replay/live.h"
#include "replay/spans/matching.h"

struct judge {
	struct judge_options options;
	struct replay_request request;
	struct tallies tallies;
	struct capture *capture;
	struct live_replay *replay; /* NULL once it has finished */
	struct grouping grouping;
	struct announcing announcing;

	const struct event *event; /* that is being replayed; NULL at the end */
	struct outcome outcome;
	struct map open_matches; /* a set of open_span_key() */
	struct text *trigger_text; /* of a span that has just fired it */
	u64 told_forced;
	atomic_uint_least64_t triggered_ns, fired, suppressed;
};

bool judge_check(const struct filter *filter, bool has_tracepoints, struct error *err)
{
	static const enum field unknowable[] = { FIELD_idle, FIELD_id, FIELD_parent,
						 FIELD_request };
	const struct field_set read = filter_fields(filter);

	for (size_t i = 0; i < ARRAY_SIZE(unknowable); i++)
		if (read.has[unknowable[i]])
			return fail(
				err, ERR_USAGE,
				"%s is known only in the finished capture; give this test to kanalyze --filter",
				builtin_fields[unknowable[i]].name);
	return !has_tracepoints || !read.has[FIELD_args] ||
	       fail(err, ERR_USAGE,
		    "only kanalyze prints a tracepoint's line; test one of its fields, args.NAME, which --list shows");
}

static void trigger_fire(struct judge *judge, const struct span *span)
{
	AUTO_BUFFER struct buffer text = { 0 };
	const struct value name = span_field(span, FIELD_name);

	if (judge->fired &&
	    judge->event->time_ns < judge->triggered_ns + judge->options.trigger_interval_ns) {
		judge->suppressed++;
		return;
	}
	buffer_printf(&text, "%s", span->class->kind->name);
	if (name.form == FORM_TEXT && !text_equals(name.text, span->class->kind->name))
		buffer_printf(&text, " %s", name.text->bytes);
	if (!span_is(span, PROPERTY_INSTANT))
		buffer_printf(&text, " of %s", duration_format(span->duration_ns).text);
	if (identity_has_ids(span->who) && span->who->comm)
		buffer_printf(&text, " in %s (%" PRIu64 ")", span->who->comm->bytes,
			      span->who->tid);
	name_drop(judge->trigger_text);
	judge->trigger_text =
		text_intern(&judge->options.tables->vocabulary.pool, text.items, text.count);
	judge->triggered_ns = judge->event->time_ns;
	judge->fired++;
}

static void span_judge(void *context, const struct span *span)
{
	struct judge *judge = context;
	const struct kind_info *kind = span->class->kind;

	/* A call is one of FUNC. What lies beneath goes with it. */
	if (kind == KIND_OF(call) &&
	    !(CONTAINER_OF(span, const struct call, span)->function->flags & FUNCTION_ROOT))
		return;
	if (judge->options.trigger && judge->event && span_matches(judge->options.trigger, span))
		trigger_fire(judge, span);
	/* A switch can also end the span of a thread whose own switch was lost. */
	if (!judge->options.filter ||
	    (judge->event && kind->source == SOURCE_sched && span->task != judge->event->task))
		return;
	judge->outcome.ended_runq |= kind == KIND_OF(runq);
	if (!span_matches(judge->options.filter, span))
		return;
	judge->outcome.matched |= 1U << kind->source;
	if (!judge->event)
		map_add(&judge->open_matches, open_span_key(span->task, span->start_ns), judge);
}

struct judge *judge_new(const struct judge_options *options, u64 start_ns,
			void (*write)(void *context, const struct event *event), void *context)
{
	static const struct strings every_function;
	static const bool never;
	struct judge *judge = xcalloc(1, sizeof(*judge));
	struct filter *const filters[] = { options->filter, options->trigger };

	judge->options = *options;
	judge->capture = xcalloc(1, sizeof(*judge->capture));
	judge->request =
		(struct replay_request){ .kinds = kinds_usual(&options->tables->vocabulary.schema),
					 .to_ns = UINT64_MAX,
					 .consumer = { judge, span_judge },
					 .stopped = &never,
					 .tallies = &judge->tallies };
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
		if (filters[i])
			judge->request.fields =
				field_set_union(judge->request.fields, filter_fields(filters[i]));
	options->tables->functions.patterns = &every_function;
	judge->announcing = (struct announcing){ write, context };
	judge->grouping = (struct grouping){ options->tested,
					     options->passing,
					     { announcing_add, &judge->announcing } };
	judge->replay =
		live_replay_start(options->tables, &judge->request, judge->capture, start_ns);
	return judge;
}

static void event_pass(struct judge *judge, const struct event *event)
{
	if (judge->options.filter)
		grouping_add(&judge->grouping, event, judge->outcome);
	else
		judge->announcing.write(judge->announcing.context, event);
}

void judge_add(struct judge *judge, const struct event *event)
{
	judge->event = event;
	judge->outcome = (struct outcome){ 0 };
	live_replay_add(judge->replay, event);
	event_pass(judge, event);
	if (LIKELY(!judge->trigger_text))
		return;
	AUTO_NAME struct text *text = TAKE(judge->trigger_text);

	event_pass(judge, MAKE_EVENT(trigger, event->time_ns, event->cpu, 0, .span = text));
}

void judge_enclose(struct judge *judge, const struct event *moment, const struct event_info *info)
{
	if (judge->options.filter)
		grouping_enclose(&judge->grouping, moment, info);
}

/* The fact goes straight to the writer, at a time that it has not passed. */
static void forced_tell(struct judge *judge, u64 time_ns)
{
	struct names *pool = &judge->options.tables->vocabulary.pool;

	if (TAKE_LEAVING(judge->told_forced, judge->grouping.held.forced) ==
	    judge->grouping.held.forced)
		return;
	AUTO_FREE char *count = xasprintf("%" PRIu64, judge->told_forced);
	AUTO_NAME struct text *key = text_from(pool, "kept_unmatched"),
			      *value = text_from(pool, count);

	judge->announcing.write(judge->announcing.context,
				MAKE_EVENT(fact, time_ns, CPU_NONE, 0, .key = key, .value = value));
}

u64 judge_advance(struct judge *judge, u64 watermark_ns)
{
	const u64 waiting_ns = held_advance(&judge->grouping.held,
					    watermark_ns - MIN(watermark_ns, JUDGE_WAIT_NS));

	forced_tell(judge, MIN(waiting_ns, watermark_ns));
	return MIN(waiting_ns, watermark_ns);
}

void judge_finish(struct judge *judge, u64 end_ns)
{
	if (!judge->replay)
		return;
	judge->event = NULL;
	live_replay_finish(TAKE(judge->replay), end_ns);
	grouping_finish(&judge->grouping, &judge->open_matches, judge->capture->from_ns);
	forced_tell(judge, end_ns);
}

void judge_free(struct judge *judge)
{
	if (!judge)
		return;
	judge_finish(judge, judge->capture->from_ns);
	announcing_release(&judge->announcing);
	map_release(&judge->open_matches);
	capture_free(judge->capture);
	vec_release(&judge->tallies);
	free(judge);
}

struct trigger_totals judge_triggers(const struct judge *judge)
{
	return (struct trigger_totals){ judge->triggered_ns, judge->fired, judge->suppressed };
}
