// SPDX-License-Identifier: GPL-2.0-or-later
/* A smaller, whole capture. */
#include <inttypes.h>
#include <sys/stat.h>

#include "analyze/reports/command.h"
#include "analyze/reports/cut/redact.h"
#include "analyze/reports/cut/selection.h"
#include "base/units.h"
#include "format/excerpt.h"
#include "replay/module.h"

struct cut_args {
	struct numbers pids;
	bool redact;
};

struct cutter {
	const struct cut_args *args;
	struct names names;
	struct selection selection;
	struct excerpt *excerpt;
	bool stamped;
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
	if (cutter->args->redact)
		fact_state(cutter, time_ns, "redacted", "1");
}

static bool states_scope(const struct event *event)
{
	const struct event_fact *fact = EVENT_AS(fact, event);

	return (event->type == EVENT_fact || event->type == EVENT_private_fact) &&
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

static void on_task(void *self, struct task *task UNUSED, const struct event *event)
{
	struct pid_search *search = stage_replay(self)->pass->context;
	const struct event_task *described = EVENT_AS(task, event);

	if (task_is_among(described, search->wanted) && !map_get(&search->found, described->pid))
		map_add(&search->found, described->pid, search);
}

/* The first pass finds the range, the damage and the processes, before anything is written. */
static bool source_check(struct analysis *analysis, const struct cut_args *args, struct error *err)
{
	static const struct replay_module listener = { .on = { [EVENT_task] = on_task } };
	struct pid_search search = { &args->pids };
	struct pass pass = { .context = &search, .listener = &listener, .again = true };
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

static bool cut_write(struct analysis *analysis, const struct cut_args *args, struct output *out,
		      struct error *err)
{
	const struct capture *source = analysis->captures.items[0];
	struct cutter cutter = { args, .selection = { &args->pids, event_keep, &cutter } };
	struct excerpt_options options = {
		.names = &cutter.names,
		.from_ns = source->from_ns - source->status.start_ns,
		.to_ns = source->to_ns < source->status.end_ns
				 ? source->to_ns - source->status.start_ns
				 : UINT64_MAX,
		.sink = { sink_write, out },
		.edit = event_edit,
		.context = &cutter,
	};
	AUTO_CLOSE int fd = input_open(analysis->inputs.items, false, err);
	struct excerpt_totals totals;
	bool ok = fd >= 0 && excerpt_write(fd, &options, &totals, err);

	selection_release(&cutter.selection);
	names_release(&cutter.names);
	if (ok && output_flush(out))
		analysis_note(analysis, "Wrote %s, %s event%s, %s.%s",
			      duration_format(totals.duration_ns).text,
			      count_format(totals.events).text, plural(totals.events),
			      size_format(totals.bytes).text,
			      source->status.unknown_events
				      ? " Events that this kanalyze does not know are left out."
				      : "");
	return ok;
}

static bool cut_run(struct analysis *analysis, void *args, struct output *out, struct error *err)
{
	if (analysis->inputs.count != 1)
		return fail(err, ERR_USAGE, "cut takes one capture at a time");
	if (out->terminal)
		return fail(err, ERR_USAGE, "a capture is binary; name its file with -o FILE");
	/* As private as what krec writes. */
	umask(S_IRWXG | S_IRWXO);
	return source_check(analysis, args, err) && cut_write(analysis, args, out, err);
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

static const struct command cut_command = {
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
COMMAND(cut_command);
