// SPDX-License-Identifier: GPL-2.0-or-later
/* The findings about what held threads up: who suffered, when and for how long, and who caused it.
 */
#include <inttypes.h>

#include "analyze/reports/findings/finding.h"
#include "analyze/reports/findings/phrases.h"
#include "analyze/reports/findings/wording.h"

#define PROBLEMS_MAX 12
#define NOTES_MAX 3
#define NOTED_FROM_SHARE 0.1
#define RECORDER_NOTED_FROM_SHARE 0.02
#define MERGED_TOLD 3

/* "The holder was X, which was asleep in f." */
static void culprit_say(struct wording *wording, const char *role)
{
	const struct ledger_cause *cause = wording->cause;
	struct buffer *text = &wording->text;
	const struct share *chief = cause->activities.items;

	if (!cause->culprits.count) {
		buffer_printf(text, " The %s is not known%s.", role,
			      cause->longest.is_unfinished ? ", since the wait had not ended" : "");
		return;
	}
	const bool is_one = shares_have_chief(&cause->culprits);

	buffer_printf(text, is_one ? " The %s was " : " The %ss were ", role);
	threads_phrase(text, &cause->culprits,
		       cause->culprits.items->who->title != cause->longest.who->title);
	if (chief) {
		buffer_printf(text, "%s which meanwhile %s ", vec_last(text) == ',' ? "" : ",",
			      is_one ? "was" : "were");
		names_phrase(text, &cause->activities);
	}
	text->count -= vec_last(text) == ',';
	buffer_add_byte(text, '.');
	vec_each(&cause->activities, activity)
		if (text_equals(activity->what, "running") &&
		    share_of(&cause->activities, activity) >= NOTED_FROM_SHARE)
			path_say(wording, "It ran mostly in");
}

static void deadlock_word(struct wording *wording)
{
	const bool is_proven = wording->cause->culprits.count;

	buffer_add_string(&wording->title, is_proven ? "Deadlock: " : "Probable deadlock: ");
	vec_each(&wording->cause->victims, victim)
		if (victim < wording->cause->victims.items + MERGED_TOLD) {
			buffer_add_string(&wording->title,
					  victim == wording->cause->victims.items ? "" : ", ");
			thread_phrase(&wording->title, victim->who, false);
		}
	buffer_add_string(&wording->title,
			  wording->cause->victims.count > MERGED_TOLD ? " and more" : "");
	if (!is_proven)
		buffer_add_string(&wording->text, " Who holds these locks is not known.");
}

static void holding_title(struct wording *wording)
{
	const struct shares *activities = &wording->cause->activities;
	const struct text *function = stacks_function(&wording->cause->stacks);

	if (!shares_have_chief(activities))
		return;
	buffer_printf(&wording->title, " while %s", name_or(activities->items->what, "unknown"));
	if (function && text_equals(activities->items->what, "running")) {
		buffer_add_byte(&wording->title, ' ');
		function_phrase(&wording->title, function);
	}
}

static void lock_word(struct wording *wording)
{
	const struct ledger_cause *cause = wording->cause;

	victims_title(wording, "", " waited for ");
	buffer_printf(&wording->title, "%s%s",
		      !cause->subject	       ? "a lock"
		      : cause->subject_is_site ? "a lock in "
					       : "",
		      subject_or(wording, ""));
	if (cause->culprits.count) {
		buffer_add_string(&wording->title, ", held by ");
		threads_phrase(&wording->title, &cause->culprits, false);
		holding_title(wording);
	}
	culprit_say(wording, "holder");
}

static void consumer_word(struct wording *wording)
{
	buffer_add_string(&wording->title, "A slow consumer");
	if (wording->cause->culprits.count) {
		buffer_add_string(&wording->title, ", ");
		threads_phrase(&wording->title, &wording->cause->culprits, false);
		buffer_add_byte(&wording->title, ',');
	}
	victims_title(wording, " held up ", "");
	buffer_add_string(&wording->text, " The pipe, socket or queue that it wrote to was full.");
	culprit_say(wording, "reader");
}

static void child_word(struct wording *wording)
{
	victims_title(wording, "", " stopped work to wait for ");
	threads_phrase(&wording->title, &wording->cause->culprits, false);
	culprit_say(wording, "command");
}

static void peer_word(struct wording *wording)
{
	const struct ledger_cause *cause = wording->cause;
	const struct service *service = map_get(&wording->diagnosis->habits.services,
						cause->subject ? cause->subject->name.hash : 0);
	const struct histogram *durations =
		service ? &service->durations[!service->durations[0].count] : NULL;

	buffer_printf(&wording->title,
		      cause->unusual_ns ? "%s was slow to answer"
					: "Requests waited for answers from %s",
		      subject_or(wording, "a peer"));
	if (durations && durations->count)
		buffer_printf(&wording->text, " Half of its %s answers took up to %s.",
			      count_format(durations->count).text,
			      duration_format(histogram_percentile(durations, 500)).text);
	if (cause->culprits.count)
		culprit_say(wording, "server");
}

static void input_word(struct wording *wording)
{
	victims_title(wording, "", " waited for input at an unusual place, ");
	buffer_add_string(&wording->title, subject_or(wording, ""));
	path_say(wording, "The wait is at");
	if (wording->cause->culprits.count)
		culprit_say(wording, "waker");
	buffer_add_string(
		&wording->text,
		" That may be a slow answer to its own question, or a lack of work; for TCP and Unix sockets, krec -e +net tells.");
}

static void function_word(struct wording *wording)
{
	const struct text *function =
		stacks_function(&wording->cause->stacks) ?: wording->cause->subject;

	victims_title(wording, "", " stalled while running");
	buffer_add_string(&wording->title, function ? " " : "");
	if (function)
		function_phrase(&wording->title, function);
	buffer_add_string(
		&wording->text,
		" That is time on a CPU, and at least ten times what is usual between two waits.");
	if (!wording->cause->stacks.total)
		buffer_add_string(&wording->text,
				  " There are no samples to say where; krec -e +cpu takes them.");
	path_say(wording, "Most samples are in");
}

static void sleep_word(struct wording *wording)
{
	victims_title(wording, "", " slept");
	buffer_printf(&wording->title, "%s%s%s", wording->cause->subject ? " in " : "",
		      subject_or(wording, ""),
		      wording->cause->unusual_ns ? ", in the middle of other work"
						 : ", between two inputs");
	path_say(wording, "The sleep is at");
}

static void disk_word(struct wording *wording)
{
	const struct ledger_cause *cause = wording->cause;
	struct shares *submitters =
		cause->subject ? map_get(&wording->diagnosis->submitters, cause->subject->name.hash)
			       : NULL;

	victims_title(wording, "", cause->subject ? " waited for the disk " : " waited for I/O");
	buffer_add_string(&wording->title, subject_or(wording, ""));
	path_say(wording, "The wait is at");
	if (cause->activities.count) {
		buffer_add_string(&wording->text, " The time went to: ");
		names_phrase(&wording->text, &cause->activities);
		buffer_add_byte(&wording->text, '.');
	}
	if (!submitters)
		return;
	shares_sort(submitters);
	buffer_add_string(&wording->text, " Of the recorded requests, those of ");
	threads_phrase(&wording->text, submitters, false);
	buffer_add_string(&wording->text, " kept the disk busy longest.");
}

static void kernel_word(struct wording *wording)
{
	victims_title(wording, "", " blocked in the kernel, in ");
	buffer_add_string(&wording->title, subject_or(wording, "an unknown place"));
	path_say(wording, "The wait is at");
	if (wording->cause->culprits.count)
		culprit_say(wording, "waker");
}

static void stop_word(struct wording *wording)
{
	const struct ledger_cause *cause = wording->cause;

	victims_title(wording, "Something stopped ", "");
	if (cause->subject) {
		wording->title.count = 0;
		buffer_printf(&wording->title, "%s stopped ", cause->subject->bytes);
		victims_title(wording, "", " with a signal");
	} else {
		buffer_add_string(
			&wording->text,
			" It was a signal from before the recording, a debugger or tracer, or the cgroup freezer.");
	}
	if (!cause->subject && cause->culprits.count)
		culprit_say(wording, "waker");
}

static void quota_word(struct wording *wording)
{
	buffer_add_string(&wording->title, "Throttled by ");
	buffer_add_string(&wording->title, subject_or(wording, "a CPU quota"));
	victims_title(wording, ": ", "");
	buffer_add_string(
		&wording->text,
		" It was ready to run, but its cgroup had used up the quota (cpu.max) for that period.");
}

static void rival_word(struct wording *wording)
{
	threads_phrase(&wording->title, &wording->cause->culprits, false);
	victims_title(wording, " took the CPU from ", "");
	if (wording->cause->culprits.count && wording->cause->culprits.items->who->title)
		culprit_say(wording, "rival");
}

static void crowding_word(struct wording *wording)
{
	victims_title(wording, "", " waited for a CPU");
	if (!wording->cause->culprits.count)
		return buffer_add_string(&wording->text, " No recorded task had it meanwhile.");
	buffer_add_string(&wording->text,
			  " Its own kind, or those that it works with, had the CPU: ");
	threads_phrase(&wording->text, &wording->cause->culprits, false);
	buffer_add_string(&wording->text,
			  ". There are more threads ready than CPUs that they may use.");
}

static void standstill_word(struct wording *wording)
{
	victims_title(wording, "The CPU stood still under ", "");
	buffer_add_string(
		&wording->text,
		" It was answering a request and had a CPU, but no samples came. Either a hypervisor took that CPU, or interrupts were off.");
}

static void recorder_word(struct wording *wording)
{
	victims_title(wording, "Recording disturbed the machine: krec took the CPU from ", "");
}

static const struct {
	void (*word)(struct wording *wording);
	const char *section;
	bool heeds_limits;
} styles[CAUSE_TYPE_COUNT] = {
	[CAUSE_DEADLOCK] = { deadlock_word, "waits" },
	[CAUSE_LOCK] = { lock_word, "waits" },
	[CAUSE_CONSUMER] = { consumer_word, "waits" },
	[CAUSE_CHILD] = { child_word, "waits" },
	[CAUSE_PEER] = { peer_word, "latency" },
	[CAUSE_INPUT] = { input_word, "waits" },
	[CAUSE_FUNCTION] = { function_word, "cpu", true },
	[CAUSE_SLEEP] = { sleep_word, "waits" },
	[CAUSE_DISK] = { disk_word, "latency", true },
	[CAUSE_IO_LIMIT] = { io_limit_word, "latency" },
	[CAUSE_MEMORY] = { memory_shortage_word, "waits" },
	[CAUSE_DIRTY] = { dirty_word, "waits" },
	[CAUSE_NETWORK] = { network_word, "latency" },
	[CAUSE_KERNEL] = { kernel_word, "waits", true },
	[CAUSE_STOP] = { stop_word, "waits" },
	[CAUSE_QUOTA] = { quota_word, "latency" },
	[CAUSE_RIVAL] = { rival_word, "latency" },
	[CAUSE_CROWDING] = { crowding_word, "latency" },
	[CAUSE_STANDSTILL] = { standstill_word, "latency" },
	[CAUSE_RECORDER] = { recorder_word, "latency" },
};

static double seconds(u64 ns)
{
	return (double)ns / NS_PER_S;
}

static void suffering_say(struct wording *wording)
{
	const struct ledger_cause *cause = wording->cause;
	const struct episode *longest = &cause->longest;
	const char *unit = cause->type == CAUSE_PEER	  ? "request"
			   : cause->type == CAUSE_NETWORK ? "retransmit"
			   : cause->type == CAUSE_FUNCTION || cause->type == CAUSE_MEMORY ||
					   cause->type == CAUSE_STANDSTILL
				   ? "stall"
				   : "wait";
	struct buffer *text = &wording->text;

	if (cause->episodes > 1)
		buffer_printf(text, "It cost %s, in %s %ss from %.3f s to %.3f s. The longest, of ",
			      duration_format(cause->cost_ns).text,
			      count_format(cause->episodes).text, unit, seconds(cause->from_ns),
			      seconds(cause->to_ns));
	else
		buffer_printf(text, "One %s, of ", unit);
	thread_phrase(text, longest->who, true);
	buffer_printf(text, "%s began at %.3f s and took %s%s.", vec_last(text) == ',' ? "" : ",",
		      seconds(longest->time_ns), longest->is_unfinished ? "at least " : "",
		      duration_format(longest->duration_ns).text);
	if (cause->sites.count && cause->type != CAUSE_SLEEP && cause->type != CAUSE_DEADLOCK &&
	    cause->type != CAUSE_STOP) {
		buffer_add_string(text, " The waiting was in ");
		names_phrase(text, &cause->sites);
		buffer_add_byte(text, '.');
	}
	vec_each(&cause->remarks, remark)
		buffer_printf(text, " %s", *remark);
}

/* A limit on memory shows as reclaim and as reads from a disk, and one on I/O as a slow disk. */
static void limits_say(struct wording *wording)
{
	const struct ledger_cause *cause = wording->cause;

	vec_each(&wording->diagnosis->analysis->result.captures, capture)
		vec_each(&(*capture)->cgroups, cgroup) {
			const u64 bytes = cgroup->memory_high_bytes ?: cgroup->memory_max_bytes;

			if (!cgroup_holds(cgroup->cgroup, cause->longest.who->cgroup))
				continue;
			if (bytes && 100 * cgroup->memory_pressure_ns > cgroup->watched_ns)
				buffer_printf(
					&wording->text,
					" Its cgroup %s is short of memory, with a limit (memory.%s) of %s.",
					cgroup->cgroup->bytes,
					cgroup->memory_high_bytes ? "high" : "max",
					size_format(bytes).text);
			if (cgroup->io_max && cause->type == CAUSE_DISK)
				buffer_printf(&wording->text,
					      " Its cgroup %s has a limit on I/O (io.max): %s.",
					      cgroup->cgroup->bytes, cgroup->io_max->bytes);
		}
}

static void merged_say(struct wording *wording)
{
	unsigned told = 0;

	vec_each(&wording->cause->merged, slot) {
		const struct ledger_cause *other = *slot;
		struct wording inner = { wording->diagnosis, other };

		if (!other->cost_ns ||
		    (other->type != CAUSE_PEER && 20 * other->cost_ns < wording->cause->cost_ns) ||
		    told++ >= MERGED_TOLD)
			continue;
		styles[other->type].word(&inner);
		buffer_printf(&wording->text, " From the same cause: %s (%s in all, %s at most).",
			      buffer_string(&inner.title), duration_format(other->cost_ns).text,
			      duration_format(other->longest.duration_ns).text);
		vec_release(&inner.title);
		vec_release(&inner.text);
	}
}

/* It looks at the longest episode, or for requests at them all. */
static char *next_command(const struct query *query, struct kinds recorded,
			  const struct ledger_cause *cause)
{
	const struct episode *longest = &cause->longest;
	const u64 from_us = longest->time_ns / NS_PER_US,
		  to_us = (longest->time_ns + longest->duration_ns) / NS_PER_US + 1;

	if (cause->type == CAUSE_PEER)
		return command_line(query, "latency", "-k response --by role,name", NULL);
	if (cause->type == CAUSE_NETWORK)
		return command_line(query, "list", "-k retransmit,drop", NULL);
	if (cause->type == CAUSE_MEMORY && kinds_any(recorded, PROPERTY_SHORTAGE))
		return command_line(query, "top", "-k reclaim,fault --by kind,reason,comm", NULL);
	if (cause->type == CAUSE_DEADLOCK || !identity_has_ids(longest->who))
		return command_line(query, "top", "-k offcpu --by tid,comm,site,lock --sort max",
				    NULL);

	const bool ran = cause->type == CAUSE_FUNCTION && cause->stacks.total;
	AUTO_FREE char *options =
		xasprintf(ran ? "--by function --sort inclusive --filter 'tid == %" PRIu64
				"' --time %" PRIu64 "us,%" PRIu64 "us"
			      : "-t %" PRIu64 " --time %" PRIu64 "us,%" PRIu64 "us",
			  longest->who->tid, from_us, to_us);

	return command_line(query, ran ? "top" : "explain", options, NULL);
}

#define CAUSE_WORD(name, word) word,

static void cause_add(struct findings *findings, const struct diagnosis *diagnosis,
		      struct ledger_cause *cause)
{
	static const char *const types[] = { CAUSE_TYPES(CAUSE_WORD) };
	struct wording wording = { diagnosis, cause };

	suffering_say(&wording);
	styles[cause->type].word(&wording);
	if (styles[cause->type].heeds_limits)
		limits_say(&wording);
	merged_say(&wording);

	struct finding *finding = finding_add(
		findings, cause->is_problem ? SEVERITY_PROBLEM : SEVERITY_NOTE, types[cause->type],
		styles[cause->type].section, "%s", buffer_string(&wording.title));

	finding->text = wording.text;
	finding->command =
		next_command(findings->query, result_kinds(&diagnosis->analysis->result), cause);
	finding->comes_last = cause->type == CAUSE_RECORDER;
	finding->cost_ns = cause->merged_ns;
	finding->episodes = cause->episodes;
	finding->longest_ns = cause->longest.duration_ns;
	finding->longest_time_ns = cause->longest.time_ns;
	finding->worst = range_ns(cause->scene.episode) ? cause->scene.episode
							: episode_range(&cause->longest);
	finding->scene = TAKE_LEAVING(cause->scene, (struct scene){ 0 });
	vec_release(&wording.title);
}

bool findings_add_causes(struct findings *findings, struct analysis *analysis, struct error *err)
{
	AUTO(diagnosis_release)
	struct diagnosis diagnosis = { .takes_scenes = findings->takes_scenes };
	u64 problems = 0, notes = 0;

	if (!diagnosis_collect(&diagnosis, analysis, err))
		return false;
	findings->matched |= diagnosis.chosen;
	findings_add_incidents(findings, &diagnosis);
	vec_each(&diagnosis.ledger.causes, slot) {
		struct ledger_cause *cause = *slot;
		const double share =
			(double)cause->merged_ns / (double)MAX(diagnosis.duration_ns, NS_PER_S);

		if (cause->merged_into || !cause->cost_ns)
			continue;
		if (cause->is_problem ? problems++ < PROBLEMS_MAX
		    : cause->type == CAUSE_RECORDER
			    ? share >= RECORDER_NOTED_FROM_SHARE
			    : (share >= NOTED_FROM_SHARE || cause->type == CAUSE_STANDSTILL) &&
				      notes++ < NOTES_MAX)
			cause_add(findings, &diagnosis, cause);
	}
	if (problems > PROBLEMS_MAX)
		analysis_note(
			analysis,
			"Smaller problems that are not shown: %s. --filter or --time narrows the search.",
			count_format(problems - PROBLEMS_MAX).text);
	if (!kinds_any(result_kinds(&analysis->result), PROPERTY_BLOCKED))
		analysis_note(
			analysis,
			"No waits were recorded, so nothing is known of stalls; krec -e +sched records them.");
	else if (!problems && !kinds_any(result_kinds(&analysis->result), PROPERTY_EXCHANGE))
		analysis_note(
			analysis,
			"A wait for a slow server looks like one for work to come; krec -e +net tells them apart.");
	return true;
}
