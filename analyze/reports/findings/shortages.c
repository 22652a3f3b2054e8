// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings about memory, limits on I/O, and lost packets. */
#include "analyze/reports/findings/wording.h"

#define DROPS_NOTED_FROM 10

static void limit_add(struct buffer *out, const struct event_cgroup *limit)
{
	const bool is_high =
		limit->memory_high_bytes &&
		(!limit->memory_max_bytes || limit->memory_high_bytes < limit->memory_max_bytes);

	buffer_printf(
		out, "the limit of cgroup %s (memory.%s, %s)", limit->cgroup->bytes,
		is_high ? "high" : "max",
		size_format(is_high ? limit->memory_high_bytes : limit->memory_max_bytes).text);
}

static void shares_say(struct wording *wording, const char *lead, const struct shares *shares)
{
	if (!shares->count)
		return;
	buffer_printf(&wording->text, " %s ", lead);
	names_phrase(&wording->text, shares);
	buffer_add_byte(&wording->text, '.');
}

void memory_shortage_word(struct wording *wording)
{
	const struct event_cgroup *limit =
		memory_limit_find(wording->diagnosis, wording->cause->subject);

	victims_title(wording, "", limit ? " ran short of memory under " : " waited for memory");
	if (limit)
		limit_add(&wording->title, limit);
	shares_say(wording, "The time went to", &wording->cause->activities);
	path_say(wording, "Most stalls are at");
	if (limit && limit->refault_bytes)
		buffer_printf(&wording->text, " The cgroup read %s again that had been reclaimed.",
			      size_format(limit->refault_bytes).text);
}

void dirty_word(struct wording *wording)
{
	const struct shares *disks = &wording->cause->activities;

	victims_title(wording, "", " was held back for dirty pages");
	if (disks->count)
		buffer_printf(&wording->title, " of %s", name_or(disks->items->what, ""));
	buffer_add_string(
		&wording->text,
		" It wrote to the page cache faster than the disk took the data, and reached the kernel's limit (vm.dirty_ratio or vm.dirty_bytes, or a share of its cgroup's memory).");
	shares_say(wording, "It was writing", &wording->cause->paths);
	path_say(wording, "The wait is at");
}

void io_limit_word(struct wording *wording)
{
	const struct event_cgroup *limit = NULL;

	vec_each(&wording->diagnosis->analysis->result.captures, capture)
		vec_each(&(*capture)->cgroups, cgroup)
			if (cgroup->io_max &&
			    cgroup_holds(cgroup->cgroup, wording->cause->longest.who->cgroup))
				limit = limit ?: cgroup;
	buffer_printf(&wording->title, "Throttled by the io.max of %s%s, on %s",
		      limit ? "cgroup " : "a cgroup", limit ? limit->cgroup->bytes : "",
		      subject_or(wording, "a disk"));
	victims_title(wording, ": ", "");
	buffer_add_string(&wording->text,
			  " Its requests were held back before they reached the disk.");
	if (limit)
		buffer_printf(&wording->text, " The limit is %s.", limit->io_max->bytes);
	path_say(wording, "The wait is at");
}

static bool is_victims(const struct ledger_cause *cause, const struct incident *incident)
{
	return cause_has_victim_like(cause,
				     &(struct shares){ &(struct share){ incident->who }, 1 });
}

static bool ports_are_equal(const struct text *a, const struct text *b)
{
	return a && b && strrchr(a->bytes, ':') && strrchr(b->bytes, ':') &&
	       !strcmp(strrchr(a->bytes, ':'), strrchr(b->bytes, ':'));
}

void network_word(struct wording *wording)
{
	const struct ledger_cause *cause = wording->cause;
	const struct incident *drops = NULL, *overflow = NULL;

	vec_each(&wording->diagnosis->incidents, incident) {
		if (incident->kind->properties & PROPERTY_DISCARD && is_victims(cause, incident) &&
		    (!drops || incident->count > drops->count))
			drops = incident;
		if (incident->kind->properties & PROPERTY_REFUSAL &&
		    ports_are_equal(incident->name, cause->subject))
			overflow = incident;
	}
	buffer_printf(&wording->title, "Packets were lost on connections %s %s",
		      overflow ? "to the full accept queue of" : "of",
		      subject_or(wording, "a server"));
	victims_title(wording, ", which held up ", "");
	buffer_add_string(&wording->text, " Those times are estimated from TCP's state.");
	shares_say(wording, "The retransmits were of type", &cause->activities);
	if (drops)
		buffer_printf(&wording->text,
			      " This machine dropped %s of its packets as %s, in %s.",
			      count_format(drops->count).text, name_or(drops->name, "unknown"),
			      name_or(drops->detail, "an unknown place"));
	else if (!overflow)
		buffer_add_string(
			&wording->text,
			" No drop of its packets was recorded here, so look at the link and the other end.");
}

static void kill_add(struct findings *findings, const struct diagnosis *diagnosis,
		     const struct incident *kill)
{
	const struct event_cgroup *limit = text_equals(kill->detail, "cgroup")
						   ? memory_limit_find(diagnosis, kill->who->cgroup)
						   : NULL;
	AUTO_BUFFER struct buffer title = { 0 };

	thread_phrase(&title, kill->who, false);
	buffer_add_string(&title, " was killed for lack of memory");
	if (limit) {
		buffer_add_string(&title, " under ");
		limit_add(&title, limit);
	} else if (text_equals(kill->detail, "cgroup")) {
		buffer_printf(&title, " under a limit on cgroup %s",
			      name_or(kill->who->cgroup, "unknown"));
	}

	struct finding *finding = finding_add(findings, SEVERITY_PROBLEM, "oom", "latency", "%s",
					      buffer_string(&title));

	finding_say(
		finding,
		"The OOM killer chose it at %.3f s, when %s asked for more. It had %s resident.",
		(double)kill->time_ns / NS_PER_S, name_or(kill->sender, "a task"),
		size_format(kill->size).text);
	if (kill->count > 1)
		finding_say(finding, "%s processes of that name were killed in all.",
			    count_format(kill->count).text);
	finding->comes_first = true;
	finding->command = command_line(findings->query, "list", "-k oom", NULL);
}

static void overflow_add(struct findings *findings, const struct incident *overflow)
{
	struct finding *finding = finding_add(
		findings, SEVERITY_PROBLEM, "overflow", "latency",
		"The accept queue of %s overflowed, since %s was slow to accept",
		name_or(overflow->name, "a listener"), name_or(overflow->who->comm, "its server"));

	finding_say(
		finding,
		"It turned %s packet%s of new connections away, first by %.3f s. Its backlog is %s. Each client then waits a second or more before it tries again.",
		count_format(overflow->count).text, plural(overflow->count),
		(double)overflow->time_ns / NS_PER_S, count_format(overflow->size).text);
	finding->comes_first = true;
	finding->command = command_line(findings->query, "list", "-k overflow", NULL);
}

/* Most drops are routine. These mean that a queue was full. */
static void drops_add(struct findings *findings, const struct incident *drops)
{
	static const char *const signs[] = { "BUFF", "BACKLOG", "MEM", "FULL", "QDISC", "LIMIT" };
	bool is_shortage = false;

	for (size_t i = 0; drops->name && i < ARRAY_SIZE(signs); i++)
		is_shortage |= strstr(drops->name->bytes, signs[i]) != NULL;
	if (!is_shortage || drops->count < DROPS_NOTED_FROM)
		return;

	struct finding *finding = finding_add(
		findings,
		text_equals(drops->name, "SOCKET_RCVBUFF") ? SEVERITY_PROBLEM : SEVERITY_NOTE,
		"drops", "latency", "The kernel dropped packets%s%s: %s",
		drops->who->comm ? " of " : "", name_or(drops->who->comm, ""), drops->name->bytes);

	finding_say(finding, "%s dropped %s, from %.3f s on.", name_or(drops->detail, "It"),
		    count_format(drops->count).text, (double)drops->time_ns / NS_PER_S);
	if (finding->severity == SEVERITY_PROBLEM)
		finding_say(
			finding,
			"The socket's receive buffer was full: the program read too slowly, or SO_RCVBUF is too small.");
	finding->command =
		command_line(findings->query, "top", "-k drop --by reason,function,comm", NULL);
}

void findings_add_incidents(struct findings *findings, const struct diagnosis *diagnosis)
{
	vec_each(&diagnosis->incidents, incident) {
		if (incident->kind->properties & PROPERTY_KILL)
			kill_add(findings, diagnosis, incident);
		else if (incident->kind->properties & PROPERTY_REFUSAL)
			overflow_add(findings, incident);
		else
			drops_add(findings, incident);
	}
}
