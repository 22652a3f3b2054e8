// SPDX-License-Identifier: GPL-2.0-or-later
/* A smaller, whole capture. */
#include <inttypes.h>
#include <sys/stat.h>

#include "analyze/query/command.h"
#include "analyze/query/visit.h"
#include "analyze/reports/cut/redact.h"
#include "analyze/reports/cut/selection.h"
#include "base/units.h"
#include "format/excerpt.h"

struct cut_args {
	struct numbers pids;
	bool redact;
};

struct cutter {
	const struct cut_args *args;
	struct names names;
	struct selection selection;
	struct excerpt *excerpt;
	struct long_waits long_waits;
	bool stamped, marks_waits;
};

static bool sink_write(void *context, const void *data, size_t size_bytes,
		       bool opens_segment UNUSED, struct error *err UNUSED)
{
	/* The output keeps the cause of a failure, for the top level to report. */
	fwrite(data, 1, size_bytes, ((struct output *)context)->file);
	return true;
}

static void event_keep(void *context, const struct event *event)
{
	struct cutter *cutter = context;
	struct any_event redacted;

	const enum event_type type = event_base(event);

	/* The excerpt is too short to show which waits last for most of the capture. */
	if (type == EVENT_long_wait && cutter->marks_waits)
		return;
	if ((type == EVENT_switch_out || type == EVENT_thread_found) &&
	    long_waits_have(&cutter->long_waits, event->task, event->time_ns))
		excerpt_put(cutter->excerpt,
			    MAKE_EVENT(long_wait, event->time_ns, event->cpu, event->task));
	if (!cutter->args->redact) {
		excerpt_put(cutter->excerpt, event);
	} else if (event_redact(&cutter->names, event, &redacted)) {
		excerpt_put(cutter->excerpt, &redacted.head);
		event_drop(&redacted.head);
	}
}

static void fact_state(struct cutter *cutter, u64 time_ns, const char *key, const char *value)
{
	AUTO_NAME struct text *key_text = text_from(&cutter->names, key);
	AUTO_NAME struct text *value_text = text_from(&cutter->names, value);

	excerpt_put(cutter->excerpt,
		    MAKE_EVENT(fact, time_ns, CPU_NONE, 0, .key = key_text, .value = value_text));
}

static void stamp(struct cutter *cutter, u64 time_ns)
{
	AUTO_BUFFER struct buffer pids = { 0 };

	vec_each(&cutter->args->pids, pid)
		buffer_printf(&pids, "%s%" PRIu64, pids.count ? "," : "what was cut out for pid ",
			      *pid);
	if (pids.count) {
		fact_state(cutter, time_ns, "scoped", "1");
		fact_state(cutter, time_ns, "scope", buffer_string(&pids));
	}
	if (cutter->marks_waits)
		fact_state(cutter, time_ns, "long_waits_marked", "1");
	if (cutter->args->redact)
		fact_state(cutter, time_ns, "redacted", "1");
}

static bool states_scope(const struct event *event)
{
	const struct event_fact *fact = EVENT_AS(fact, event);

	return (event_base(event) == EVENT_fact || event_base(event) == EVENT_private_fact) &&
	       (text_equals(fact->key, "scoped") || text_equals(fact->key, "scope"));
}

static void event_edit(void *context, struct excerpt *excerpt, const struct event *event)
{
	struct cutter *cutter = context;

	cutter->excerpt = excerpt;
	if (!TAKE_LEAVING(cutter->stamped, true))
		stamp(cutter, event->time_ns);
	if (!cutter->args->pids.count)
		event_keep(cutter, event);
	else if (!states_scope(event))
		selection_offer(&cutter->selection, event);
}

struct pid_search {
	const struct numbers *wanted;
	struct map found; /* by pid */
};

static void on_thread(void *context, const struct identity *who)
{
	struct pid_search *search = context;

	vec_each(search->wanted, pid)
		if (identity_has_ids(who) && who->pid == *pid && !map_get(&search->found, *pid))
			map_add(&search->found, *pid, search);
}

/* The first pass finds the range, the damage and the processes, before anything is written. */
static bool source_check(struct analysis *analysis, const struct cut_args *args, struct error *err)
{
	struct pid_search search = { &args->pids };
	struct pass pass = { .context = &search, .thread = on_thread, .again = true };
	bool ok = analysis_run(analysis, &pass, err);

	vec_each(&args->pids, pid)
		if (ok && !map_get(&search.found, *pid))
			ok = fail(err, ERR_FAILED,
				  "there is no process %" PRIu64
				  " in %s%s; `kanalyze list -k exec` shows those that there are",
				  *pid, analysis_label(analysis),
				  window_is_set(&analysis->query->window) ? " at that time" : "");
	map_release(&search.found);
	return ok;
}

/* Of several in one file, --time must leave only one. */
static const struct capture *source_choose(const struct analysis *analysis, struct error *err)
{
	const struct capture *source = analysis->result.captures.items[0];
	size_t count = 0;

	vec_each(&analysis->result.captures, capture)
		if (capture_duration_ns(*capture) && !count++)
			source = *capture;
	if (count < 2)
		return source;
	error_set(
		err, ERR_USAGE,
		"%s holds %zu captures, and cut takes one; choose it with --time and the dates that "
		"`kanalyze info` shows",
		analysis_label(analysis), count);
	return NULL;
}

static void cutter_finish(void *context)
{
	selection_release(&((struct cutter *)context)->selection);
}

static bool cut_write(struct analysis *analysis, const struct capture *source,
		      const struct cut_args *args, struct document *doc, struct error *err)
{
	struct cutter cutter = { args, .selection = { &args->pids, event_keep, &cutter },
				 .marks_waits = window_is_set(&analysis->query->window) };
	struct excerpt_options options = {
		.names = &cutter.names,
		.from_ns = source->from_ns - source->status.start_ns,
		.to_ns = source->to_ns < source->status.end_ns
				 ? source->to_ns - source->status.start_ns
				 : UINT64_MAX,
		.sink = { sink_write, doc->out },
		.looks_ahead = true,
		.edit = event_edit,
		.finish = cutter_finish,
		.context = &cutter,
	};
	AUTO_CLOSE int fd = input_open(analysis->inputs.items, false, err);
	struct excerpt_totals totals;
	const struct visit_place place = { analysis, analysis->inputs.items, fd };
	bool ok = fd >= 0 && capture_return(&place, source, err) &&
		  (!cutter.marks_waits ||
		   capture_long_waits(&place, source, &cutter.long_waits, err)) &&
		  excerpt_write(fd, &options, &totals, err);

	long_waits_release(&cutter.long_waits);
	names_release(&cutter.names);
	if (ok && output_flush(doc->out))
		analysis_note(analysis, "Wrote %s, %s event%s, %s.",
			      duration_format(totals.duration_ns).text,
			      count_format(totals.events).text, plural(totals.events),
			      size_format(totals.bytes).text);
	return ok;
}

static bool cut_run(struct analysis *analysis, void *args, struct document *doc, struct error *err)
{
	if (analysis->inputs.count != 1)
		return fail(err, ERR_USAGE, "cut takes one capture at a time");
	if (doc->out->terminal)
		return fail(err, ERR_USAGE, "a capture is binary; name its file with -o FILE");
	/* As private as what krec writes. */
	umask(S_IRWXG | S_IRWXO);
	if (!source_check(analysis, args, err))
		return false;

	const struct capture *source = source_choose(analysis, err);

	return source && cut_write(analysis, source, args, doc, err);
}

static void args_release(void *args)
{
	vec_release(&((struct cut_args *)args)->pids);
}

static const struct option_spec options[] = {
	{ "pid", 'p', "PIDS", "keep only these processes", INTO(struct cut_args, pids) },
	{ "redact", 0, NULL, "drop arguments, paths, addresses and the host name",
	  INTO(struct cut_args, redact) },
	{ 0 },
};

const struct command cut_command = {
	.name = "cut",
	.summary = "write a smaller, whole capture; repair or redact one",
	.details =
		"From a cut or damaged file it keeps all that can be read and marks the gaps. The\n"
		"status is then 3, and the new file verifies.",
	.examples = EXAMPLES("kanalyze cut boot.krec --time 40s,45s -o stall.krec",
			     "kanalyze cut boot.krec --pid 1234 --redact -o share.krec"),
	.shared = TAKES_TIME,
	.writes_capture = true,
	.options = options,
	.args_bytes = sizeof(struct cut_args),
	.args_release = args_release,
	.run = cut_run,
};
