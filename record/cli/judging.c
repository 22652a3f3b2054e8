// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/judging.h"

#include "record/cli/recorder.h"

#define DEFAULT_AFTER_NS NS_PER_S
#define MIN_DEFAULT_INTERVAL_NS (10 * NS_PER_S)

const struct option_spec judging_options[] = {
	{ "trigger", 0, "EXPR",
	  "with --keep-time or --keep-size, write a capture whenever a span matches: 'kind == io && duration > 500ms'; @FILE reads it from a file",
	  INTO(struct judging, triggers) },
	{ "trigger-after", 0, "TIME", "go on for TIME after that span before writing (default 1s)",
	  INTO_AS(option_duration, struct judging, after_ns) },
	{ "trigger-interval", 0, "TIME",
	  "ignore matches for TIME after one (default: --keep-time, and at least 10s)",
	  INTO_AS(option_duration, struct judging, interval_ns) },
	{ 0 },
};

bool judging_check(struct recorder *recorder, struct error *err)
{
	struct judging *judging = &recorder->judging;
	struct retention_limits *limits = &recorder->retention.limits;

	if (!judging->triggers.count)
		return (!judging->after_ns && !judging->interval_ns) ||
		       fail(err, ERR_USAGE,
			    "--trigger-after and --trigger-interval need --trigger EXPR");
	if (!retention_keeps(limits))
		return fail(
			err, ERR_USAGE,
			"--trigger needs --keep-time or --keep-size, which say how much of the past to write");
	if (output_is_stream(recorder->options.output))
		return fail(err, ERR_USAGE,
			    "--trigger writes a file each time; give -o the name of one");
	judging->after_ns = judging->after_ns ?: DEFAULT_AFTER_NS;
	judging->options.trigger_interval_ns =
		MAX(judging->interval_ns ?: MAX(limits->keep_ns, MIN_DEFAULT_INTERVAL_NS),
		    judging->after_ns);
	judging->options.trigger_interval_ns = MIN(judging->options.trigger_interval_ns, INT64_MAX);
	if (limits->keep_ns)
		limits->keep_ns = add_saturating(limits->keep_ns, judging->after_ns);
	return filter_files_spare(&judging->triggers, recorder->options.output, err);
}

static const char *string_of(const struct text *note_text)
{
	return (const char *)note_text;
}

/* Returns whether any of the kinds has a tracepoint's line. */
static bool schema_learn(struct schema *schema, const struct recording *recording)
{
	bool has_formats = false;

	vec_each(&recording->early_notes, note) {
		has_formats |= (*note)->type == EVENT_kind_format;
		if ((*note)->type == EVENT_kind) {
			const struct event_kind *kind = EVENT_AS(kind, *note);

			schema_declare_kind(schema,
					    &(struct kind_declaration){
						    string_of(kind->name), string_of(kind->source),
						    .weight = string_of(kind->weight),
						    .properties = (u32)kind->properties });
		} else if ((*note)->type == EVENT_kind_field) {
			const struct event_kind_field *field = EVENT_AS(kind_field, *note);
			const struct kind_info *kind =
				schema_find_kind(schema, string_of(field->kind));

			if (kind)
				schema_declare_field(schema, kind, string_of(field->name),
						     (enum value_type)field->type, NULL);
		}
	}
	return has_formats;
}

static bool trigger_compile(struct judging *judging, struct kinds kinds, bool has_formats,
			    struct error *err)
{
	if (!judging->triggers.count)
		return true;
	judging->options.trigger = filter_new(&judging->triggers, kinds, err);
	if (judging->options.trigger && judge_check(judging->options.trigger, has_formats, err) &&
	    (filter_can_match(judging->options.trigger, kinds) ||
	     fail(err, ERR_USAGE,
		  "no span of the chosen sources can match; add the source with -e +NAME")))
		return true;
	error_prepend(err, "--trigger: ");
	return false;
}

static bool filters_compile(struct recorder *recorder, struct error *err)
{
	struct schema *schema = &recorder->tables.vocabulary.schema;
	struct scope_filter *filter = &recorder->recording.scope.filter;
	const u32 sources = sources_mask(&recorder->recording.sources);

	if (TAKE_LEAVING(recorder->judging.is_compiled, true) ||
	    (!filter->arguments.count && !recorder->judging.triggers.count))
		return true;
	const bool has_formats = schema_learn(schema, &recorder->recording);

	if (!scope_filter_compile(filter, schema, sources, err))
		return false;
	if (filter->filter && !judge_check(filter->filter, has_formats, err)) {
		error_prepend(err, "--filter: ");
		return false;
	}
	return trigger_compile(&recorder->judging, recorded_kinds(schema, sources), has_formats,
			       err);
}

bool judging_compile_early(struct recorder *recorder, struct error *err)
{
	return sources_find(&recorder->recording.sources, SOURCE_events)->on ||
	       requests_any(&recorder->recording.arguments) || filters_compile(recorder, err);
}

static bool has_spans(const struct schema *schema)
{
	for (size_t id = KIND_COUNT; id < schema_kind_count(schema); id++)
		if (!(schema_kind(schema, id)->properties & PROPERTY_INSTANT))
			return true;
	return false;
}

/*
 * Every sleeping thread has a wait that is longer than 100 ms. So a filter that does not choose its
 * kinds is about the sources that the user named, if there are any.
 */
static u32 sources_meant(const struct recording *recording)
{
	u32 named = 0;

	if (filter_fields(recording->scope.filter.filter).has[FIELD_kind])
		return ~0U;
	vec_each(&recording->sources, use)
		named |= (u32)(use->on && use->named) << use->source->id;
	return named & ~SOURCE_BIT(tasks) ?: ~SOURCE_BIT(tasks);
}

/* A default source that is not meant stays on only to explain a call's waits, or a --span. */
static void sources_narrow(struct recording *recording, u32 meant, bool explains)
{
	AUTO_BUFFER struct buffer names = { 0 };

	vec_each(&recording->sources, use) {
		const enum source_id id = use->source->id;

		if (!use->on || use->named || meant >> id & 1 || (explains && id != SOURCE_calls) ||
		    (id == SOURCE_sched && meant & SOURCE_BIT(calls)))
			continue;
		use->on = false;
		free(TAKE(use->note));
		buffer_printf(&names, "%s%s", names.count ? "," : "", source_name(id));
	}
	if (names.count && !explains)
		console_inform(
			&recording->console,
			"--filter is for what you named, so this leaves out %s; -e +LIST adds sources",
			buffer_string(&names));
}

bool judging_settle(struct recorder *recorder, struct error *err)
{
	struct recording *recording = &recorder->recording;
	struct scope_filter *filter = &recording->scope.filter;
	struct judge_options *options = &recorder->judging.options;
	u32 *entries = filter->kernel.plan.entries;

	options->tables = &recorder->tables;
	if (!filters_compile(recorder, err))
		return false;
	if (!filter->filter)
		return true;
	const bool explains = has_spans(&recorder->tables.vocabulary.schema);
	const bool is_late = scope_filter_is_partial(filter) ||
			     (explains && entries[KIND_offcpu] == FILTER_REJECT);
	const u32 meant = is_late ? sources_meant(recording) : SOURCE_BIT(events);

	if (!is_late && !sources_find(&recording->sources, SOURCE_events)->on)
		return true;
	options->filter = filter->filter;
	options->passing = is_late ? 0 : ~meant;
	options->tested = SOURCE_BIT(events);
	if (!is_late)
		return true;
	if (sources_find(&recording->sources, SOURCE_counters)->on)
		return fail(
			err, ERR_USAGE,
			"--filter: counters can be filtered only by what is known as a thread starts to run, such as comm or cgroup");
	if (!filter_can_match(filter->filter,
			      recorded_kinds(&recorder->tables.vocabulary.schema,
					     meant & sources_mask(&recording->sources))))
		return fail(
			err, ERR_USAGE,
			"--filter: no span of the sources that you named can match; add the source with -e +NAME");
	sources_narrow(recording, meant, explains);
	filter->kernel.plan.explains_calls = true;
	const struct field_set read = filter_fields(filter->filter);

	for (enum kind id = 0; id < KIND_COUNT; id++) {
		if (!(meant >> builtin_kinds[id].source & 1))
			entries[id] = FILTER_REJECT;
		options->tested |= (u32)(entries[id] != FILTER_REJECT) << builtin_kinds[id].source;
		/* Other spans take their `syscall` and `path` from system calls. */
		if ((explains && id != KIND_call) ||
		    (id == KIND_syscall && (read.has[FIELD_syscall] || read.has[FIELD_path])))
			entries[id] = FILTER_ACCEPT;
	}
	return true;
}

void judging_release(struct judging *judging)
{
	filter_free(TAKE(judging->options.trigger));
	vec_release(&judging->triggers);
}
