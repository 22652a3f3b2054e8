// SPDX-License-Identifier: GPL-2.0-or-later
/* The source `events`: its options, its steps, and what becomes of each hit. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "model/kinds.h"
#include "record/sources/events/events.h"
#include "record/sources/events/samples.h"
#include "record/sources/events/usdt.h"

/* A hit that krec itself makes, when the recording ends. */
#define PROBE_LAST UINT32_MAX

static bool option_span(const char *value, void *into, struct error *err)
{
	struct events *events = into;
	struct pairing *pairing = pairing_parse(value, err);

	if (!pairing)
		return false;
	vec_push(&events->pairings, pairing);
	vec_each(&events->pairings, other)
		if (*other != pairing && !strcmp((*other)->name, pairing->name))
			return fail(err, ERR_USAGE, "there are two spans called %s", pairing->name);
	return true;
}

static bool option_sample(const char *value, void *into, struct error *err)
{
	struct named_events *samples = into;
	AUTO_LIST struct strings items = list_split(value);

	vec_each(&items, item) {
		struct named_event *sample = sample_parse(*item, err);

		if (!sample)
			return false;
		vec_push(samples, sample);
		if (named_events_find(samples, sample->name) != sample)
			return fail(err, ERR_USAGE, "%s is named twice", sample->name);
	}
	return items.count || fail(err, ERR_USAGE, "the value is empty");
}

static const struct option_spec events_options[] = {
	{ "span", 0, "NAME=BEGIN,END",
	  "record the time from one tracepoint or USDT probe to another, in each thread, as the kind NAME; repeatable",
	  option_span, 0 },
	{ "sample", 0, "EVENT",
	  "take a stack at each page-faults or other counter's event, or with EVENT:N at every Nth; repeatable",
	  INTO_AS(option_sample, struct events, samples) },
	{ 0 },
};

static void events_choose(void *self, const char *pattern, bool adding)
{
	vec_push(&((struct events *)self)->choices,
		 (struct event_choice){ xstrdup(pattern), adding });
}

static bool events_implied(const void *self)
{
	const struct events *events = self;

	return events->choices.count || events->pairings.count || events->samples.count;
}

static bool events_list(void *self, struct recording *recording, const char *pattern, FILE *out,
			struct error *err)
{
	AUTO(named_events_release) struct named_events found = { 0 };

	if ((!names_usdt(pattern) && !loader_init(&recording->loader, recording->verbose, err)) ||
	    !events_find(self, recording, pattern, &found, err))
		return false;
	vec_each(&found, event)
		named_event_print(*event, out);
	return true;
}

static void hit_write(struct events *events, const struct named_event *event,
		      struct pipeline *pipeline, const struct event_hit *hit)
{
	struct any_event made;

	layout_fill(&event->layout, &events->converter, pipeline, &hit->head, hit->absent, &made);
	if (event->stack >= 0)
		made.cells[event->stack].name = name_hold(hit->stack);
	pipeline_emit(pipeline, &made.head);
	event_drop(&made.head);
}

/* It repeats the remarks, which no longer change, since it replaces the source's coverage. */
static void strays_tell(const struct events *events, struct pipeline *pipeline,
			const struct event *last)
{
	AUTO_BUFFER struct buffer note = { 0 };

	buffer_add(&note, events->remarks.items, events->remarks.count);
	vec_each(&events->pairings, pairing)
		if ((*pairing)->stray_ends)
			buffer_printf(
				&note,
				"Spans of %s left out because their beginning was not seen: %s. ",
				(*pairing)->name, count_format((*pairing)->stray_ends).text);
	if (note.count == events->remarks.count)
		return;
	AUTO_NAME struct text *source =
		text_from(pipeline_names(pipeline), source_name(SOURCE_events));
	AUTO_NAME struct text *text =
		text_intern(pipeline_names(pipeline), note.items, note.count - 1);

	pipeline_emit(pipeline, MAKE_EVENT(coverage, last->time_ns, CPU_NONE, 0, .source = source,
					   .live = true, .note = text));
}

static bool hit_observe(void *self, struct pipeline *pipeline, struct event *record)
{
	const struct event_hit *hit = EVENT_AS(hit, record);
	struct events *events = self;

	if (UNLIKELY(hit->probe == PROBE_LAST)) {
		vec_each(&events->pairings, pairing)
			pairing_abandon(*pairing, pipeline, record);
		strays_tell(events, pipeline, record);
		return false;
	}
	const struct named_event *event = events->all.items[hit->probe];

	if (record->time_ns < events->recording->start_ns)
		return false;
	vec_each(&event->ends, pairing)
		pairing_end(*pairing, pipeline, record);
	if (event->is_recorded)
		hit_write(events, event, pipeline, hit);
	vec_each(&event->begins, pairing)
		pairing_begin(*pairing, &events->converter, pipeline, hit);
	return false;
}

static bool task_end_observe(void *self, struct pipeline *pipeline, struct event *event)
{
	vec_each(&((struct events *)self)->pairings, pairing)
		if (event->task)
			pairing_abandon(*pairing, pipeline, event);
	return true;
}

static bool loss_observe(void *self, struct pipeline *pipeline UNUSED, struct event *event)
{
	const struct event_loss *loss = EVENT_AS(loss, event);

	if (!strcmp(loss->source->bytes, source_name(SOURCE_events)))
		vec_each(&((struct events *)self)->pairings, pairing)
			pairing_doubt(*pairing, event->time_ns + loss->duration_ns);
	return true;
}

static bool events_prepare(void *self, struct recording *recording, struct error *err)
{
	struct events *events = self;

	events->recording = recording;
	if (!events_resolve(events, recording, err))
		return false;
	recording_observe(recording, (struct observer){ EVENT_hit, hit_observe, events });
	if (events->pairings.count) {
		recording_observe(recording,
				  (struct observer){ EVENT_task_end, task_end_observe, events });
		recording_observe(recording, (struct observer){ EVENT_loss, loss_observe, events });
	}
	vec_each(&events->all, slot) {
		struct named_event *event = *slot;
		const bool has_stack = event->sites.items->plan.takes_stack;

		layout_init(&event->layout, EVENT_NONE, event->name, &event->arguments);
		event->stack =
			has_stack ? (int)layout_add(&event->layout, "stack", COLUMN_STACK) : -1;
		layout_finish(&event->layout);
		if (event->is_recorded)
			named_event_declare(event, event->name, event->summary,
					    PROPERTY_INSTANT | (has_stack ? 0 : PROPERTY_STACKLESS),
					    recording);
	}
	vec_each(&events->pairings, pairing)
		pairing_start(*pairing, recording->takes_stacks, recording);
	return true;
}

static bool events_configure(void *self, struct recording *recording, struct error *err UNUSED)
{
	const struct events *events = self;
	struct loader *loader = &recording->loader;
	u32 have_stacks = false, have_fetches = false;

	vec_each(&events->all, event) {
		bpf_program__set_autoload(loader_program(loader, named_event_program(*event)),
					  true);
		vec_each(&(*event)->sites, site) {
			have_stacks |= site->plan.takes_stack;
			have_fetches |= site->plan.arguments.count > 0;
			if ((*event)->origin == HIT_USDT &&
			    fetch_plan_reads_memory(&site->plan.arguments) &&
			    loader_has_sleepable_uprobes(loader))
				bpf_program__set_autoload(
					loader_program(loader, "krec_events_touch"), true);
		}
	}
	loader_set(loader, "events_have_stacks", &have_stacks, sizeof(have_stacks));
	loader_set(loader, "events_have_fetches", &have_fetches, sizeof(have_fetches));
	bpf_map__set_max_entries(loader_map(loader, "events_plans"), events->site_count);
	return true;
}

static void coverage_note(struct events *events, struct recording *recording)
{
	if (events->remarks.count)
		recording_cover(recording, SOURCE_events, "%.*s", (int)events->remarks.count - 1,
				buffer_string(&events->remarks));
}

/* That function gained a seventh parameter with the counting of skipped programs, in Linux 6.7. */
static bool kernel_counts_skipped_hits(const struct btf *types)
{
	const int id = btf__find_by_name_kind(types, "bpf_get_perf_event_info", BTF_KIND_FUNC);

	return id <= 0 ||
	       btf_vlen(btf__type_by_id(types, btf__type_by_id(types, (u32)id)->type)) > 6;
}

static bool events_start(void *self, struct recording *recording, struct error *err)
{
	struct events *events = self;

	if (!events_attach(events, recording, err))
		return false;
	if (events->tracepoints.names.count &&
	    !kernel_counts_skipped_hits(recording->loader.kernel_types))
		buffer_add_string(
			&events->remarks,
			"This kernel skips a tracepoint that interrupts another one's BPF program, and does not count it. ");
	coverage_note(events, recording);
	return true;
}

static void events_cpu_online(void *self, struct recording *recording, u32 cpu, u64 since_ns)
{
	struct events *events = self;
	struct error err;

	if (!events->open_samples.count)
		return;
	if (events_sample_cpu(events, recording, cpu, &err))
		buffer_printf(&events->remarks,
			      "CPU %u came online, and was not sampled for its first %s. ", cpu,
			      duration_format(clock_now_ns() - since_ns).text);
	else
		buffer_printf(&events->remarks, "CPU %u came online, and was not sampled: %s. ",
			      cpu, err.text);
	coverage_note(events, recording);
}

static void events_stop(void *self, struct recording *recording)
{
	if (((struct events *)self)->pairings.count)
		recording_note(recording, NOTE(hit, .probe = PROBE_LAST));
}

static char *events_suggest(const void *self, const char *capture)
{
	const struct events *events = self;
	const struct named_event *first = events->all.items[0];

	if (events->pairings.count)
		return xasprintf("latency %s -k %s", capture, events->pairings.items[0]->name);
	if (events->all.count > 1)
		return xasprintf("top %s -k %s --by kind", capture,
				 first->origin == HIT_SAMPLE ? "all" : "'*:*'");
	return xasprintf("%s %s -k %s", first->origin == HIT_SAMPLE ? "top" : "list", capture,
			 first->name);
}

static void events_release(void *self, struct recording *recording)
{
	struct events *events = self;

	events_detach(events, &recording->console);
	vec_each(&events->choices, choice)
		free(choice->pattern);
	vec_release(&events->choices);
	vec_each(&events->pairings, pairing)
		pairing_free(*pairing);
	vec_release(&events->pairings);
	named_events_release(&events->samples);
	named_events_release(&events->all);
	tracepoints_release(&events->tracepoints);
	converter_release(&events->converter);
	vec_release(&events->remarks);
}

const struct source events_source = {
	.id = SOURCE_events,
	.attach_last = true,
	.options = events_options,
	.state_bytes = sizeof(struct events),
	.choose = events_choose,
	.list = events_list,
	.implied = events_implied,
	.prepare = events_prepare,
	.configure = events_configure,
	.attach = events_start,
	.cpu_online = events_cpu_online,
	.stop = events_stop,
	.suggest = events_suggest,
	.release = events_release,
};
