// SPDX-License-Identifier: GPL-2.0-or-later
/* From the patterns of -e and --span to the events that they name. */
#include <fnmatch.h>

#include "record/sources/events/events.h"
#include "record/sources/events/usdt.h"

bool events_find(struct events *events, struct recording *recording, const char *pattern,
		 struct named_events *out, struct error *err)
{
	events->tracepoints.constants.kernel = recording->loader.kernel_types;
	return names_usdt(pattern) ? usdt_find(pattern, &recording->arguments, out, err)
				   : tracepoints_find(&events->tracepoints, pattern, out, err);
}

/* Returns the event of `all` that now stands for *@found, which it may take. */
static struct named_event *event_adopt(struct events *events, struct named_event **found,
				       struct error *err)
{
	struct named_event *known = named_events_find(&events->all, (*found)->name);

	if (known)
		return known->origin != HIT_USDT || usdt_merge(known, *found, err) ? known : NULL;
	vec_push(&events->all, TAKE(*found));
	return vec_last(&events->all);
}

static bool choice_add(struct events *events, struct recording *recording, const char *pattern,
		       struct error *err)
{
	AUTO(named_events_release) struct named_events found = { 0 };

	if (!events_find(events, recording, pattern, &found, err))
		return false;
	vec_each(&found, slot) {
		struct named_event *event = event_adopt(events, slot, err);

		if (!event)
			return false;
		event->is_recorded = true;
		event->is_exact |= !strpbrk(pattern, "*?[");
	}
	return true;
}

static bool choice_remove(struct events *events, const char *pattern, struct error *err)
{
	AUTO_FREE char *names = names_usdt(pattern) ? usdt_kind_pattern(pattern) : xstrdup(pattern);
	size_t kept = 0;

	vec_each(&events->all, event)
		if (fnmatch(names, (*event)->name, 0))
			events->all.items[kept++] = *event;
		else
			named_event_free(*event);
	return TAKE_LEAVING(events->all.count, kept) > kept ||
	       fail(err, ERR_USAGE, "-e -%s removes nothing that was chosen before it", pattern);
}

static struct named_event *span_end_find(struct events *events, struct recording *recording,
					 const char *pattern, struct error *err)
{
	AUTO(named_events_release) struct named_events found = { 0 };

	if (!events_find(events, recording, pattern, &found, err))
		return NULL;
	if (found.count > 1) {
		error_set(err, ERR_USAGE, "'%s' matches %zu events, such as %s and %s; name one",
			  pattern, found.count, found.items[0]->name, found.items[1]->name);
		return NULL;
	}
	struct named_event *event = event_adopt(events, found.items, err);

	if (event)
		event->is_exact = true;
	return event;
}

static bool pairing_resolve(struct events *events, struct recording *recording,
			    struct pairing *pairing, struct error *err)
{
	struct named_event *begin = span_end_find(events, recording, pairing->begin, err);
	struct named_event *end =
		begin ? span_end_find(events, recording, pairing->end, err) : NULL;

	if (!end) {
		error_prepend(err, "--span %s: ", pairing->name);
		return false;
	}
	if (named_events_find(&events->all, pairing->name))
		return fail(err, ERR_USAGE, "--span %s has the name of a --sample; choose another",
			    pairing->name);
	pairing->first = begin;
	vec_push(&begin->begins, pairing);
	vec_push(&end->ends, pairing);
	return true;
}

static void plans_finish(struct events *events, bool takes_stacks)
{
	vec_each(&events->all, slot) {
		struct named_event *event = *slot;
		const bool is_described = event->is_recorded || event->begins.count;

		vec_each(&event->sites, site) {
			/* Of an event that only ends spans, the time is all that counts. */
			if (!is_described)
				site->plan = (struct hit_plan){ .fixed_bytes = TRACE_HEADER_BYTES,
								.keeps_recorder =
									site->plan.keeps_recorder };
			site->index = events->site_count++;
			site->plan.probe = (u32)(slot - events->all.items);
			site->plan.takes_stack |= takes_stacks && is_described;
		}
	}
}

bool events_resolve(struct events *events, struct recording *recording, struct error *err)
{
	vec_each(&events->choices, choice)
		if (choice->adding ? !choice_add(events, recording, choice->pattern, err)
				   : !choice_remove(events, choice->pattern, err))
			return false;
	vec_each(&events->samples, sample)
		vec_push(&events->all, *sample);
	vec_release(&events->samples);
	vec_each(&events->pairings, pairing)
		if (!pairing_resolve(events, recording, *pairing, err))
			return false;
	plans_finish(events, recording->takes_stacks);
	return events->all.count ||
	       fail(err, ERR_USAGE,
		    "no event is named; give -e SUBSYSTEM:NAME, -e usdt:PATH:PROVIDER:NAME, --span or --sample");
}
