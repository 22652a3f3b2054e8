// SPDX-License-Identifier: GPL-2.0-or-later
/* What can change about the machine while it is recorded: its CPUs, and its time of day. */
#pragma once

#include "base/vec.h"
#include "model/event.h"

struct recorder;

bool cpu_is_online(u64 cpu);
/* Has the sources open anew what a CPU lost by going offline, on each that has come back. */
void machine_cpus_follow(struct recorder *recorder);

/* A descriptor that is readable once the clock has been set, or -1. */
int machine_clock_watch(void);
/* Notes the new time of day, and makes that descriptor wait again. */
void machine_clock_follow(struct recorder *recorder);
