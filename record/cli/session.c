// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/session.h"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "base/units.h"
#include "record/cli/machine.h"

#define TICK_NS (250 * NS_PER_MS)
/* A process is reported to its parent just before its last moment on a CPU. */
#define LAST_SWITCH_US 2000

/* After the fork, so that COMMAND keeps the user's limits. */
static void resources_prepare(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	/* Batches come and go all the time, and their pages should not. */
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

static const char *output_label(const struct output *output)
{
	return output_is_stdout(output->path) ? "the capture" : output->path;
}

static bool snapshot_write(struct recorder *recorder, struct error *err)
{
	struct retention *retention = &recorder->retention;
	struct excerpt_totals totals;

	if (!retention_snapshot(retention, &totals, err))
		return false;
	console_inform(&recorder->recording.console,
		       "wrote %s: the last %s, %s events, %s, %s lost",
		       output_label(&recorder->output), duration_format(totals.duration_ns).text,
		       count_format(totals.events).text, size_format(totals.bytes).text,
		       count_format(totals.lost).text);
	recorder->snapshots++;
	if (retention->limits.keep_ns > totals.duration_ns && recent_overflowed(retention->recent))
		console_say(&recorder->recording.console,
			    "all of --keep-time did not fit; raise --keep-size");
	return true;
}

/* It waits for the moment of the signal to come through. A failure leaves the past in memory. */
static void snapshot_tick(struct recorder *recorder)
{
	struct signals *signals = &recorder->signals;
	u64 reached_ns = recorder->retention.reached_ns;
	struct error err;

	if (!signals->snapshot_ns)
		return;
	if (!recorder->retention.recent || !recorder->output.is_file) {
		console_say(&recorder->recording.console, "%s",
			    recorder->retention.recent
				    ? "a stream holds one capture, which is written at the end"
				    : "SIGUSR2 does nothing without --keep-time or --keep-size");
		signals->snapshot_ns = 0;
	} else if (reached_ns >= signals->snapshot_ns) {
		AUTO(watchdog_stop) struct watchdog watchdog;

		signals->snapshot_ns =
			signals->last_snapshot_ns > reached_ns ? signals->last_snapshot_ns : 0;
		watchdog_start(&watchdog, recorder, AWAITED_SNAPSHOT);
		if (!snapshot_write(recorder, &err))
			console_say(&recorder->recording.console, "%s; still recording", err.text);
	}
}

/* A little after the span that fired it, the trigger is as a SIGUSR2. */
static void trigger_tick(struct recorder *recorder)
{
	const struct trigger_totals triggers = pipeline_totals(recorder->pipeline).triggers;
	struct signals *signals = &recorder->signals;

	if (TAKE_LEAVING(recorder->judging.handled, triggers.fired) == triggers.fired)
		return;
	signals->last_snapshot_ns =
		MAX(signals->last_snapshot_ns,
		    add_saturating(triggers.latest_ns, recorder->judging.after_ns));
	signals->snapshot_ns = signals->snapshot_ns ?: signals->last_snapshot_ns;
	console_inform(&recorder->recording.console, "a span matches --trigger");
}

static void status_show(struct recorder *recorder, u64 now_ns)
{
	struct pipeline_totals totals = pipeline_totals(recorder->pipeline);

	console_status(&recorder->recording.console, "%.1f s, %s events, %s, %s lost%s",
		       (double)(now_ns - recorder->recording.start_ns) / NS_PER_S,
		       count_format(totals.events).text, size_format(totals.bytes).text,
		       count_format(totals.lost).text,
		       recorder->command.name ? "" : "; Ctrl-C stops");
}

static void wait_for_end(struct recorder *recorder)
{
	u64 deadline_ns = recorder_deadline_ns(recorder);
	struct pollfd waits[] = {
		{ .fd = recorder->failed_fd, .events = POLLIN },
		{ .fd = recorder->clock_fd, .events = POLLIN },
		{ .fd = recorder->signals.fd, .events = POLLIN },
	};

	for (u64 now_ns; (now_ns = clock_now_ns()) < deadline_ns;) {
		struct timespec pause = { .tv_nsec = (long)MIN(deadline_ns - now_ns, TICK_NS) };

		ppoll(waits, ARRAY_SIZE(waits), &pause, NULL);
		signals_read(&recorder->signals);
		if (waits[1].revents)
			machine_clock_follow(recorder);
		if (waits[0].revents || recorder->signals.stop_ns)
			return;
		if (command_poll(&recorder->command)) {
			usleep(LAST_SWITCH_US);
			return;
		}
		if (!recorder->command.name && scope_is_deserted(&recorder->recording.scope)) {
			console_inform(&recorder->recording.console,
				       "all that was being recorded has exited");
			return;
		}
		if (retention_is_full(&recorder->retention)) {
			console_say(&recorder->recording.console, "stopped at --max-size");
			return;
		}
		trigger_tick(recorder);
		snapshot_tick(recorder);
		recorder_tick(recorder);
		status_show(recorder, clock_now_ns());
	}
}

/*
 * Of the sources that have a suggestion: `calls`, or else the last that the user named, or `sched`,
 * or the first.
 */
static char *next_step(const struct recorder *recorder)
{
	AUTO_BUFFER struct buffer path = { 0 };
	const struct source_use *best = NULL;

	buffer_add_shell_word(&path, recorder->output.path);
	vec_each(&recorder->recording.sources, use)
		if (use->on && use->source->suggest &&
		    (!best || (use->named && !(best->named && best->source->id == SOURCE_calls)) ||
		     (!best->named && use->source->id == SOURCE_sched)))
			best = use;
	return best ? best->source->suggest(best->self, buffer_string(&path))
		    : xasprintf("list %s -k exec", buffer_string(&path));
}

static void summary_print(struct recorder *recorder)
{
	const struct retention *retention = &recorder->retention;
	/* An end chunk stands in the place of the first that was left out. */
	struct pipeline_totals totals =
		pipeline_totals_until(recorder->pipeline, retention->chunks - retention->ended);
	const struct output *output = &recorder->output;
	struct console *console = &recorder->recording.console;
	AUTO(watchdog_stop) struct watchdog watchdog;

	watchdog_start(&watchdog, recorder, AWAITED_CONSOLE);
	if (recorder->command.ended_by_us)
		console_inform(console, "ended %s, which was still running",
			       recorder->command.name);
	if (output->moved_to)
		console_inform(console, "moved the earlier %s to %s", output->path,
			       output->moved_to);
	if (!retention->recent)
		console_inform(
			console, "wrote %s: %s, %s events, %s, %s lost", output_label(output),
			duration_format(retention->reached_ns - recorder->recording.start_ns).text,
			count_format(retention->events).text, size_format(totals.bytes).text,
			count_format(totals.lost).text);
	if (retention->files > 1)
		console_inform(console,
			       "there were %s files in all, and %s removed; the newest is %s",
			       count_format(retention->files).text,
			       count_format(retention->removed_files).text, output->path);
	if (recorder->judging.options.trigger && !totals.triggers.fired)
		console_say(console,
			    "no span matched --trigger, so %s is only the end of the recording",
			    output->path);
	if (totals.triggers.suppressed)
		console_say(
			console,
			"%s more span%s matched --trigger within --trigger-interval (%s) of another, and started no capture",
			count_format(totals.triggers.suppressed).text,
			plural(totals.triggers.suppressed),
			duration_format(recorder->judging.options.trigger_interval_ns).text);
	if (totals.lost_in_rings)
		console_say(
			console,
			"%s events did not fit into the rings; narrow the recording, or raise --buffer from %s",
			count_format(totals.lost_in_rings).text,
			size_format(recorder->recording.rings.ring_bytes).text);
	if (totals.shed)
		console_say(
			console,
			"%s calls were left out whole, to keep up; --every N or --depth N asks for less",
			count_format(totals.shed).text);
	vec_each(&recorder->recording.sources, use)
		if (use->on && use->source->sum_up)
			use->source->sum_up(use->self, &recorder->recording);
	if (output->is_file) {
		AUTO_FREE char *step = next_step(recorder);

		console_inform(console, "next: kanalyze %s", step);
	}
}

static int failure_report(struct recorder *recorder, const struct error *err, int status)
{
	console_say(&recorder->recording.console, "%s", err->text);
	command_end(&recorder->command);
	return status ?: STATUS_KREC_FAILED;
}

/* A last capture in which nothing happened would take the name of the one that was waited for. */
static bool last_snapshot_write(struct recorder *recorder, struct error *err)
{
	trigger_tick(recorder);
	return (recorder->judging.handled && recorder->snapshots &&
		!recorder->signals.snapshot_ns) ||
	       snapshot_write(recorder, err);
}

static bool capture_complete(struct recorder *recorder, struct error *err)
{
	bool keeps = recorder->retention.recent;
	AUTO(watchdog_stop) struct watchdog watchdog;

	watchdog_start(&watchdog, recorder, AWAITED_CAPTURE);
	if (recorder_stop(recorder, err) && (!keeps || last_snapshot_write(recorder, err)) &&
	    output_close(&recorder->output, err))
		return true;
	if (!keeps && recorder->output.is_file && pipeline_totals(recorder->pipeline).bytes)
		error_append(err, "; kanalyze can read the %s written before that",
			     size_format(pipeline_totals(recorder->pipeline).bytes).text);
	return false;
}

int session_run(struct recorder *recorder, char *const *argv)
{
	struct command *command = &recorder->command;
	struct error err, stop_err;
	sigset_t original;

	if (command->user && !*argv) {
		console_say(&recorder->recording.console,
			    "--user needs a command to run, after --");
		return STATUS_KREC_FAILED;
	}
	if (!signals_take(&recorder->signals, &original, &err) ||
	    (*argv && !command_fork(command, argv, output_is_stdout(recorder->options.output),
				    &original, &err)))
		return failure_report(recorder, &err, command->status);
	resources_prepare();
	recorder->failed_fd = eventfd(0, EFD_CLOEXEC);
	if (!scope_resolve(&recorder->recording.scope, command->pid, &err) ||
	    !recorder_start(recorder, &err))
		return failure_report(recorder, &err, 0);

	bool started = !*argv || command_start(command, &err);

	if (started)
		wait_for_end(recorder);
	if (!capture_complete(recorder, &stop_err))
		return failure_report(recorder, &stop_err, 0);
	if (!started)
		return failure_report(recorder, &err, command->status);
	command_end(command);

	summary_print(recorder);
	return command->ended_by_us ? 0 : command->status;
}
