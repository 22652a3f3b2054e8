// SPDX-License-Identifier: GPL-2.0-or-later
/* Every module. Those that only observe come last, so that they outlast the cuts of the others,
 * and `busy` follows `sched`, so that its spans come after their parts.
 */
#pragma once

#include "replay/module.h"

#define REPLAY_MODULES(MODULE) \
	MODULE(calls) \
	MODULE(cgroups) \
	MODULE(connections) \
	MODULE(counters) \
	MODULE(cpu) \
	MODULE(declared) \
	MODULE(devices) \
	MODULE(exec) \
	MODULE(file_operations) \
	MODULE(files) \
	MODULE(interrupts) \
	MODULE(io) \
	MODULE(locks) \
	MODULE(memory) \
	MODULE(notes) \
	MODULE(packets) \
	MODULE(responses) \
	MODULE(sched) \
	MODULE(busy) \
	MODULE(swap) \
	MODULE(syscalls) \
	MODULE(tcp) \
	MODULE(work) \
	MODULE(history) \
	MODULE(stall_log) \
	MODULE(journal) \
	MODULE(raw)

#define MODULE_DECLARE(name) extern const struct replay_module name##_module;
REPLAY_MODULES(MODULE_DECLARE)
