// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/naming/userstacks/patience.h"

#include "base/file.h"
#include "record/procfs.h"

#define STUCK_MS 500
#define DISK_MS 3000
#define SPINNING_MS 5000
#define PRESSED_STUCK_MS 40
#define PRESSED_SPINNING_MS 300
#define LONGEST_MS 20000

#define STAT_USER_TIME 14
#define STAT_SYSTEM_TIME 15

bool patience_lasts(struct patience *patience)
{
	const bool is_pressed = pressure_is_high(patience->pressure);
	const u32 number = procfs_number(patience->tid);
	AUTO_FREE char *stat = file_read_string("/proc/%u/task/%u/stat", number, number);
	const char *state = procfs_stat_field(stat, STAT_STATE);
	const u64 ticks = strtoull(procfs_stat_field(stat, STAT_USER_TIME), NULL, 10) +
			  strtoull(procfs_stat_field(stat, STAT_SYSTEM_TIME), NULL, 10);
	u64 switches = 0;

	procfs_status(patience->tid, "voluntary_ctxt_switches", &switches, NULL);
	if (!patience->steps++)
		patience->first_ticks = ticks;
	patience->is_stopped = *state == 'T' || *state == 't';
	patience->idle_steps =
		TAKE_LEAVING(patience->switches, switches) != switches || *state == 'R'
			? 0
			: patience->idle_steps + 1;
	return patience->idle_steps * PATIENCE_STEP_MS < (is_pressed	  ? PRESSED_STUCK_MS
							  : *state == 'D' ? DISK_MS
									  : STUCK_MS) &&
	       (ticks - patience->first_ticks) * 1000 / (u64)sysconf(_SC_CLK_TCK) <
		       (is_pressed ? PRESSED_SPINNING_MS : SPINNING_MS) &&
	       patience->steps * PATIENCE_STEP_MS < LONGEST_MS;
}
