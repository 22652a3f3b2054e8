// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/sources/events/named.h"

#include "model/kinds.h"

const char *named_event_program(const struct named_event *event)
{
	static const char *const programs[] = { [HIT_TRACEPOINT] = "krec_events_tracepoint",
						[HIT_USDT] = "krec_events_usdt",
						[HIT_SAMPLE] = "krec_events_sample" };

	return named_event_is_syscall(event) ? "krec_events_syscall" : programs[event->origin];
}

struct named_event *named_event_new(enum hit_origin origin, const char *name)
{
	struct named_event *event = xcalloc(1, sizeof(*event));

	event->origin = origin;
	event->name = xstrdup(name);
	return event;
}

void named_event_free(struct named_event *event)
{
	if (!event)
		return;
	vec_each(&event->sites, site)
		free(site->path);
	vec_release(&event->sites);
	vec_release(&event->begins);
	vec_release(&event->ends);
	layout_release(&event->layout);
	arguments_release(&event->arguments);
	free(event->format);
	free(event->format_columns);
	free(event->summary);
	free(event->name);
	free(event);
}

struct named_event *named_events_find(const struct named_events *events, const char *name)
{
	vec_each(events, event)
		if (!strcmp((*event)->name, name))
			return *event;
	return NULL;
}

void named_events_release(struct named_events *events)
{
	vec_each(events, event)
		named_event_free(*event);
	vec_release(events);
}

void named_event_print(const struct named_event *event, FILE *out)
{
	const char *path = event->sites.items->path, *rest = strchr(event->name, ':');

	fprintf(out, "%.*s%s%s%s\n", (int)(rest - event->name), event->name, path ? ":" : "",
		path ?: "", rest);
	vec_each(&event->arguments, argument)
		if (argument_is_field(argument))
			fprintf(out, "  %-30s %-8s %s\n", argument->column,
				argument_is_text(argument) ? "text" : "integer", argument->summary);
}

void named_event_declare(const struct named_event *event, const char *kind, const char *summary,
			 u32 properties, struct recording *recording)
{
	const bool is_sample = event->origin == HIT_SAMPLE;
	const char *columns = is_sample			      ? "time,comm,tid,cpu,period,name,args"
			      : properties & PROPERTY_INSTANT ? "time,comm,tid,cpu,args"
							      : "time,duration,comm,tid,cpu,args";

	recording_note(recording, NOTE(kind, .name = NOTE_TEXT(kind),
				       .source = NOTE_TEXT(source_name(SOURCE_events)),
				       .summary = NOTE_TEXT(summary), .properties = properties,
				       .columns = NOTE_TEXT(columns),
				       .weight = NOTE_TEXT(is_sample ? "period" : NULL)));
	if (is_sample)
		recording_declare_field(recording, kind, "period", VALUE_INT,
					"how many events the sample stands for");
	recording_declare_field(recording, kind, "args", VALUE_TEXT, NULL);
	arguments_declare(&event->arguments, kind, recording);
	if (event->format)
		recording_note(recording, NOTE(kind_format, .kind = NOTE_TEXT(kind),
					       .format = NOTE_TEXT(event->format),
					       .columns = NOTE_TEXT(event->format_columns)));
}
