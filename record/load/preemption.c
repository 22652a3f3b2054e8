// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/load/preemption.h"

#include <string.h>
#include <sys/utsname.h>

#include "base/alloc.h"
#include "base/file.h"

static bool mode_preempts(const char *mode)
{
	return strncmp(mode, "none", 4) != 0 && strncmp(mode, "voluntary", 9) != 0;
}

bool preemption_parse(const char *version, const char *mode, const char *command_line)
{
	static const char option[] = "preempt=";
	const char *chosen = mode ? strchr(mode, '(') : NULL;
	bool preempts = true;

	if (!strstr(version, "PREEMPT_DYNAMIC"))
		return strstr(version, "PREEMPT") != NULL;
	if (chosen)
		return mode_preempts(chosen + 1);
	for (const char *at = command_line; at && (at = strstr(at, option)); at++)
		if (at == command_line || at[-1] == ' ')
			preempts = mode_preempts(at + strlen(option));
	return preempts;
}

bool kernel_preempts(void)
{
	AUTO_FREE char *mode = file_read_string("/sys/kernel/debug/sched/preempt");
	AUTO_FREE char *command_line = file_read_string("/proc/cmdline");
	struct utsname system;

	uname(&system);
	return preemption_parse(system.version, mode, command_line);
}

bool kernel_is_realtime(void)
{
	struct utsname system;

	return !uname(&system) && strstr(system.version, "PREEMPT_RT");
}
