// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How long to wait for a thread that works on other people's files. One that is only short of a CPU
 * is waited for. One that is stuck or spins is not, least of all while events are piling up.
 */
#pragma once

#include <stdbool.h>

#include "model/event.h"

#define PATIENCE_STEP_MS 20

/* Whether events will soon be lost. Any thread may be asked. */
struct pressure {
	bool (*is_high)(void *context); /* may be NULL */
	void *context;
	bool (*is_critical)(void *context); /* events are about to be lost */
};

static inline bool pressure_is_high(const struct pressure *pressure)
{
	return pressure->is_high && pressure->is_high(pressure->context);
}

static inline bool pressure_is_critical(const struct pressure *pressure)
{
	return pressure->is_critical && pressure->is_critical(pressure->context);
}

/* Set the first two members. */
struct patience {
	const struct pressure *pressure;
	u32 tid;
	unsigned steps, idle_steps;
	u64 switches, first_ticks;
	bool is_stopped; /* by a signal, as last seen */
};

/* Call it after each PATIENCE_STEP_MS of waiting. It counts those, so time for which krec is
 * stopped is none. */
bool patience_lasts(struct patience *patience);
