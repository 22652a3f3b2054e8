// SPDX-License-Identifier: GPL-2.0-or-later
/* Hangs the programs on the named events, and takes them off again. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "record/load/classic.h"
#include "record/load/perf_probe.h"
#include "record/sources/events/events.h"
#include "record/sources/events/samples.h"

static bool link_keep(struct events *events, int link)
{
	if (link >= 0)
		vec_push(&events->links, link);
	return link >= 0;
}

/* The newest program at a place runs first. */
static bool site_attach(struct events *events, const struct loader *loader,
			const struct event_site *site)
{
	const struct perf_probe probe = { site->path, site->offset, .cookie = site->index,
					  .semaphore = site->semaphore };
	const int touch = loader_fd(loader, "krec_events_touch");

	return link_keep(events, perf_probe_link(&probe, loader_fd(loader, "krec_events_usdt"))) &&
	       (touch < 0 || !fetch_plan_reads_memory(&site->plan.arguments) ||
		link_keep(events, perf_probe_link(&probe, touch)));
}

static bool event_attach(struct events *events, const struct loader *loader,
			 const struct named_event *event)
{
	if (event->origin == HIT_TRACEPOINT) {
		const int source = classic_event_open_id(event->id);
		const bool linked = link_keep(
			events,
			perf_event_link(source, loader_fd(loader, named_event_program(event)),
					event->sites.items->index));
		const int cause = errno;

		guard_close(&source);
		errno = cause;
		return linked;
	}
	vec_each(&event->sites, site)
		if (event->origin == HIT_USDT && !site_attach(events, loader, site))
			return false;
	return true;
}

bool events_sample_cpu(struct events *events, struct recording *recording, u32 cpu,
		       struct error *err)
{
	for (size_t i = events->open_samples.count; i--;) {
		if (events->open_samples.items[i].cpu != cpu)
			continue;
		close(events->open_samples.items[i].link);
		events->open_samples.items[i] =
			events->open_samples.items[--events->open_samples.count];
	}
	vec_each(&events->all, event) {
		if ((*event)->origin != HIT_SAMPLE || !scope_has_cpu(&recording->scope, cpu))
			continue;
		AUTO_CLOSE int counter = sample_open(*event, cpu, err);

		if (counter < 0)
			return err->kind == ERR_NONE;
		const int link = perf_event_link(
			counter, loader_fd(&recording->loader, "krec_events_sample"),
			(*event)->sites.items->index);

		if (link < 0)
			return fail_errno(err, "cannot attach to the counter %s", (*event)->name);
		vec_push(&events->open_samples, (struct open_sample){ cpu, link });
	}
	return true;
}

static bool plans_install(const struct events *events, const struct loader *loader,
			  struct error *err)
{
	const int map = bpf_map__fd(loader_map(loader, "events_plans"));

	vec_each(&events->all, event)
		vec_each(&(*event)->sites, site)
			if (bpf_map_update_elem(map, &site->index, &site->plan, BPF_ANY))
				return fail_errno(err, "cannot describe %s to the kernel",
						  (*event)->name);
	return true;
}

bool events_attach(struct events *events, struct recording *recording, struct error *err)
{
	AUTO_BUFFER struct buffer refused = { 0 };

	if (!plans_install(events, &recording->loader, err))
		return false;
	vec_each(&events->all, slot) {
		struct named_event *event = *slot;

		if (recording_interrupted())
			return true;
		if (event_attach(events, &recording->loader, event))
			continue;
		if (event->is_exact || event->origin != HIT_TRACEPOINT)
			return fail_errno(err, "the kernel refuses a program on %s", event->name);
		buffer_printf(&refused, "%s%s (%s)", refused.count ? ", " : "", event->name,
			      strerror(errno));
		event->is_recorded = false;
	}
	if (refused.count) {
		console_say(&recording->console,
			    "not recording what the kernel refuses a program on: %s",
			    buffer_string(&refused));
		buffer_printf(&events->remarks, "The kernel refused %s. ", buffer_string(&refused));
	}
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++)
		if (!events_sample_cpu(events, recording, (u32)cpu, err))
			return false;
	return true;
}

/* The kernel waits for every CPU several times for each link, under one lock. */
void events_detach(struct events *events, struct console *console)
{
	struct detach_progress progress = { console, clock_now_ns(), events->links.count };

	vec_each(&events->open_samples, sample)
		close(sample->link);
	vec_release(&events->open_samples);
	while (events->links.count) {
		close(events->links.items[--events->links.count]);
		detach_progress_show(&progress, events->links.count);
	}
	vec_release(&events->links);
}
