// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The signals that steer krec. They arrive through a descriptor, which the main thread reads. While
 * that thread waits for the output, a watchdog thread reads it instead, so that krec can always be
 * stopped.
 */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "base/error.h"
#include "model/event.h"

struct recorder;

struct signals {
	int fd;
	u64 stop_ns; /* when a stop was first asked for, or 0 */
	bool insisted; /* it was asked for again */
	/* The first and the last SIGUSR2 that no capture covers yet, or 0. */
	u64 snapshot_ns, last_snapshot_ns;
};

/* A closed pipe or a limit on sizes becomes a write error. @original is the mask for COMMAND. */
bool signals_take(struct signals *signals, sigset_t *original, struct error *err);
/* Takes note of those that have arrived. */
void signals_read(struct signals *signals);

enum awaited {
	AWAITED_READER, /* of a FIFO, before there is anything to lose */
	AWAITED_SNAPSHOT, /* while the recording goes on */
	AWAITED_CAPTURE,
	AWAITED_CONSOLE,
};

struct watchdog {
	struct recorder *recorder;
	enum awaited awaited;
	int stop_fd;
	pthread_t thread;
	bool running;
};

/*
 * Until watchdog_stop(), the caller must leave the signals and COMMAND alone. If the wait is long
 * and krec should stop, the watchdog says why it does not, and ends COMMAND. At a second signal it
 * ends krec.
 */
void watchdog_start(struct watchdog *watchdog, struct recorder *recorder, enum awaited awaited);
void watchdog_stop(struct watchdog *watchdog);
