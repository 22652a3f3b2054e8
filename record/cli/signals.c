// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/cli/signals.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/units.h"
#include "record/cli/recorder.h"

/* One Ctrl-C can arrive twice: from the terminal, and passed on by sudo or timeout. */
#define ECHO_NS (100 * NS_PER_MS)
#define PATIENCE_NS NS_PER_S
#define WATCH_PERIOD_MS 100

bool signals_take(struct signals *signals, sigset_t *original, struct error *err)
{
	struct sigaction hangup;
	sigset_t handled, blocked;

	sigemptyset(&handled);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGCHLD);
	sigaddset(&handled, SIGUSR2);
	/* Under nohup it is ignored, but a blocked signal would be queued all the same. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&handled, SIGHUP);
	blocked = handled;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, original);
	signal(SIGCHLD, SIG_DFL);
	signals->fd = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals->fd >= 0 || fail_errno(err, "cannot wait for signals");
}

void signals_read(struct signals *signals)
{
	struct signalfd_siginfo signal;

	while (read(signals->fd, &signal, sizeof(signal)) == sizeof(signal)) {
		u64 now_ns = clock_now_ns();

		if (signal.ssi_signo == SIGUSR2) {
			signals->snapshot_ns = signals->snapshot_ns ?: now_ns;
			signals->last_snapshot_ns = now_ns;
		} else if (signal.ssi_signo != SIGCHLD) {
			signals->stop_ns = signals->stop_ns ?: now_ns;
			signals->insisted |= now_ns - signals->stop_ns > ECHO_NS;
		}
	}
}

static const char *output_name(const struct recorder *recorder)
{
	const char *path = recorder->options.output;

	return output_is_stdout(path) ? "standard output" : path;
}

static void wait_explain(const struct watchdog *watchdog)
{
	struct recorder *recorder = watchdog->recorder;
	const char *name = output_name(recorder);

	if (watchdog->awaited == AWAITED_READER)
		console_say(&recorder->recording.console,
			    "waiting for a program to open %s for reading", name);
	else if (!recorder->output.is_file)
		console_say(
			&recorder->recording.console,
			"waiting for the reader of %s to take the rest of the capture; a second signal gives up",
			name);
	else
		console_inform(&recorder->recording.console,
			       "waiting for %s to reach the disk; a second signal gives up", name);
}

static _Noreturn void give_up(const struct watchdog *watchdog)
{
	struct recorder *recorder = watchdog->recorder;

	command_end(&recorder->command);
	/* Standard error may be stuck too. */
	alarm(1);
	if (watchdog->awaited == AWAITED_READER)
		console_say(&recorder->recording.console,
			    "interrupted before the recording started");
	else if (watchdog->awaited != AWAITED_CONSOLE)
		console_say(&recorder->recording.console,
			    "gave up on %s, so the capture may be cut short",
			    output_name(recorder));
	_exit(STATUS_KREC_FAILED);
}

static void *watchdog_run(void *argument)
{
	const struct watchdog *watchdog = argument;
	struct recorder *recorder = watchdog->recorder;
	struct signals *signals = &recorder->signals;
	struct pollfd waits[] = { { watchdog->stop_fd, POLLIN }, { signals->fd, POLLIN } };
	u64 patience_ns = clock_now_ns() + PATIENCE_NS;
	bool explained = watchdog->awaited == AWAITED_CONSOLE;

	while (poll(waits, ARRAY_SIZE(waits), WATCH_PERIOD_MS) < 0 || !waits[0].revents) {
		signals_read(signals);
		if (clock_now_ns() < patience_ns)
			continue;
		if (signals->insisted || (signals->stop_ns && watchdog->awaited == AWAITED_READER))
			give_up(watchdog);
		if (watchdog->awaited == AWAITED_SNAPSHOT && !signals->stop_ns &&
		    clock_now_ns() < recorder_deadline_ns(recorder))
			continue;
		if (TAKE_LEAVING(explained, true))
			continue;
		wait_explain(watchdog);
		if (watchdog->awaited != AWAITED_READER)
			command_end(&recorder->command);
	}
	return NULL;
}

void watchdog_start(struct watchdog *watchdog, struct recorder *recorder, enum awaited awaited)
{
	*watchdog = (struct watchdog){ .recorder = recorder,
				       .awaited = awaited,
				       .stop_fd = eventfd(0, EFD_CLOEXEC) };
	watchdog->running = watchdog->stop_fd >= 0 &&
			    !pthread_create(&watchdog->thread, NULL, watchdog_run, watchdog);
}

void watchdog_stop(struct watchdog *watchdog)
{
	if (TAKE_LEAVING(watchdog->running, false)) {
		eventfd_write(watchdog->stop_fd, 1);
		pthread_join(watchdog->thread, NULL);
	}
	guard_close(&watchdog->stop_fd);
}
